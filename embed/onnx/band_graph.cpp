#include <algorithm>

#include "embed/onnx/networks.h"
#include "enhance/band_streams.h"
#include "enhance/silence.h"

namespace quell::graph {
namespace {

/// Hands out the network's states and weights.
class BandGraph {
 public:
  /// As restart_after_silence.
  BandGraph(Builder& builder, const Value& spectrum)
      : builder_(builder),
        silent_frames_(builder.state("silent_frames", {1, 1})),
        remembers_(where(silent_frames_.value < kLongestPause, 1, 0)) {
    const Value is_silent = op("ReduceMax", {op("Abs", {spectrum})}) == 0;
    silent_frames_.set_next(where(is_silent, min(silent_frames_.value + 1, kLongestPause), 0));
  }

  /// A state that is back at its start after a long silence.
  State state(const std::string& name, const Integers& shape) {
    State state = builder_.state(name, shape);
    state.value = state.value * remembers_;
    return state;
  }

  State lasting_state(const std::string& name, const Integers& shape) { return builder_.state(name, shape); }
  Value weight(const std::string& name) { return builder_.weight(name); }
  Value layer(const std::string& name, const Value& x) {
    return linear(x, weight(name + ".weight"), weight(name + ".bias"));
  }
  Value norm(const std::string& name, const Value& x) {
    return x * weight(name + ".weight") / sqrt(mean(x * x, 1) + kNormEpsilon);
  }

