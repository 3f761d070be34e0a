#pragma once

#include "trainer/mixing/mix_stages.h"

// The team jobs that put signals into rooms, once RenderTracks has made them.

namespace quell {

struct RenderResponses : MixBatch {
  TensorView responses;  ///< A row for each signal that may have a room.

  QUELL_HOST_DEVICE int response_runs() const { return divide_up(responses.cols, kRunLength); }
  int tasks() const { return responses.rows * response_runs(); }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int task) const {
    const int signal = task / response_runs();
    const int first = task % response_runs() * kRunLength;
    if (has_room[signal] == 0) return;
    const Room room = track_of(signal).room;
    team.for_each_batch(responses.cols - first < kRunLength ? responses.cols - first : kRunLength, [&](IndexBatch at) {
      float values[IndexBatch::kSize];
      for (int k = 0; k < IndexBatch::kSize; ++k) values[k] = room.sample(pool, first + at[k]);
      for (int k = 0; k < IndexBatch::kSize; ++k) {
        if (at.has(k)) responses.floats(signal)[first + at[k]] = values[k];
      }
    });
  }
};

/// Convolves by overlap-save. Signals and responses are cut into blocks, and each has the spectrum of twice its length:
/// a signal's block with the one before it, and a response's after zeros.
struct ApplyResponses : MixBatch {
  static constexpr int kBlocksAtOnce = 6;
  static constexpr int kBinsAtOnce = 160;

  int blocks = 0, response_blocks = 0;
  TensorView dry, responses, wet;

  QUELL_HOST_DEVICE int across() const { return divide_up(dry.cols / 2, kBinsAtOnce); }
  QUELL_HOST_DEVICE int along() const { return divide_up(blocks, kBlocksAtOnce); }
  int tasks() const { return dry.rows / blocks * along() * across(); }

  template <class Team>
  QUELL_HOST_DEVICE void operator()(const Team& team, int task) const {
    const int signal = task / across() / along();
    if (has_room[signal] == 0) return;
    const int block_bins = dry.cols / 2;
    // Neighbouring tasks read mostly the same values.
    const int first_bin = task / along() % across() * kBinsAtOnce;
    const int first = task % along() * kBlocksAtOnce;
    const auto lags = static_cast<int>(divide_up(track_of(signal).room.response.count, block_bins - 1));
    team.for_each(block_bins - first_bin < kBinsAtOnce ? block_bins - first_bin : kBinsAtOnce, [&](int i) {
      const int bin = first_bin + i;
      const auto input = [&](int block) {
        return block >= 0 && block < blocks ? bins_of(dry, signal * blocks + block)[bin] : Bin();
      };
      // The inputs slide past the sums, so that each is read once. Reads come in batches, to wait for memory less
      // often.
      Bin inputs[2 * kBlocksAtOnce];
      Bin sums[kBlocksAtOnce];
      for (int j = 0; j < kBlocksAtOnce; ++j) inputs[j] = input(first + j);
      for (int lag = 0; lag < lags && lag < first + kBlocksAtOnce; lag += kBlocksAtOnce) {
        Bin response[kBlocksAtOnce];
        QUELL_UNROLL
        for (int j = 0; j < kBlocksAtOnce; ++j) {
          inputs[kBlocksAtOnce + j] = inputs[j];
          inputs[j] = input(first - lag - kBlocksAtOnce + j);
          if (lag + j < lags) response[j] = bins_of(responses, signal * response_blocks + lag + j)[bin];
        }
        QUELL_UNROLL
        for (int later = 0; later < kBlocksAtOnce; ++later) {
          for (int j = 0; j < kBlocksAtOnce; ++j)
            sums[j] = sums[j] + response[later] * inputs[kBlocksAtOnce + j - later];
        }
      }
      // The sign undoes the delay of the zeros before each block of the response.
      for (int j = 0; j < kBlocksAtOnce; ++j) {
        if (first + j < blocks)
          bins_of(wet, signal * blocks + first + j)[bin] = sums[j] * (bin % 2 == 0 ? 1.0F : -1.0F);
      }
    });
  }
};

}  // namespace quell
