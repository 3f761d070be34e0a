// The layers that the CPU fuses in inference, and how their work is shared among threads.
#include <algorithm>

#include "nnet/cpu/cpu_backend.h"
#include "nnet/cpu/fused_kernels.h"
#include "nnet/cpu/packed_weights.h"
#include "nnet/cpu/products.h"
#include "nnet/graph/layer.h"

namespace quell {

namespace {

class FusedOnCpu : public FusedLayer {
 public:
  FusedOnCpu(CpuBackend& cpu, const FusionRequest& request)
      : cpu_(cpu), bands_(request.largest.bands), scratch_cols_(cpu::kScratchWidths * request.layer.values()[0].cols) {
    cpu.reserve_workspace(static_cast<size_t>(cpu.threads()) * bands_ * scratch_cols_);
  }

 protected:
  /// Some bands of one clip.
  struct Track {
    int clip, band, count;
  };

  /// Cuts `count` tasks into a run for each thread that is worth waking. A task is given its run's scratch.
  void share_out(const LayerCall& call, int count, FunctionRef<void(int, const TensorView&)> task) const {
    const int runs = std::min(count, threads_for(call.shape));
    cpu_.for_each_index(runs, [&](int run) {
      const TensorView scratch{cpu_.workspace() + run * bands_ * scratch_cols_, Precision::fp32, bands_, scratch_cols_,
                               scratch_cols_};
      for (int index = count * run / runs; index < count * (run + 1) / runs; ++index) task(index, scratch);
    });
  }

  /// Bands are independent along time, so a thread takes some and goes through the frames without waiting for others.
  void for_each_track(const LayerCall& call, FunctionRef<void(Track, const TensorView&)> task) const {
    constexpr int kLeastBands = 4;
    const int wanted = divide_up(threads_for(call.shape), call.shape.clips);
    const int bands = round_up(divide_up(bands_, wanted), kLeastBands);
    const int groups = divide_up(bands_, bands);
    share_out(call, call.shape.clips * groups, [&](int index, const TensorView& scratch) {
      const int band = index % groups * bands;
      task({index / groups, band, std::min(bands, bands_ - band)}, scratch);
    });
  }

  static TensorView rows_at(const LayerCall& call, const TensorView& tensor, Track track, int frame) {
    return tensor.rows_from(call.shape.row(track.clip, frame, track.band)).first_rows(track.count);
  }

  static TensorView kept_at(const LayerCall& call, const StreamState& state, Track track, int frame) {
    return state.ring.rows_from(state.row(call.shape, track.clip, frame, track.band)).first_rows(track.count);
  }

 private:
  int threads_for(ClipShape shape) const {
    constexpr int kWorthAThread = 4;
    return std::min(divide_up(shape.all_frames(), kWorthAThread), cpu_.threads());
  }

  CpuBackend& cpu_;
  int bands_, scratch_cols_;
};

class FusedBandGate final : public FusedOnCpu {
 public:
  using FusedOnCpu::FusedOnCpu;

  void forward(const LayerCall& call) override {
    const auto weights = BandGateWeights::of(call.parameters);
    share_out(call, call.shape.all_frames(), [&](int frame, const TensorView& scratch) {
      const Track all{0, 0, call.shape.bands};
      cpu::band_gate_frame({rows_at(call, call.input, all, frame), rows_at(call, call.output, all, frame), scratch},
                           weights);
    });
  }
};

class FusedTaps final : public FusedOnCpu {
 public:
  FusedTaps(CpuBackend& cpu, const FusionRequest& request)
      : FusedOnCpu(cpu, request), dilation_(request.layer.find<Convolution>().dilation) {}

