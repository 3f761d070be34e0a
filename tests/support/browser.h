#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace quell {

/// Loads a page in a headless browser without a network, then runs `script`, the body of a JavaScript function. Gives
/// a JSON object with what it returned as "result", and the page's errors and alerts as "errors". Empty if there is no
/// Chromium or Chrome.
std::optional<std::string> run_in_browser(const std::filesystem::path& page, const std::string& script);

}  // namespace quell
