#pragma once

#include <memory>
#include <span>

#include "base/reporter.h"
#include "io/audio/bytes.h"
#include "io/audio/containers.h"
#include "io/audio_format.h"

namespace quell {

struct AudioDecoder {
  virtual ~AudioDecoder() = default;
  /// Fills the start of `samples` with whole frames, and gives the count of samples: 0 at the end.
  virtual size_t read(std::span<float> samples) = 0;
  /// Before any read: passes over as many of `frames` as it can without decoding them, and gives that count.
  virtual int64_t skip(int64_t /*frames*/) { return 0; }

  AudioFormat format;
};

struct AudioEncoder {
  virtual ~AudioEncoder() = default;
  /// Takes a small block of whole frames of samples that the format can hold.
  virtual void write(size_t track, std::span<const float> samples) = 0;
  virtual void finish() = 0;

  std::vector<SampleType> types;  ///< In which each track is stored; int32 if lossy, which has no headroom either.
  int first_track = 0;            ///< Its place among the sound tracks of the output.
  bool keeps_all = false;         ///< All bytes of the source but its samples are copied.
};

/// Null unless the header is that of a plain PCM file which libsndfile reads exactly.
std::unique_ptr<AudioDecoder> open_pcm(AudioInput& input);
/// A copy of `format.source` with other samples; null unless that is such a file, of the output's kind.
std::unique_ptr<AudioEncoder> copy_pcm(AudioOutput& output, const Container& container, const AudioFormat& format);
std::unique_ptr<AudioEncoder> create_pcm(AudioOutput& output, const Container& container, const AudioFormat& format);

/// What libquell_libav.so exports. It is loaded at first use, since libav takes as long to load as a short job to run.
struct LibavModule {
  std::unique_ptr<AudioDecoder> (*open)(AudioInput&, const std::optional<RawFormat>&, int track);
  std::unique_ptr<AudioEncoder> (*create)(AudioOutput&, const Container&, std::span<const AudioFormat>, int bit_rate,
                                          Reporter&);
};
const LibavModule& libav();

/// Refuses a rate or a channel count that no real recording has, before anything is sized by it.
void check_limits(const std::filesystem::path& name, const AudioFormat& format);

}  // namespace quell