  void forward(const LayerCall& call) override {
    const auto weights = TapsWeights::of(call.parameters, dilation_);
    for_each_track(call, [&](Track track, const TensorView& scratch) {
      const auto kept = [&](int frame) { return kept_at(call, call.states[0], track, frame); };
      // Frames that are whole dilations apart come one after another, while their past is in the cache.
      for (int remainder = 0; remainder < dilation_; ++remainder) {
        for (int frame = remainder; frame < call.shape.frames; frame += dilation_) {
          cpu::taps_frame({rows_at(call, call.input, track, frame), rows_at(call, call.output, track, frame), scratch},
                          weights, {kept(frame - weights.lag(1)), kept(frame - weights.lag(0))});
        }
      }
    });
  }

 private:
  int dilation_;
};

class FusedRecurrence final : public FusedOnCpu {
 public:
  FusedRecurrence(CpuBackend& cpu, const FusionRequest& request)
      : FusedOnCpu(cpu, request),
        scan_(request.layer.find<Scan>()),
        lead_(request.layer.find<Convolution>().taps_ahead) {}

  void forward(const LayerCall& call) override {
    const auto weights = RecurrenceWeights::of(call.parameters);
    const int frames = call.shape.frames;
    for_each_track(call, [&](Track track, const TensorView& scratch) {
      const auto at = [&](const TensorView& tensor, int step) {
        return step < frames ? rows_at(call, tensor, track, scan_.frame_at(step, frames)) : TensorView();
      };
      const auto kept = [&](int step) { return kept_at(call, call.states[0], track, step); };
      for (int step = 0; step < std::min(lead_, frames); ++step) {
        cpu::normalise_rows(at(call.input, step), weights.norm, kept(step));
      }
      for (int step = 0; step < frames; ++step) {
        const int latest = step + lead_;
        cpu::recurrence_frame({at(call.input, step), at(call.output, step), scratch}, weights,
                              {at(call.input, latest),
                               {kept(latest - 1), kept(latest - 2)},
                               scan_.looks_ahead(),
                               kept_at(call, call.states[1], track, 0)});
      }
    });
  }

 private:
  Scan scan_;
  /// By how many steps the convolution leads the scan. One that looks ahead is centred, so this holds either way.
  int lead_;
};

template <class Kernel>
Fusion fuse_as(CpuBackend& cpu, const FusionRequest& request) {
  if (request.is_training) return {nullptr, "the CPU fuses only in inference"};
  if (request.layer.values()[0].cols % cpu::kPanelWidth != 0) return {nullptr, "the width is no multiple of 16"};
  if (std::ranges::none_of(request.parameters, &TensorView::packed)) return {nullptr, "the weights are not packed"};
  return {std::make_unique<Kernel>(cpu, request)};
}

}  // namespace

Fusion CpuBackend::fuse(const FusionRequest& request) {
  const std::string& kind = request.layer.kind();
  if (kind == "band-gate") return fuse_as<FusedBandGate>(*this, request);
  if (kind == "recurrence" || kind == "backward-recurrence") return fuse_as<FusedRecurrence>(*this, request);
  if (kind == "taps") return fuse_as<FusedTaps>(*this, request);
  return {};
}

DeviceMemory CpuBackend::pack(TensorView weights, Packing packing) {
  if (weights.rows % cpu::kPanelWidth != 0) return {};
  return {new cpu::PackedWeights(weights, packing),
          [](void* packed) { delete static_cast<cpu::PackedWeights*>(packed); }};
}

void CpuBackend::dense(TensorView input, const DenseLayer& layer, const Dropout& dropout, TensorView output) {
  if (layer.weights.packed == nullptr || layer.activation != Activation::linear || dropout.is_on()) {
    Backend::dense(input, layer, dropout, output);
    return;
  }
  product_depth(Transposed::nt, input, layer.weights, output);
  require_shape(layer.bias, 1, output.cols, "a bias");
  constexpr int kRowsInCache = 48;
  for_each_rows(
      input,
      [&](cpu::Rows rows) {
        for (int row = rows.first; row < rows.end(); row += kRowsInCache) {
          cpu::multiply({input.rows_from(row).first_rows(std::min(kRowsInCache, rows.end() - row)), layer.weights,
                         layer.bias, output.rows_from(row)});
        }
      },
      kRowsInCache);
}

}  // namespace quell
