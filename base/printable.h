#pragma once

#include <string>
#include <string_view>

namespace quell {

/// The text itself if it is UTF-8, and else the same letters as read in Latin-1, which old tags use.
std::string as_utf8(std::string_view text);

/// With each byte that could steer a terminal, or is not UTF-8, written as \xNN.
std::string printable(std::string_view text);

}  // namespace quell
