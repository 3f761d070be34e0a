// The band network's loss on the CPU, from its masks on.

#include <array>
#include <vector>

#include "features/fft.h"
#include "nnet/train/band/loss_passes.h"
#include "nnet/train/cpu/cpu_training_backend.h"

namespace quell {
namespace {

struct OneThread {
  template <class Function>
  void for_each(int count, const Function& function) const {
    for (int index = 0; index < count; ++index) function(index);
  }

  template <class Function>
  float sum(int count, const Function& function) const {
    float own = 0;
    for_each(count, [&](int index) { own += function(index); });
    return own;
  }

  static float total(float own) { return own; }
};

}  // namespace

void CpuTrainingBackend::find_misses(const Masking& job, TensorView misses) {
  job.require_shapes(misses);
  for_each_row(misses, [&](int frame) {
    for (int bin = 0; bin < kBandBins; ++bin) bins_of(misses, frame)[bin] = job.miss(frame, bin);
  });
}

void CpuTrainingBackend::misses_backward(const Masking& job, TensorView slopes, TensorView error) {
  job.require_shapes(slopes);
  require_shape(error, job.output.rows, job.output.cols, "an output error");
  for_each_row(error, [&](int row) {
    for (int col = 0; col < error.cols; col += 2) {
      const Masking::Slopes found = job.slopes_at({row, col}, slopes);
      error.floats(row)[col] = found.by_gain;
      error.floats(row)[col + 1] = found.by_turn;
    }
  });
}

void CpuTrainingBackend::resynthesise(const Resynthesis& job) {
  constexpr int kHop = Resynthesis::kHop;
  constexpr int kFrame = Resynthesis::kFrame;
  job.require_shapes();
  for_each_index(job.shape.clips, [&](int clip) {
    const int first = clip * job.shape.frames;
    RealFft fft(kFrame);
    std::array<Complex, kBandBins> spectrum;
    std::array<float, kFrame> frame{};
    std::vector<float> samples((job.shape.frames + 1) * kHop);
    for (int time = 0; time < job.shape.frames; ++time) {
      for (int bin = 0; bin < kBandBins; ++bin) {
        const Bin value = job.entering(first + time, bin);
        spectrum[bin] = {value.real, value.imag};
      }
      fft.inverse(spectrum, frame);
      for (int i = 0; i < kFrame; ++i) samples[time * kHop + i] += frame[i] * job.window[i];
    }
    for (int time = 0; time < job.shape.frames; ++time) {
      for (int i = 0; i < kFrame; ++i) frame[i] = samples[time * kHop + i] * job.window[i];
      fft.forward(frame, spectrum);
      for (int bin = 0; bin < kBandBins; ++bin)
        job.leave(first + time, bin, {spectrum[bin].real(), spectrum[bin].imag()});
    }
  });
}

void CpuTrainingBackend::spectrum_loss(const SpectrumLoss& loss) {
  loss.require_shapes();
  for_each_index(loss.shape.all_frames(), [&](int frame) {
    FrameScratch scratch;
    LossPasses<OneThread>(loss, frame, scratch).measure();
  });
  for_each_index(loss.shape.all_frames(), [&](int frame) {
    FrameScratch scratch;
    LossPasses<OneThread>(loss, frame, scratch).differentiate();
  });
}

}  // namespace quell
