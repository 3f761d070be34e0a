#include "io/norm_file.h"

#include <fmt/format.h>

#include <cmath>

#include "base/error.h"
#include "base/read_file.h"
#include "base/text.h"
#include "io/output_file.h"

namespace quell {

Normaliser read_norm_file(const std::filesystem::path& path) { return parse_norm_file(path, read_lines(path)); }

Normaliser parse_norm_file(const std::filesystem::path& path, const std::vector<std::string>& lines) {
  size_t number = 0;  // Of the line that was taken last, from 1.
  const auto next_line = [&] {
    while (number < lines.size() && lines[number].empty()) ++number;
    return number < lines.size() ? std::string_view(lines[number++]) : std::string_view();
  };
  const auto read_vector = [&](std::string_view what) {
    const std::string_view heading = next_line();
    if (heading.empty()) throw FileError(path, "cut off before the {}", what);
    const auto size = heading.starts_with("vec") ? to_number<size_t>(trimmed(heading.substr(3))) : std::nullopt;
    if (size.value_or(0) == 0) throw FileError(path, "line {}: \"vec N\" should start the {}", number, what);
    std::vector<float> values;
    while (values.size() < *size) {
      const std::string_view line = next_line();
      if (line.empty()) throw FileError(path, "cut off after {} of the {} {}", values.size(), *size, what);
      values.push_back(static_cast<float>(to_number<double>(line).value_or(NAN)));
      if (!std::isfinite(values.back()))
        throw FileError(path, "line {}: {:?} is not a finite number", number, line.substr(0, 40));
    }
    return values;
  };

  Normaliser normaliser{read_vector("means"), read_vector("scales")};
  if (normaliser.mean.size() != normaliser.scale.size())
    throw FileError(path, "has {} means, but {} scales", normaliser.mean.size(), normaliser.scale.size());
  if (!next_line().empty())
    throw FileError(path, "line {}: more follows the {} scales", number, normaliser.scale.size());
  return normaliser;
}

void write_norm_file(const std::filesystem::path& path, const Normaliser& normaliser) {
  const auto vector = [](const std::vector<float>& values) {
    return fmt::format("vec {}\n{}\n", values.size(), fmt::join(values, "\n"));
  };
  write_file(path, vector(normaliser.mean) + vector(normaliser.scale));
}

}  // namespace quell
