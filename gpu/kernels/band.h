#pragma once

#include "gpu/queue.h"
#include "nnet/train/training_backend.h"

// The band network's primitives, for any width and any card. TrainingBackend says what each does.

namespace quell::gpu {

// band_spectra.cu
void frame_powers(const Queue& queue, TensorView spectra, float* powers);
void band_features(const Queue& queue, const BandFeatures& job);

// band_masks.cu
void find_misses(const Queue& queue, const Masking& job, TensorView misses);
void misses_backward(const Queue& queue, const Masking& job, TensorView slopes, TensorView error);
void resynthesise(const Queue& queue, const Resynthesis& job);

// band_loss.cu
void spectrum_loss(const Queue& queue, const SpectrumLoss& loss);

// band_rows.cu
void add_rows(const Queue& queue, TensorView addend, TensorView y);
void band_sums(const Queue& queue, TensorView x, TensorView sums);
void rms_norm(const Queue& queue, TensorView x, TensorView gain, TensorView y);
void rms_norm_backward(const Queue& queue, const HalfErrors& errors, TensorView gain, TensorView gain_gradient);
void apply_taps(const Queue& queue, TensorView hidden, const TimeHalf& half, ClipShape shape,
                const TimeHistory& history, TensorView result);
void taps_backward(const Queue& queue, const HalfErrors& errors, const TimeHalf& half, ClipShape shape,
                   TensorView taps_gradient);

// band_gate.cu
void gate(const Queue& queue, TensorView hidden, TensorView mix, TensorView gated);
void gate_backward(const Queue& queue, const HalfErrors& errors, TensorView mix, TensorView mix_gradient);

// long_sums.cu
/// The second stage of a sum: adds `parts` fp32 tensors with the rows and the stride of `sums`, which lie one after the
/// other in the queue's workspace.
void add_parts(const Queue& queue, int parts, TensorView sums);
/// How many such parts keep the card busy and fit the workspace, given that the work has `pieces` pieces.
int parts_for(const Queue& queue, int pieces, TensorView sums);
void clip_norm(const Queue& queue, TensorView gradients, float limit);

}  // namespace quell::gpu
