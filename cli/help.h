#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/settings.h"

namespace quell {

/// How the user writes a setting: "--out DIR", or "IN" for a positional one.
std::string synopsis(const Setting& setting);

/// "quell NAME", with the settings that are required or positional.
std::string usage_line(std::string_view name, const Settings& settings);

/// A setting's help, with its current value in brackets as the default.
std::string description(const Setting& setting);

/// The headings of the settings, in their order. The first settings may be under an empty one.
std::vector<std::string> sections_of(const Settings& settings);

/// What `quell NAME --help` prints: the usage, then the settings by section with their current values as defaults.
std::string help_text(std::string_view name, std::string_view summary, std::string_view details,
                      const Settings& settings);

}  // namespace quell
