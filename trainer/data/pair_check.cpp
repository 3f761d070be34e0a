#include "trainer/data/pair_check.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"

namespace quell {
namespace {

/// A filter's delay stays under this.
constexpr double kHarmlessShiftMs = 2;

double milliseconds(int64_t samples, int rate) { return 1000.0 * static_cast<double>(samples) / rate; }

/// Some seconds around the clean side's peak.
PairSamples excerpt_of(const PairSamples& pair) {
  constexpr int64_t kMostSamples = 1 << 18;
  const int64_t count = std::min(length_of(pair), kMostSamples);
  const int64_t peak = std::ranges::max_element(pair.clean) - pair.clean.begin();
  return part_of(pair, {std::clamp<int64_t>(peak - count / 2, 0, length_of(pair) - count), count});
}

// Noise only adds power. The frames in which the two sides are most alike have the least of it, and so show the gain.
void compare_levels(const PairSamples& pair, PairFinding& finding) {
  struct Frame {
    double coherence, level_difference_db;
  };
  const int64_t length = std::max(finding.rate / 32, 1);
  const auto product = [](const std::vector<float>& a, const std::vector<float>& b, int64_t start, int64_t count) {
    return std::transform_reduce(&a[start], &a[start] + count, &b[start], 0.0) / static_cast<double>(count);
  };
  if (length_of(pair) < length) return;
  constexpr double kFloor = 1e-6;
  const double clean_floor = kFloor * product(pair.clean, pair.clean, 0, length_of(pair));
  const double noisy_floor = kFloor * product(pair.noisy, pair.noisy, 0, length_of(pair));
  if (!std::isnormal(clean_floor) || !std::isnormal(noisy_floor)) return;

  std::vector<Frame> frames;
  for (int64_t start = 0; start + length <= length_of(pair); start += length) {
    const double clean = product(pair.clean, pair.clean, start, length) + clean_floor;
    const double noisy = product(pair.noisy, pair.noisy, start, length) + noisy_floor;
    const double shared = product(pair.clean, pair.noisy, start, length);
    frames.push_back({shared * shared / (clean * noisy), 10 * std::log10(noisy / clean)});
    finding.level_difference_db += frames.back().level_difference_db;
  }
  std::ranges::sort(frames, std::greater(), &Frame::coherence);
  const auto alike = std::span(frames).first(divide_up<size_t>(frames.size(), 10));
  finding.knows_gain = alike.back().coherence > 0.7;  // Which leaves it at most 1.5 dB too high.
  std::ranges::sort(alike, {}, &Frame::level_difference_db);
  finding.level_difference_db =
      finding.level_difference_db / static_cast<double>(frames.size()) - alike[alike.size() / 2].level_difference_db;
}

}  // namespace

std::string PairFinding::fault() const {
  constexpr double kClearlySwappedDb = -3;
  if (!alignment.is_related) return "does not hold the speech of its clean partner";
  if (const double shift = milliseconds(alignment.lag, rate); std::abs(shift) > kHarmlessShiftMs)
    return fmt::format("is {:.1f} ms {} its clean partner", std::abs(shift), shift > 0 ? "behind" : "ahead of");
  return knows_gain && level_difference_db < kClearlySwappedDb ? "has less noise than its clean partner" : "";
}

PairFinding examine_pair(const PairSamples& pair, int rate) {
  PairSamples excerpt = excerpt_of(pair);
  PairFinding finding{pair.name, rate, find_alignment(excerpt.clean, excerpt.noisy, rate)};
  if (length_of(pair) < rate) finding.alignment.is_related = true;
  excerpt.align(finding.alignment.lag);
  compare_levels(excerpt, finding);
  return finding;
}

int64_t common_lag(std::vector<PairFinding> sample) {
  if (sample.empty()) return 0;
  const int64_t size = std::ssize(sample);
  const int rate = sample[0].rate;
  const auto are_many = [&](int64_t count) { return 4 * count > size; };

  const auto is_unrelated = [](const PairFinding& pair) { return !pair.alignment.is_related; };
  if (const int64_t count = std::ranges::count_if(sample, is_unrelated); are_many(count)) {
    throw Error("{} of the {} that were sampled are unrelated, such as {}: the noisy file does not hold the clean one",
                count, size, std::ranges::find_if(sample, is_unrelated)->name);
  }
  std::erase_if(sample, is_unrelated);

  constexpr double kSwappedDb = -0.5;
  std::ranges::sort(sample, {}, &PairFinding::level_difference_db);
  if (sample[sample.size() / 2].level_difference_db < kSwappedDb)
    throw Error("the sides seem swapped: the clean files have more noise than the noisy ones, such as {}",
                sample[0].name);

  const auto lag_of = [](const PairFinding& pair) { return pair.alignment.lag; };
  std::ranges::sort(sample, {}, lag_of);
  const auto count_apart = [&](int64_t lag, double samples) {
    return std::ranges::count_if(sample,
                                 [&](const PairFinding& pair) { return std::abs(lag_of(pair) - lag) > samples; });
  };
  if (const int64_t median = lag_of(sample[sample.size() / 2]); !are_many(count_apart(median, 1))) return median;
  if (!are_many(count_apart(0, kHarmlessShiftMs * rate / 1000))) return 0;
  throw Error("the noisy files are shifted in time by varying amounts, from {:.1f} ms in {} to {:.1f} ms in {}",
              milliseconds(lag_of(sample.front()), rate), sample.front().name,
              milliseconds(lag_of(sample.back()), rate), sample.back().name);
}

}  // namespace quell
