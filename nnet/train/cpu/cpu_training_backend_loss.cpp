// The band network's loss on the CPU. A thread takes a frame.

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

void CpuTrainingBackend::spectrum_loss(const SpectrumLoss& loss) {
  loss.require_shapes();
  for_each_frame(loss.output, [&](int frame) {
    FrameScratch scratch;
    LossPasses<OneThread>(loss, frame, scratch).measure();
  });
  for_each_frame(loss.output, [&](int frame) {
    FrameScratch scratch;
    LossPasses<OneThread>(loss, frame, scratch).differentiate([&](MaskPlace place, float by_gain, float by_turn) {
      loss.error.floats(place.row)[place.col] = by_gain;
      loss.error.floats(place.row)[place.col + 1] = by_turn;
    });
  });
}

}  // namespace quell
