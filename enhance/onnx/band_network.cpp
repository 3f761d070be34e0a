#include <algorithm>

#include "enhance/onnx/networks.h"
#include "enhance/silence.h"
#include "nnet/cpu/band_gains.h"
#include "nnet/graph/onnx_nodes.h"

namespace quell::onnx {

namespace {

/// As restart_after_silence.
void forget_after_silence(Builder& builder, const Value& spectrum) {
  const State silent_frames = builder.state("silent_frames", {1, 1});
  const Value is_silent = op("ReduceMax", {op("Abs", {spectrum})}) == 0;
  silent_frames.set_next(where(is_silent, min(silent_frames.value + 1, kLongestPause), 0));
  builder.forget_unless(where(silent_frames.value < kLongestPause, 1, 0));
}

/// Appends rows of zeros.
Value padded(const Value& x, int rows) { return op("Pad", {x, Integers{0, 0, rows, 0}}); }

struct Level {
  Value is_sound, power, trend_rate;
};

/// As RunningLevel::hear.
class LevelNodes {
 public:
  LevelNodes(Builder& builder, const Value& power, const LevelRule& rule)
      : builder_(builder),
        rule_(rule),
        mean_(builder.state("level", {1, 1})),
        weight_(builder.state("level_weight", {1, 1})),
        trend_weight_(builder.state("trend_weight", {1, 1})),
        is_sound_((power > Running::kSilence) & (power < 1 / Running::kSilence)),
        amplitude_(sqrt(where(is_sound_, power, 1))) {}

  Level hear() const { return rule_.is_robust ? hear_robustly() : hear_plainly(); }

 private:
  using Running = RunningLevel;

  Level hear_plainly() const {
    const Value counted = where(is_sound_, 1, 0);
    const Value weight = weight_.value * rule_.level_decay + counted;
    const Value trend_weight = trend_weight_.value * rule_.trend_decay + counted;
    const Value mean = mean_.value + (amplitude_ - mean_.value) / max(weight, 1);
    weight_.set_next(weight);
    trend_weight_.set_next(trend_weight);
    update(mean_, mean);
    return result(mean, 1 / max(trend_weight, 1));
  }

  Level hear_robustly() const {
    const State heard = builder_.state("frames_heard", {1, 1});
    const State recent = builder_.state("recent_amplitudes", {Running::kProofFrames, 1});
    const Value ceiling = Running::kLargestRise * amplitude_;
    const Value kept = where(heard.value == Running::kProofFrames, ceiling / max(mean_.value, ceiling), 1);
    const Value old_mean = mean_.value * kept;
    const Value proven = Running::kLargestRise * max(old_mean, slice(recent.value, 0, Running::kProofFrames - 1, 1));
    const Value counted = where(heard.value < Running::kProofFrames, amplitude_, min(amplitude_, proven));
    const Value share = counted / amplitude_;
    const Value weight = weight_.value * kept * rule_.level_decay + 1;
    const Value old_trend_weight = trend_weight_.value * kept;
    const Value trend_weight = old_trend_weight + share * (1 - old_trend_weight * (1 - rule_.trend_decay));
    const Value mean = old_mean + (counted - old_mean) / weight;
    update(mean_, mean);
    update(weight_, weight);
    update(trend_weight_, trend_weight);
    update(heard, min(heard.value + 1, Running::kProofFrames + 1));
    update(recent, concat({amplitude_, slice(recent.value, 0, 0, Running::kProofFrames - 1)}, 0));
    return result(max(mean, amplitude_ * (1 / Running::kHeadroom)), share / trend_weight);
  }

  void update(const State& state, const Value& next) const { state.set_next(where(is_sound_, next, state.value)); }

  Level result(const Value& level, const Value& trend_rate) const {
    return {is_sound_, where(is_sound_, level * level, max(mean_.value * mean_.value, Running::kSilence)),
            where(is_sound_, trend_rate, 0)};
  }

