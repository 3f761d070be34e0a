#include "trainer/data/hold_out.h"

#include <algorithm>
#include <numeric>

namespace quell {
namespace {

double total_of(std::span<const int64_t> lengths) {
  return static_cast<double>(std::reduce(lengths.begin(), lengths.end()));
}

}  // namespace

double FileLengths::seconds_in(std::span<const Part> parts) const {
  int64_t length = 0;
  for (const Part& part : parts) length += part.range.count;
  return static_cast<double>(length) / per_second;
}

std::vector<Part> FileLengths::sample(double seconds, double largest_share) const {
  constexpr double kLeastEndSeconds = 10;
  const double wanted = seconds * per_second;
  const double end =
      total_of(lengths) <= wanted ? wanted : std::max(kLeastEndSeconds * per_second, wanted / lengths.size());
  // Shuffled, since even steps through a sorted corpus may meet only one SNR or one noise.
  std::vector<int64_t> files(lengths.size());
  std::iota(files.begin(), files.end(), 0);
  Random(0, RandomUse::shards).shuffle(std::span(files));

  std::vector<Part> parts;
  int64_t taken = 0;
  for (const int64_t file : files) {
    const double most = largest_share * static_cast<double>(lengths[file]);
    const auto count = static_cast<int64_t>(most <= 2 * end ? most : end);
    if (count > 0) parts.push_back({file, {lengths[file] - count, count}});
    taken += count;
    if (static_cast<double>(taken) >= wanted) break;
  }
  std::ranges::sort(parts, {}, &Part::file);
  return parts;
}

std::vector<Part> FileLengths::spare(double largest_share) const {
  constexpr double kShare = 0.03, kLargestShare = 0.21, kLeastSeconds = 1, kMostSeconds = 120;
  const double total = total_of(lengths) / per_second;
  std::vector<Part> parts = sample(std::clamp(kShare * total, kLeastSeconds, kMostSeconds), largest_share);
  if (seconds_in(parts) < kLeastSeconds || seconds_in(parts) > kLargestShare * total) parts.clear();
  return parts;
}

}  // namespace quell
