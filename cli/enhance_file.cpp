#include "cli/enhance_file.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "features/io/audio_writer.h"
#include "features/io/resampler.h"

namespace quell {
namespace {

void drop_first(std::vector<float>& samples, size_t count) {
  samples.erase(samples.begin(), samples.begin() + static_cast<ptrdiff_t>(count));
}

void add_scaled(std::span<const float> addend, float factor, std::span<float> sum) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += factor * addend[i];
}

/// Takes audio to a model's rate and back. The share of the input that a limit keeps is left out, for the caller to
/// add: it must not lose the frequencies that the model's rate cannot hold.
class Detour {
 public:
  Detour(int rate, int model_rate, int channels, float kept)
      : there_(rate, model_rate, channels), back_(model_rate, rate, channels), kept_(kept) {}

  /// An empty input ends the stream.
  void process(Enhancer& enhancer, std::span<const float> input, std::vector<float>& output) {
    const size_t first_new = noisy_.size();
    enhanced_.clear();
    there_.process(input, noisy_);
    if (input.empty()) there_.finish(noisy_);
    enhancer.process(std::span(noisy_).subspan(first_new), enhanced_);
    if (input.empty()) enhancer.finish(enhanced_);
    add_scaled(noisy_, -kept_, enhanced_);
    drop_first(noisy_, enhanced_.size());
    back_.process(enhanced_, output);
    if (input.empty()) back_.finish(output);
  }

 private:
  Resampler there_, back_;
  float kept_;
  std::vector<float> noisy_, enhanced_;
};

void require_stated_layout(const EnhanceJob& job, const AudioFormat& format, const RawFormat& raw) {
  if ((raw.rate != 0 && raw.rate != format.rate) || (raw.channels != 0 && raw.channels != format.channels)) {
    throw FileError(job.in, "has --rate {} and --channels {}, which the output keeps", format.rate, format.channels);
  }
}

}  // namespace

FileEnhancer::FileEnhancer(const Denoiser& denoiser, Backend& backend, int threads, const EnhanceOptions& options)
    : denoiser_(denoiser), backend_(backend), threads_(threads), options_(options) {}

void FileEnhancer::run(const EnhanceJob& job, int64_t index, Reporter& reporter) {
  AudioReader reader(job.in, reporter, options_.raw);
  const AudioFormat& format = reader.format();
  if (options_.raw) require_stated_layout(job, format, *options_.raw);
  std::optional<AudioWriter> out;
  std::optional<AudioWriter> residual;
  if (!job.out.empty()) out.emplace(job.out, format, reporter, options_.raw);
  if (!job.residual.empty()) residual.emplace(job.residual, format, reporter, options_.raw);

  const Framing framing = denoiser_.framing(format.rate);
  start_stream(framing.rate, format.channels);
  std::optional<SpectraFile::Recording> spectra;
  if (options_.spectra != nullptr) {
    spectra.emplace(*options_.spectra, index, job.name, framing);
    enhancer_->set_listener([&](std::span<const float> frame) { spectra->add_frame(frame); });
  }

  stream(reader, reporter, [&](std::span<float> enhanced, std::span<float> input) {
    if (out) out->write(enhanced);
    if (!residual) return;
    add_scaled(enhanced, -1, input);
    residual->write(input);
  });
  if (spectra) spectra->finish();
  if (residual) residual->commit();
  if (out) out->commit();  // Last, since it may replace the input.
}

void FileEnhancer::start_stream(int rate, int channels) {
  if (enhancer_ && rate == rate_ && channels == channels_) {
    enhancer_->reset();
    return;
  }
  enhancer_.emplace(denoiser_, backend_, rate, channels, threads_);
  enhancer_->set_limit(options_.limit_db);
  block_.resize(enhancer_->block_size());
  rate_ = rate;
  channels_ = channels;
}

void FileEnhancer::stream(AudioReader& reader, Reporter& reporter,
                          FunctionRef<void(std::span<float>, std::span<float>)> write) {
  const int rate = reader.format().rate;
  const float kept = share_kept(options_.limit_db);
  std::optional<Detour> detour;
  if (rate != rate_) detour.emplace(rate, rate_, channels_, kept);
  const int64_t seconds = options_.shows_seconds ? std::llround(reader.expected_seconds()) : 0;
  unanswered_.clear();
  int64_t samples_read = 0;
  for (bool is_last = false; !is_last;) {
    const auto input = reader.read(block_);
    is_last = input.empty();
    unanswered_.insert(unanswered_.end(), input.begin(), input.end());
    output_.clear();
    if (detour) {
      detour->process(*enhancer_, input, output_);
      if (is_last) output_.resize(unanswered_.size());  // Two resamplers may round the length by a sample or so.
      add_scaled(unanswered_, kept, output_);
    } else {
      enhancer_->process(input, output_);
      if (is_last) enhancer_->finish(output_);
    }
    const auto answered = std::span(unanswered_).first(output_.size());
    if (kept == 1) std::ranges::copy(answered, output_.begin());  // The transforms would round the last bits.
    write(output_, answered);
    drop_first(unanswered_, answered.size());

    samples_read += std::ssize(input);
    const int64_t done = is_last ? seconds : std::min(samples_read / channels_ / rate, seconds - 1);
    reporter.progress("Seconds enhanced", done, seconds, {});
  }
}

}  // namespace quell
