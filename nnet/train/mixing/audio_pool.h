#pragma once

#include <span>
#include <vector>

#include "nnet/buffer.h"
#include "nnet/train/mixing/mix_job.h"

namespace quell {

/// A recording as the pool holds it, at half the size of floats.
using Take = std::vector<int16_t>;

/// Each sample times `gain`, which must keep it within 16 bits.
Take to_take(std::span<const float> samples, float gain);
/// At the same power as any other, if its peaks allow, and without its digital silence. Empty if that is all it has.
Take levelled_take(std::span<const float> samples);
/// At most `longest` samples from the onset of a room's response on, with an energy of 1. Empty if it is silent.
std::vector<float> aligned_response(std::span<const float> samples, int64_t longest);

/// The audio that clips are cut from, on a device. Plans name its samples by 64-bit offsets.
class AudioPool {
 public:
  /// Has room for `samples`, which are silent at first.
  AudioPool(Backend& backend, int64_t samples, std::span<const std::vector<float>> responses = {});

  void upload(Backend& backend, const Take& take, int64_t first) const { samples_.upload(backend, take, first); }

  const int16_t* samples() const { return samples_.data(); }
  /// Where each response's blocks are among `room_spectra`.
  const std::vector<Segment>& rooms() const { return rooms_; }
  const Bin* room_spectra() const { return room_spectra_.data(); }

 private:
  void upload_rooms(Backend& backend, std::span<const std::vector<float>> responses);

  std::vector<Segment> rooms_;
  Buffer<int16_t> samples_;
  Buffer<Bin> room_spectra_;
};

}  // namespace quell
