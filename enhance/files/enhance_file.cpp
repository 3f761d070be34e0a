#include "enhance/files/enhance_file.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/error.h"
#include "enhance/files/speech_times.h"
#include "io/audio_writer.h"
#include "io/unfinished_files.h"

namespace quell {
namespace {

void require_stated_layout(const EnhanceJob& job, const AudioFormat& format, const RawFormat& raw) {
  if ((raw.rate != 0 && raw.rate != format.rate) || (raw.channels != 0 && raw.channels != format.channels)) {
    throw FileError(job.in, "has --rate {} and --channels {}, which the output keeps", format.rate, format.channels);
  }
}

std::deque<AudioReader> open_tracks(const EnhanceJob& job, const EnhanceOptions& options, Reporter& reporter) {
  std::deque<AudioReader> readers;
  const AudioFormat& first = readers.emplace_back(job.in, reporter, options.raw(), options.track.value_or(0)).format();
  if (const auto raw = options.raw()) require_stated_layout(job, first, *raw);
  if (options.track || first.tracks == 1) return readers;
  if (is_pipe(job.in)) throw FileError(job.in, "only one track can be read from a pipe");
  for (int track = 1; track < first.tracks; ++track) readers.emplace_back(job.in, reporter, options.raw(), track);
  return readers;
}

}  // namespace

FileEnhancer::FileEnhancer(const Denoiser& denoiser, Backend& backend, int threads, const EnhanceCall& call)
    : denoiser_(denoiser), backend_(backend), threads_(threads), call_(call) {}

void FileEnhancer::run(const EnhanceJob& job, int64_t index, Reporter& reporter) {
  const EnhanceOptions& options = call_.options;
  std::deque<AudioReader> readers = open_tracks(job, options, reporter);
  std::vector<AudioFormat> formats;
  std::ranges::transform(readers, std::back_inserter(formats), &AudioReader::format);
  const int bit_rate = 1000 * options.kilobits.value_or(0);
  std::optional<AudioWriter> out, residual;
  if (!job.out.empty()) out.emplace(job.out, formats, reporter, options.raw(), bit_rate);
  if (!job.residual.empty()) residual.emplace(job.residual, formats, reporter, options.raw(), bit_rate);
  const std::optional<AudioWriter>& leading = out ? out : residual;
  for (size_t track = 0; track < formats.size(); ++track) {
    if (track == tracks_.size())
      tracks_.emplace_back(denoiser_, backend_, threads_, options.limit_db.value_or(kDefaultLimitDb),
                           options.links_channels ? ChannelMasks::linked : ChannelMasks::separate);
    tracks_[track].start(formats[track].rate, formats[track].channels, !leading || leading->has_headroom(track));
  }
  std::optional<SpectraFile::Recording> spectra;
  if (call_.spectra != nullptr) {
    spectra.emplace(*call_.spectra, index, job.name, denoiser_.framing(formats.front().rate));
    tracks_.front().enhancer().set_listener([&](std::span<const float> frame) { spectra->add_frame(frame); });
  }
  std::optional<SpeechTimes> speech;
  if (!options.paths.speech_times.empty()) {
    speech.emplace(tracks_.front().enhancer().framing());
    tracks_.front().enhancer().set_speech_listener([&](float probability) { speech->add_frame(probability); });
  }

  double length = 0;
  const bool is_live = is_pipe(job.in);
  const int64_t seconds = call_.is_one_file ? std::llround(formats.front().seconds) : 0;
  const auto write = [&](Block& block) {
    // Not before there is something to save.
    if (is_live && call_.is_one_file && !block.input.empty() && !is_pipe(job.out)) save_recording_on_signal();
    length = block.seconds;
    if (out) out->write(block.output, block.track);
    if (residual) {
      std::ranges::transform(block.dry, block.output, block.dry.begin(), std::minus());
      residual->write(block.dry, block.track);
    }
    const int64_t done = block.is_last ? seconds : std::min(static_cast<int64_t>(block.seconds), seconds - 1);
    reporter.progress("Seconds enhanced", done, seconds, {});
  };
  stream(readers, write, threads_ > 1 && !is_live);  // A hop from a pipe must not wait for the next.
  if (spectra) spectra->finish();
  if (speech) call_.speech_lines[index] = speech->lines(options.paths.speech_times, job.name, length);
  if (job.is_in_place && std::ranges::any_of(readers, &AudioReader::is_damaged))
    throw FileError(job.in, "is left as it is, since it is damaged; write to another file");
  const std::array files{residual ? residual->finish() : nullptr, out ? out->finish() : nullptr};
  for (OutputFile* file : files) {  // The output last, since it may replace the input.
    if (file != nullptr) call_.outputs.commit(*file, job.origin);
  }
}

// Overlapped, the three stages work on successive blocks at once, so that the codecs do not hold up the network.
void FileEnhancer::stream(std::deque<AudioReader>& readers, FunctionRef<void(Block&)> write, bool overlaps) {
  // The track that is furthest behind is read next, so that a muxer need not hold much.
  std::vector<double> times(readers.size());
  const auto read = [&](Block& block) {
    block.track = std::ranges::min_element(times) - times.begin();
    const AudioFormat& format = readers[block.track].format();
    block.buffer.resize(tracks_[block.track].enhancer().block_size());
    block.input = readers[block.track].read(block.buffer);
    block.seconds = times[block.track] += static_cast<double>(block.input.size()) / format.channels / format.rate;
    if (block.input.empty()) times[block.track] = INFINITY;
    block.is_last = std::isinf(std::ranges::min(times));
  };
  const auto enhance = [&](Block& block) { tracks_[block.track].process(block.input, block.output, block.dry); };
  const std::array<FunctionRef<void(Block&)>, 3> stages{read, enhance, write};
  const int lag = overlaps ? 1 : 0;
  ThreadPool pool(1 + 2 * lag);
  std::atomic<int64_t> last = std::numeric_limits<int64_t>::max();
  for (int64_t step = 0; step - 2 * lag <= last; ++step) {
    pool.for_each(std::ssize(stages), [&](int64_t stage) {
      const int64_t index = step - stage * lag;
      if (index < 0 || index > last) return;
      Block& block = blocks_[index % pool.threads()];
      stages[stage](block);
      if (block.is_last) last = index;
    });
  }
}

}  // namespace quell
