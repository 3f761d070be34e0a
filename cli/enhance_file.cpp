#include "cli/enhance_file.h"

#include <algorithm>
#include <atomic>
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

void require_stated_layout(const EnhanceJob& job, const AudioFormat& format, const RawFormat& raw) {
  if ((raw.rate != 0 && raw.rate != format.rate) || (raw.channels != 0 && raw.channels != format.channels)) {
    throw FileError(job.in, "has --rate {} and --channels {}, which the output keeps", format.rate, format.channels);
  }
}

}  // namespace

/// Takes audio to a model's rate and back. The share of the input that a limit keeps is left out, for the caller to
/// add: it must not lose the frequencies that the model's rate cannot hold.
class FileEnhancer::Detour {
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

  std::optional<Detour> detour;
  if (format.rate != framing.rate) detour.emplace(format.rate, framing.rate, channels_, share_kept(options_.limit_db));

  const int64_t seconds = options_.shows_seconds ? std::llround(reader.expected_seconds()) : 0;
  int64_t frames_written = 0;
  const auto write = [&](Block& block) {
    if (out) out->write(block.output);
    if (residual) {
      add_scaled(block.output, -1, block.answered);
      residual->write(block.answered);
    }
    frames_written += std::ssize(block.output) / channels_;
    const int64_t done = block.input.empty() ? seconds : std::min(frames_written / format.rate, seconds - 1);
    reporter.progress("Seconds enhanced", done, seconds, {});
  };
  // A hop from a pipe must not wait for the next.
  stream(reader, [&](Block& block) { enhance(block, detour); }, write, threads_ > 1 && !is_pipe(job.in));
  if (spectra) spectra->finish();
  if (residual) residual->commit();
  if (out) out->commit();  // Last, since it may replace the input.
}

void FileEnhancer::start_stream(int rate, int channels) {
  unanswered_.clear();
  if (enhancer_ && rate == rate_ && channels == channels_) {
    enhancer_->reset();
    return;
  }
  enhancer_.emplace(denoiser_, backend_, rate, channels, threads_);
  enhancer_->set_limit(options_.limit_db);
  rate_ = rate;
  channels_ = channels;
}

void FileEnhancer::enhance(Block& block, std::optional<Detour>& detour) {
  const float kept = share_kept(options_.limit_db);
  const bool is_last = block.input.empty();
  unanswered_.insert(unanswered_.end(), block.input.begin(), block.input.end());
  block.output.clear();
  if (detour) {
    detour->process(*enhancer_, block.input, block.output);
    if (is_last) block.output.resize(unanswered_.size());  // Two resamplers may round the length by a sample or so.
    add_scaled(unanswered_, kept, block.output);
  } else {
    enhancer_->process(block.input, block.output);
    if (is_last) enhancer_->finish(block.output);
  }
  block.answered.assign(unanswered_.begin(), unanswered_.begin() + std::ssize(block.output));
  drop_first(unanswered_, block.answered.size());
  if (kept == 1) block.output = block.answered;  // The transforms would round the last bits.
}

// Overlapped, the three stages work on successive blocks at once, so that the codecs do not hold up the network.
void FileEnhancer::stream(AudioReader& reader, Stage enhance, Stage write, bool overlaps) {
  const auto read = [&](Block& block) {
    block.room.resize(enhancer_->block_size());
    block.input = reader.read(block.room);
  };
  const std::array<Stage, 3> stages{read, enhance, write};
  const int lag = overlaps ? 1 : 0;
  ThreadPool pool(1 + 2 * lag);
  std::atomic<int64_t> last = std::numeric_limits<int64_t>::max();
  for (int64_t step = 0; step - 2 * lag <= last; ++step) {
    pool.for_each(std::ssize(stages), [&](int64_t stage) {
      const int64_t index = step - stage * lag;
      if (index < 0 || index > last) return;
      Block& block = blocks_[index % pool.threads()];
      stages[stage](block);
      if (block.input.empty()) last = index;
    });
  }
}

}  // namespace quell
