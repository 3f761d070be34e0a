#pragma once

#include <map>
#include <string>

#include "nnet/weights.h"

// Brings what models and checkpoints of format 1 hold to format 2.

namespace quell {

/// Settings by name, as `Setting::parse` takes them.
using SettingTexts = std::map<std::string, std::string>;

/// States the settings of a model that format 1 took for granted.
void migrate_model_settings(SettingTexts& settings);

/// Gives a band network's arrays the names that its graph has for them. What comes before a last slash stays.
Weights migrate_arrays(const Weights& arrays);

}  // namespace quell
