#pragma once

#include <memory>
#include <span>
#include <vector>

struct soxr;

namespace quell {

/// Changes the rate of a stream of interleaved samples, without shifting it in time. Equal rates pass unchanged.
class Resampler {
 public:
  Resampler(int from_rate, int to_rate, int channels);

  /// Appends to `output` what `input` completes.
  void process(std::span<const float> input, std::vector<float>& output);
  /// Ends the stream and appends the rest.
  void finish(std::vector<float>& output);

 private:
  void run(const float* input, size_t frames, std::vector<float>& output);

  int channels_;
  std::unique_ptr<soxr, void (*)(soxr*)> state_;
};

}  // namespace quell
