// The band network's forward primitives on the CPU.

#include <algorithm>

#include "nnet/cpu/cpu_backend.h"
#include "nnet/cpu/eigen_views.h"

namespace quell {
namespace {

void scan_clip(const BandFeatures& job, int clip) {
  FeatureMemory fresh;
  FeatureMemory& memory = job.memory != nullptr ? job.memory[clip] : fresh;
  for (int frame = clip * job.shape.frames; frame < (clip + 1) * job.shape.frames; ++frame) {
    const FrameLevel level = memory.level.hear(job.powers[frame]);
    const Bin* bins = bins_of(job.spectra, frame);
    for (int bin = 0; bin < kBandBins; ++bin) memory.trends[bin] = next_trend(memory.trends[bin], bins[bin], level);
    job.levels[frame] = level;
    std::ranges::copy(memory.trends, job.trends.floats(frame));
  }
}

void write_frame_features(const BandFeatures& job, int frame) {
  BinFeatures padded[kBandBins + kBinsSeen];
  BinFeatures* const of_bin = padded + kBinsSeen / 2;
  for (int bin = 0; bin < kBandBins; ++bin) {
    of_bin[bin] = features_of(bins_of(job.spectra, frame)[bin], bin, job.levels[frame], job.trends.floats(frame)[bin]);
  }
  for (int band = 0; band < kBands; ++band) {
    float* row = job.features.floats(frame * kBands + band);
    const BinFeatures* seen = of_bin + job.layout.first_bin_seen(band);
    for (int plane = 0; plane < kFeaturePlanes; ++plane) {
      for (int i = 0; i < kBinsSeen; ++i) row[plane * kBinsSeen + i] = seen[i].planes[plane];
    }
  }
}

}  // namespace

void CpuBackend::frame_powers(TensorView spectra, float* powers) {
  for_each_row(spectra, [&](int frame) { powers[frame] = 2 * cpu::row_of(spectra, frame).square().mean(); });
}

void CpuBackend::band_features(const BandFeatures& job) {
  job.require_shapes();
  for_each_index(job.shape.clips, [&](int clip) { scan_clip(job, clip); });
  for_each_frame(job.features, [&](int frame) { write_frame_features(job, frame); });
}

void CpuBackend::add_rows(TensorView addend, TensorView y) {
  require_shape(addend, addend.rows, y.cols, "an addend");
  for_each_row(y, [&](int row) { cpu::row_of(y, row) += cpu::row_of(addend, row % addend.rows); });
}

void CpuBackend::rms_norm(TensorView x, TensorView gain, TensorView y) {
  require_shape(gain, 1, x.cols, "a norm's gain");
  require_shape(y, x.rows, x.cols, "a norm's result");
  for_each_row(x, [&](int row) {
    const auto values = cpu::row_of(x, row);
    cpu::row_of(y, row) = values * cpu::row_of(gain, 0) * norm_factor(values.square().mean());
  });
}

void CpuBackend::apply_taps(TensorView hidden, const TimeHalf& half, ClipShape shape, const TimeHistory& history,
                            TensorView result) {
  require_tap_shapes(hidden, half, shape, result);
  const bool has_history = history.hidden.data != nullptr;
  const auto kept = [&](int clip, int time) {
    return cpu::frame_of(history.hidden, history.row(half.reach(), clip, time, 0) / kBands);
  };
  for_each_frame(hidden, [&](int frame) {
    auto sum = cpu::frame_of(result, frame);
    sum.rowwise() = cpu::row_of(half.tap_bias, 0);
    for (int tap = 0; tap < kTaps; ++tap) {
      const int time = frame % shape.frames - half.lag(tap);
      if (time < 0 && !has_history) continue;
      const auto past = time < 0 ? kept(frame / shape.frames, time) : cpu::frame_of(hidden, frame - half.lag(tap));
      sum += past.rowwise() * cpu::row_of(half.taps, tap);
    }
    sum = sum.max(0.0F);
  });
  for (int clip = 0; has_history && clip < shape.clips; ++clip) {
    for (int time = std::max(shape.frames - half.reach(), 0); time < shape.frames; ++time) {
      kept(clip, time) = cpu::frame_of(hidden, clip * shape.frames + time);
    }
  }
}

void CpuBackend::gate(TensorView hidden, TensorView mix, TensorView gated) {
  require_gate_shapes(hidden, mix, gated);
  for_each_frame(hidden, [&](int frame) {
    const auto both = cpu::frame_of(hidden, frame);
    auto result = cpu::frame_of(gated, frame);
    // In parts that fit on the stack, since a live stream must not allocate.
    constexpr int kMostCols = 128;
    for (int first = 0; first < gated.cols; first += kMostCols) {
      const auto b = both.middleCols(gated.cols + first, std::min(kMostCols, gated.cols - first));
      const Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor, kBands, kMostCols> opened =
          b / (1 + (-b).exp());
      result.middleCols(first, b.cols()).matrix().noalias() = cpu::frame_of(mix, 0).matrix() * opened.matrix();
    }
    result = both.leftCols(gated.cols) * (1 + result);
  });
}

}  // namespace quell
