#include "nnet/file/json_text.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/limits.h"

namespace quell {
namespace {

// The library's own hook for this takes quadratic time on a long list of objects.
void require_shallow(std::string_view text) {
  int depth = 0;
  bool is_in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      is_in_string = !is_in_string;
    } else if (!is_in_string && (text[i] == '[' || text[i] == '{')) {
      if (++depth > kMaxJsonDepth) throw Error("its JSON is nested deeper than the limit of {} levels", kMaxJsonDepth);
    } else if (!is_in_string && (text[i] == ']' || text[i] == '}')) {
      --depth;
    }
  }
}

}  // namespace

nlohmann::json parse_json(std::string_view text) {
  require_shallow(text);
  return nlohmann::json::parse(text);
}

int64_t to_count(const nlohmann::json& value) {
  if (!value.is_number_unsigned() || !std::in_range<int64_t>(value.get<uint64_t>()))
    throw Error("it has {:.40} where a count belongs", value.dump());
  return value;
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
