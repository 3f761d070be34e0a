#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace quell {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

/// Any text, made safe between tags and in quoted attributes.
std::string escaped(std::string_view text);

std::string base64(std::string_view bytes);

/// A table of two columns. Both are escaped.
std::string name_value_table(const NamedValues& rows);

/// A whole page that needs no other file, with `title` as its heading and `body` as it is.
std::string html_page(std::string_view title, std::string_view body);

}  // namespace quell
