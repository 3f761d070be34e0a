#include "enhance/enhancer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/flush_denormals.h"
#include "features/band_formulas.h"
#include "features/log_spectra.h"

namespace quell {
namespace {

/// Bounds the memory, whatever the rate and the channels.
constexpr int kMostSamplesInBlock = 1 << 19;

/// Mixes `dry` times the noisy spectrum with 1 - `dry` times the enhanced one.
void apply_gains(std::span<const Complex> gains, float dry, std::span<Complex> spectrum) {
  for (size_t bin = 0; bin < spectrum.size(); ++bin) {
    const Bin gain = Bin{gains[bin].real(), gains[bin].imag()} * (1 - dry) + Bin{dry, 0};
    const Bin product = Bin{spectrum[bin].real(), spectrum[bin].imag()} * gain;
    spectrum[bin] = {product.real, product.imag};
  }
}

/// The channels' mean power with the phases of the loudest. Their sum could cancel the speech.
void merge_channels(std::span<const Complex> spectra, std::span<Complex> merged) {
  const auto add_power = [](float sum, Complex bin) { return sum + power_of(bin.real(), bin.imag()); };
  const size_t bins = merged.size();
  const size_t channels = spectra.size() / bins;
  std::span<const Complex> loudest = spectra;
  float highest = 0;
  for (size_t channel = 0; channel < channels; ++channel) {
    const auto input = spectra.subspan(channel * bins, bins);
    const float power = std::accumulate(input.begin(), input.end(), 0.0F, add_power);
    if (power > highest) std::tie(loudest, highest) = std::pair(input, power);
  }
  for (size_t bin = 0; bin < bins; ++bin) {
    float power = 0;
    for (size_t channel = 0; channel < channels; ++channel) power = add_power(power, spectra[channel * bins + bin]);
    const float own = add_power(0, loudest[bin]);
    const float amplitude = std::sqrt(power / static_cast<float>(channels));
    merged[bin] = own > 0 ? loudest[bin] * (amplitude / std::sqrt(own)) : amplitude;
  }
}

int most_frames_in_block(const Framing& framing, int channels) {
  return divide_up(kMostSamplesInBlock, framing.hop * channels);
}

}  // namespace

float dry_gain(double limit_db) { return static_cast<float>(std::pow(10.0, -limit_db / 20)); }

Enhancer::Enhancer(const Denoiser& denoiser, Backend& backend, int rate, int channels, int threads, ChannelMasks masks)
    : framing_(denoiser.framing(rate)),
      channels_(channels),
      delay_(denoiser.delay(rate)),
      estimators_(denoiser.start_streams(
          backend, {rate, masks == ChannelMasks::linked ? 1 : channels, most_frames_in_block(framing_, channels)})),
      block_frames_(std::min(estimators_.front()->frames_at_once(), most_frames_in_block(framing_, channels))),
      pool_(threads),
      noisy_(channels, framing_.overlap() + block_frames_ * framing_.hop),
      filled_(framing_.overlap()),
      estimator_input_(channels > 1 ? block_frames_ * framing_.bins() : 0),
      gains_(estimators_.size()),
      log_powers_(framing_.bins()),
      earlier_frames_(divide_up(framing_.overlap(), framing_.hop)),
      synthesised_((earlier_frames_ + block_frames_) * channels, framing_.frame),
      position_out_(-framing_.overlap()) {
  if (rate != framing_.rate) throw Error("this model takes audio at {} Hz, not {}", framing_.rate, rate);
  while (std::ssize(transforms_) < std::min(threads, block_frames_)) transforms_.emplace_back(framing_);
  const size_t most_waiting = block_frames_ + delay_ / framing_.hop;
  for (std::vector<Complex>& gains : gains_) gains.reserve(most_waiting * framing_.bins());
  waiting_.reserve(most_waiting * framing_.bins() * channels);
}

void Enhancer::process(std::span<const float> input, std::vector<float>& output) {
  while (!input.empty()) {
    const auto part = input.first(std::min<size_t>(input.size(), (noisy_.cols() - filled_) * channels_));
    input = input.subspan(part.size());
    take_samples(part);
    if (filled_ >= framing_.frame) enhance_frames((filled_ - framing_.overlap()) / framing_.hop, false, output);
  }
}

void Enhancer::finish(std::vector<float>& output) {
  int64_t left = framing_.frame_count(samples_in_) - samples_in_ / framing_.hop;
  do {
    for (int channel = 0; channel < channels_; ++channel) std::ranges::fill(noisy_.row(channel).subspan(filled_), 0.0F);
    const auto frames = static_cast<int>(std::min<int64_t>(left, block_frames_));
    filled_ = framing_.overlap() + frames * framing_.hop;
    left -= frames;
    enhance_frames(frames, left == 0, output);
  } while (left > 0);
}

void Enhancer::reset() {
  for (const auto& estimator : estimators_) estimator->reset();
  for (std::vector<Complex>& gains : gains_) gains.clear();
  filled_ = framing_.overlap();
  for (int channel = 0; channel < channels_; ++channel) std::ranges::fill(noisy_.row(channel).first(filled_), 0.0F);
  waiting_.clear();
  detector_ = SpeechDetector(framing_);
  std::ranges::fill(earlier_samples(0), 0.0F);
  samples_in_ = 0;
  position_out_ = -framing_.overlap();
}

void Enhancer::for_each_frame(int frames, FrameTask task) {
  constexpr int kWorthAThread = 4;
  const int runs = std::min(divide_up(frames, kWorthAThread), static_cast<int>(transforms_.size()));
  pool_.for_each(runs, [&](int64_t run) {
    [[maybe_unused]] const FlushDenormals flush;
    const auto start_of = [&](int64_t index) { return static_cast<int>(frames * index / runs); };
    for (int frame = start_of(run); frame < start_of(run + 1); ++frame) task(transforms_[run], frame);
  });
}

std::span<Complex> Enhancer::waiting_spectrum(size_t frame, int channel) {
  return std::span(waiting_).subspan((frame * channels_ + channel) * framing_.bins(), framing_.bins());
}

std::span<const Complex> Enhancer::gains_of(size_t frame, int channel) const {
  return std::span(gains_[channel % gains_.size()]).subspan(frame * framing_.bins(), framing_.bins());
}

std::span<float> Enhancer::synthesised(int frame, int channel) {
  return synthesised_.row((earlier_frames_ + frame) * channels_ + channel);
}

std::span<float> Enhancer::earlier_samples(int frame) {
  const size_t size = static_cast<size_t>(channels_) * framing_.frame;
  return std::span(synthesised_.values()).subspan(frame * size, earlier_frames_ * size);
}

void Enhancer::take_samples(std::span<const float> input) {
  constexpr float kLargest = 1e12F;  // Far beyond any scale of samples, yet a spectrum's power is still finite.
  const size_t count = input.size() / channels_;
  for (int channel = 0; channel < channels_; ++channel) {
    float* const row = &noisy_(channel, filled_);
    for (size_t i = 0; i < count; ++i) {
      const float sample = input[i * channels_ + channel];
      row[i] = std::isless(std::abs(sample), kLargest) ? sample : 0;
    }
  }
  filled_ += static_cast<int>(count);
  samples_in_ += static_cast<int64_t>(count);
}

void Enhancer::enhance_frames(int frames, bool is_last, std::vector<float>& output) {
  [[maybe_unused]] const FlushDenormals flush;
  const size_t frame_size = channels_ * framing_.bins();
  const size_t first_new = waiting_.size() / frame_size;
  waiting_.resize((first_new + frames) * frame_size);
  for_each_frame(frames, [&](FrameTransform& transform, int frame) {
    for (int channel = 0; channel < channels_; ++channel) {
      transform.analyse(noisy_.row(channel).subspan(frame * framing_.hop, framing_.frame),
                        waiting_spectrum(first_new + frame, channel));
    }
  });
  for (int channel = 0; channel < channels_; ++channel) {
    std::shift_left(noisy_.row(channel).begin(), noisy_.row(channel).begin() + filled_, frames * framing_.hop);
  }
  filled_ -= frames * framing_.hop;

  for (int index = 0; index < std::ssize(estimators_); ++index)
    estimators_[index]->push(input_for(index, first_new, frames), is_last, gains_[index]);
  // One channel may be ahead of the others, after a silence of its own.
  const size_t ready = std::ranges::min_element(gains_, {}, &std::vector<Complex>::size)->size() / framing_.bins();
  for (size_t frame = 0; speech_listener_ && frame < ready; ++frame) {
    for (int channel = 0; channel < channels_; ++channel)
      detector_.add(waiting_spectrum(frame, channel), gains_of(frame, channel));
    speech_listener_(detector_.probability());
  }
  for (size_t first = 0; first < ready; first += block_frames_) {
    const auto count = static_cast<int>(std::min<size_t>(ready - first, block_frames_));
    synthesise_frames(first, count);
    overlap_add(count, output);
  }
  for (size_t frame = 0; listener_ && frame < ready; ++frame) {
    mean_log_power(std::span(waiting_).subspan(frame * frame_size, frame_size), log_powers_);
    listener_(log_powers_);
  }
  const auto bins = static_cast<ptrdiff_t>(ready * framing_.bins());
  waiting_.erase(waiting_.begin(), waiting_.begin() + bins * channels_);
  for (std::vector<Complex>& gains : gains_) gains.erase(gains.begin(), gains.begin() + bins);
}

std::span<const Complex> Enhancer::input_for(int estimator, size_t first_frame, int frames) {
  const size_t bins = framing_.bins();
  if (channels_ == 1) return std::span(waiting_).subspan(first_frame * bins, frames * bins);
  for (int frame = 0; frame < frames; ++frame) {
    const auto own = waiting_spectrum(first_frame + frame, estimator);
    const auto input = std::span(estimator_input_).subspan(frame * bins, bins);
    if (std::ssize(estimators_) == channels_) {
      std::ranges::copy(own, input.begin());
    } else {
      merge_channels({own.data(), channels_ * bins}, input);
    }
  }
  return std::span(estimator_input_).first(frames * bins);
}

void Enhancer::synthesise_frames(size_t first, int count) {
  const float dry = dry_gain_;
  for_each_frame(count, [&](FrameTransform& transform, int frame) {
    for (int channel = 0; channel < channels_; ++channel) {
      const auto spectrum = waiting_spectrum(first + frame, channel);
      apply_gains(gains_of(first + frame, channel), dry, spectrum);
      transform.synthesise(spectrum, synthesised(frame, channel));
    }
  });
}

void Enhancer::overlap_add(int frames, std::vector<float>& output) {
  const int hop = framing_.hop;
  const int64_t first = std::max<int64_t>(position_out_, 0);
  const int64_t end = std::max(first, std::min(position_out_ + int64_t{frames} * hop, samples_in_));
  output.resize(output.size() + (end - first) * channels_);
  const auto added = std::span(output).last((end - first) * channels_);
  for_each_frame(frames, [&](FrameTransform& /*transform*/, int frame) {
    const int64_t start = position_out_ + int64_t{frame} * hop;
    for (int channel = 0; channel < channels_; ++channel) {
      const auto sum = synthesised(frame, channel);  // No later frame reads its first hop.
      for (int age = 1; age <= earlier_frames_; ++age) {
        const auto rest = synthesised(frame - age, channel).subspan(age * hop);
        for (size_t i = 0; i < std::min<size_t>(rest.size(), hop); ++i) sum[i] += rest[i];
      }
      for (int64_t at = std::max(start, first); at < std::min(start + hop, end); ++at)
        added[(at - first) * channels_ + channel] = sum[at - start];
    }
  });
  std::ranges::copy(earlier_samples(frames), earlier_samples(0).begin());
  position_out_ += int64_t{frames} * hop;
}

}  // namespace quell