  Builder& builder_;
  LevelRule rule_;
  State mean_, weight_, trend_weight_;
  Value is_sound_, amplitude_;
};

/// As BandLayout::power_at, with a row for each point.
Value point_powers(const Value& spectrum, const BandLayout& layout) {
  const Value powers = power_of(spectrum);
  Value fine = slice(powers, 0, 0, layout.fine_points_seen());
  const int coarse = layout.points() - layout.fine_points();
  if (coarse == 0) return fine;
  const int first = layout.fine_points();
  const int pool = layout.first_bin(first + 1) - first;
  const int bins = layout.bins() - 1 - first;
  Weights::Array sizes{{coarse, 1}};
  for (int point = first; point < layout.points(); ++point) {
    sizes.values.push_back(static_cast<float>(layout.first_bin(point + 1) - layout.first_bin(point)));
  }
  const Value groups = reshape(padded(slice(powers, 0, first, bins), coarse * pool - bins), {coarse, pool});
  return concat({fine, op("ReduceSum", {groups, Integers{1}}) / sizes}, 0);
}

/// As next_trend, features_of and add_phase: a row of planes for each point.
Value point_features(Builder& builder, const Value& spectrum, const BandLayout& layout, const LevelRule& rule) {
  const int fine = layout.fine_points_seen();
  const Value powers = point_powers(spectrum, layout);
  const Level level = LevelNodes(builder, mean(slice(powers, 0, 0, fine), 0), rule).hear();
  const Value log_power = log(where(level.is_sound, powers, 0) + kFloorUnderLevel * level.power);
  const State trends = builder.state("trends", {layout.points_seen(), 1});
  const Value trend = trends.value + level.trend_rate * (log_power - trends.value);
  trends.set_next(trend);

  Weights::Array signs{{fine, 1}};
  for (int bin = 0; bin < fine; ++bin) signs.values.push_back(bin % 2 == 0 ? 1 : -1);
  const Value relative = where(level.is_sound, slice(spectrum, 0, 0, fine), 0) * (signs / sqrt(level.power));
  const Value factor = op("Pow", {power_of(relative) + CompressedBin::kLeastPower, (CompressedBin::kExponent - 1) / 2});
  return concat({(log_power - log(level.power) + kLevelPlaneOffset) * kLevelPlaneScale,
                 where(level.is_sound, (log_power - trend) * kTrendPlaneScale, 0),
                 padded(relative * factor, layout.points_seen() - fine)},
                1);
}

Value band_inputs(const Value& features, const BandLayout& layout) {
  const int zeros = layout.points_seen();
  Integers places;
  for (int band = 0; band < layout.bands(); ++band) {
    for (int plane = 0; plane < kFeaturePlanes; ++plane) {
      for (int point = layout.first_seen(band); point < layout.first_seen(band) + kPointsSeen; ++point) {
        places.push_back((point >= 0 && point < zeros ? point : zeros) * kFeaturePlanes + plane);
      }
    }
  }
  return reshape(gather_rows(reshape(padded(features, 1), {-1}), places), {layout.bands(), kBandInputs});
}

/// As BandGains. A last row, after those of the model's bins, serves all higher ones.
Estimate to_gains(const Value& spectrum, const Value& outputs, const BandLayout& layout, int bins) {
  Integers places(layout.bins());
  Weights::Array is_turned{{layout.bins(), 1}, std::vector<float>(layout.bins())};
  for (int place = 0; place < layout.bands() * layout.masks(); ++place) {
    const int point = layout.point_masked(place / layout.masks(), place % layout.masks());
    if (point < 0) continue;
    for (int bin = layout.first_bin(point); bin < layout.end_bin(point); ++bin) {
      places[bin] = place;
      is_turned.values[bin] = point < layout.fine_points() ? 1 : 0;
    }
  }
  const Value masks = gather_rows(reshape(outputs, {-1, 2}), places);
  const Value gain = sigmoid(column(masks, 0));
  const Value high_gain =
      mean(slice(gain, 0, cpu::first_high_bin(layout), layout.bins() - cpu::first_high_bin(layout)), 0);
  const Value turned = gain * op("Tanh", {column(masks, 1)}) * is_turned;
  Integers rows;
  for (int bin = 0; bin < bins; ++bin) rows.push_back(std::min(bin, layout.bins()));
  return {spectrum, gather_rows(concat({gain, high_gain}, 0), rows), gather_rows(padded(turned, 1), rows)};
}

}  // namespace

Estimate add_band_network(Builder& builder, const ModelConfig& config, const Value& spectrum, int bins) {
  const BandLayout layout = config.band.layout(config.framing());
  forget_after_silence(builder, spectrum);
  const Value heard = padded(slice(spectrum, 0, 0, layout.bins()), std::max(layout.bins() - bins, 0));
  const Value features = point_features(builder, heard, layout, config.band.level_rule(config.framing()));
  return to_gains(spectrum, add_graph(builder, config.graph(), band_inputs(features, layout)), layout, bins);
}

}  // namespace quell::onnx
