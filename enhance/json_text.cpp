#include "enhance/json_text.h"

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace quell {

nlohmann::json parse_json(std::string_view text) {
  static constexpr int kDeepest = 16;
  return nlohmann::json::parse(text, [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
    if (depth > kDeepest) throw Error("its JSON is nested more than {} levels deep", kDeepest);
    return true;
  });
}

nlohmann::json to_json(const Settings& settings) {
  auto object = nlohmann::json::object();
  for (const Setting& setting : settings.all()) {
    const std::string text = setting.print();
    if (text.empty()) continue;
    if (setting.kind == Setting::Kind::text || setting.kind == Setting::Kind::texts) {
      object[setting.name] = text;
    } else {
      object[setting.name] = parse_json(setting.kind == Setting::Kind::numbers ? "[" + text + "]" : text);
    }
  }
  return object;
}

std::string setting_text(const nlohmann::json& value) {
  if (value.is_string()) return value;
  const std::string text = value.dump();
  return value.is_array() ? text.substr(1, text.size() - 2) : text;
}

}  // namespace quell