 private:
  Builder& builder_;
  State silent_frames_;
  Value remembers_;
};

struct Level {
  Value is_sound, power, trend_rate;
};

/// As RunningLevel::hear.
Level hear(BandGraph& graph, const Value& power) {
  using Running = RunningLevel;
  const State mean = graph.state("level", {1, 1});
  const State weight = graph.state("level_weight", {1, 1});
  const State trend_weight = graph.state("trend_weight", {1, 1});
  const State heard = graph.state("frames_heard", {1, 1});
  const State recent = graph.state("recent_amplitudes", {Running::kProofFrames, 1});

  const Value is_sound = (power > Running::kSilence) & (power < 1 / Running::kSilence);
  const Value amplitude = sqrt(where(is_sound, power, 1));
  const Value ceiling = Running::kLargestRise * amplitude;
  const Value kept = where(heard.value == Running::kProofFrames, ceiling / max(mean.value, ceiling), 1);
  const Value old_mean = mean.value * kept;
  const Value proven = Running::kLargestRise * max(old_mean, slice(recent.value, 0, Running::kProofFrames - 1, 1));
  const Value counted = where(heard.value < Running::kProofFrames, amplitude, min(amplitude, proven));
  const Value share = counted / amplitude;
  const auto grown = [&](const State& old, const Value& step, float frames) {
    const Value before = old.value * kept;
    return before + step * (1 - before * (1 / frames));
  };
  const Value new_weight = grown(weight, 1, Running::kLevelFrames);
  const Value new_trend_weight = grown(trend_weight, share, Running::kTrendFrames);
  const Value new_mean = old_mean + (counted - old_mean) / new_weight;

  const auto update = [&](const State& state, const Value& next) {
    state.set_next(where(is_sound, next, state.value));
  };
  update(mean, new_mean);
  update(weight, new_weight);
  update(trend_weight, new_trend_weight);
  update(heard, min(heard.value + 1, Running::kProofFrames + 1));
  update(recent, concat({amplitude, slice(recent.value, 0, 0, Running::kProofFrames - 1)}, 0));

  const Value level = max(new_mean, amplitude * (1 / Running::kHeadroom));
  return {is_sound, where(is_sound, level * level, max(mean.value * mean.value, Running::kSilence)),
          where(is_sound, share / new_trend_weight, 0)};
}

/// As next_trend and features_of: a row of planes for each bin.
Value bin_features(BandGraph& graph, const Value& spectrum) {
  const Level level = hear(graph, mean(power_of(spectrum), 0));
  const Value bins = where(level.is_sound, spectrum, 0);
  const Value log_power = log(power_of(bins) + kFloorUnderLevel * level.power);
  const State trends = graph.state("trends", {kBandBins, 1});
  const Value trend = trends.value + level.trend_rate * (log_power - trends.value);
  trends.set_next(trend);

  Weights::Array signs{{kBandBins, 1}};
  for (int bin = 0; bin < kBandBins; ++bin) signs.values.push_back(bin % 2 == 0 ? 1 : -1);
  const Value relative = bins * (signs / sqrt(level.power));
  const Value factor = op("Pow", {power_of(relative) + CompressedBin::kLeastPower, (CompressedBin::kExponent - 1) / 2});
  return concat({(log_power - log(level.power) + kLevelPlaneOffset) * kLevelPlaneScale,
                 where(level.is_sound, (log_power - trend) * kTrendPlaneScale, 0), relative * factor},
                1);
}

Value band_inputs(const Value& features, BandLayout layout) {
  const Value padded = op("Pad", {features, Integers{0, 0, 1, 0}});
  Integers places;
  for (int band = 0; band < kBands; ++band) {
    for (int plane = 0; plane < kFeaturePlanes; ++plane) {
      for (int bin = layout.first_bin_seen(band); bin < layout.first_bin_seen(band) + kBinsSeen; ++bin) {
        places.push_back((bin >= 0 && bin < kBandBins ? bin : kBandBins) * kFeaturePlanes + plane);
      }
    }
  }
  return reshape(gather_rows(reshape(padded, {-1}), places), {kBands, kBandInputs});
}

Value time_half(BandGraph& graph, int block, int width, const Value& x) {
  const std::string prefix = fmt::format("blocks.{}.", block);
  const TimeHalf half{.dilation = BandConfig::dilation(block)};
  const Value hidden = relu(graph.layer(prefix + "time_in", graph.norm(prefix + "time_norm", x)));

  // A ring is copied once in a call, where shifting and clearing would copy it three times. `age` counts the stream's
  // frames, and stays below twice the ring's length by dropping whole turns.
  const auto reach = static_cast<float>(half.reach());
  const State ring = graph.lasting_state(fmt::format("hidden_{}", block), {half.reach(), kBands, 2 * width});
  const State age = graph.state(fmt::format("age_{}", block), {1, 1});
  const auto place = [&](float lag) {
    return op("Mod", {to_integers(age.value + (reach - lag)), Integers{half.reach()}});
  };
  ring.set_next(op("ScatterND", {ring.value, place(0), reshape(hidden, {1, kBands, -1})}));
  age.set_next(where(age.value + 1 < 2 * reach, age.value + 1, reach));

  const Value taps = graph.weight(prefix + "taps");
  Value sum = graph.weight(prefix + "tap_bias") + slice(taps, 0, kTaps - 1, 1) * hidden;
  for (int tap = 0; tap < kTaps - 1; ++tap) {
    const auto lag = static_cast<float>(half.lag(tap));
    const Value past = reshape(op("Gather", {ring.value, place(lag)}), {kBands, -1});
    sum = sum + where(age.value < lag, 0, slice(taps, 0, tap, 1)) * past;
  }
  return x + graph.layer(prefix + "time_out", relu(sum));
}

Value band_half(BandGraph& graph, int block, int width, const Value& x) {
  const std::string prefix = fmt::format("blocks.{}.", block);
  const Value hidden = graph.layer(prefix + "band_in", graph.norm(prefix + "band_norm", x));
  const Value a = slice(hidden, 1, 0, width);
  const Value b = slice(hidden, 1, width, width);
  const Value mixed = op("MatMul", {graph.weight(prefix + "mix"), b * sigmoid(b)});
  return x + graph.layer(prefix + "band_out", a * (1 + mixed));
}

}  // namespace

Estimate add_band_network(Builder& builder, const BandConfig& config, const Value& spectrum, int bins) {
  BandGraph graph(builder, spectrum);
  const Value heard = op("Pad", {slice(spectrum, 0, 0, kBandBins), Integers{0, 0, std::max(kBandBins - bins, 0), 0}});
  const BandLayout layout = config.layout();
  Value x = graph.layer("first", band_inputs(bin_features(graph, heard), layout)) + graph.weight("band");
  for (int block = 0; block < config.depth; ++block) {
    x = band_half(graph, block, config.width, time_half(graph, block, config.width, x));
  }
  const Value outputs = reshape(graph.layer("last", graph.norm("norm", x)), {-1, 2});

  // As BandStreams::append_gains. A last row, after those of the bins that the network hears, serves all higher bins.
  Integers places;
  for (int bin = 0; bin < kBandBins; ++bin) {
    const MaskPlace place = layout.mask_of(0, bin);
    places.push_back((place.row * layout.outputs() + place.col) / 2);
  }
  const Value masks = gather_rows(outputs, places);
  const Value gain = sigmoid(column(masks, 0));
  const Value high_gain = mean(slice(gain, 0, kFirstBinOf6Khz, kBandBins - kFirstBinOf6Khz), 0);
  const Value turned = gain * op("Tanh", {column(masks, 1)});
  Integers rows;
  for (int bin = 0; bin < bins; ++bin) rows.push_back(std::min(bin, kBandBins));
  return {spectrum, gather_rows(concat({gain, high_gain}, 0), rows),
          gather_rows(op("Pad", {turned, Integers{0, 0, 1, 0}}), rows)};
}

}  // namespace quell::graph
