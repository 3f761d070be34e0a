#pragma once

#include <string>
#include <string_view>

namespace quell {

/// A user's text as one field of a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe first.
std::string csv_text(std::string_view text);

}  // namespace quell
