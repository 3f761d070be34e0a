// The halves' backward passes, defined by primitives.

#include "nnet/train/training_backend.h"

namespace quell {
namespace {

void layer_gradients(TrainingBackend& backend, TensorView error, TensorView input, TensorView weights_gradient,
                     TensorView bias_gradient) {
  backend.multiply_tn(error, input, weights_gradient);
  backend.band_sums(error, bias_gradient);
}

/// Both halves start with a norm and a layer, whose error is in `scratch.wide`.
template <class Half>
void entry_backward(TrainingBackend& backend, const HalfErrors& errors, const Half& half, const HalfScratch& scratch,
                    const Half& gradients) {
  layer_gradients(backend, scratch.wide, scratch.normed, gradients.in_weights, gradients.in_bias);
  backend.multiply_nn(scratch.wide, half.in_weights, scratch.narrow);
  backend.rms_norm_backward({errors.x, scratch.narrow, errors.dx}, half.norm, gradients.norm);
  backend.add_rows(errors.dy, errors.dx);
}

}  // namespace

void TrainingBackend::time_half_backward(const HalfErrors& errors, const TimeHalf& half, ClipShape shape,
                                         const HalfScratch& scratch, const TimeHalf& gradients) {
  time_inside(errors.x, half, shape, {}, scratch);
  layer_gradients(*this, errors.dy, scratch.wide, gradients.out_weights, gradients.out_bias);
  multiply_nn(errors.dy, half.out_weights, scratch.wide_error);
  activate_backward(scratch.wide_error, {scratch.wide, Activation::relu});
  band_sums(scratch.wide_error, gradients.tap_bias);
  taps_backward({scratch.hidden, scratch.wide_error, scratch.wide}, half, shape, gradients.taps);
  activate_backward(scratch.wide, {scratch.hidden, Activation::relu});
  entry_backward(*this, errors, half, scratch, gradients);
}

void TrainingBackend::band_half_backward(const HalfErrors& errors, const BandHalf& half, const HalfScratch& scratch,
                                         const BandHalf& gradients) {
  band_inside(errors.x, half, scratch);
  layer_gradients(*this, errors.dy, scratch.narrow, gradients.out_weights, gradients.out_bias);
  multiply_nn(errors.dy, half.out_weights, scratch.narrow);
  gate_backward({scratch.hidden, scratch.narrow, scratch.wide}, half.mix, gradients.mix);
  entry_backward(*this, errors, half, scratch, gradients);
}

}  // namespace quell
