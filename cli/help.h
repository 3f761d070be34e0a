#pragma once

#include <string>
#include <string_view>

#include "base/settings.h"

namespace quell {

/// How the user writes a setting: "--out DIR", or "IN" for a positional one.
std::string synopsis(const Setting& setting);

/// What `quell NAME --help` prints: the usage, then the settings by section with their current values as defaults.
std::string help_text(std::string_view name, std::string_view summary, std::string_view details,
                      const Settings& settings);

}  // namespace quell
