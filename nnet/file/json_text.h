#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "base/settings.h"

namespace quell {

/// Parses JSON from a file that may be damaged. Nesting is limited, since the library recurses on it.
nlohmann::json parse_json(std::string_view text);

/// Throws an Error unless `value` is a whole number from 0 up. The library would cast any number, even one that
/// does not fit.
int64_t to_count(const nlohmann::json& value);

/// An object with the current value of each setting that has one, as a number, list, boolean or string.
nlohmann::json to_json(const Settings& settings);

/// A value of that object as `Setting::parse` takes it.
std::string setting_text(const nlohmann::json& value);

}  // namespace quell
