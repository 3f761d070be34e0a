#pragma once

#include <map>

#include "io/audio/bytes.h"
#include "io/audio_format.h"

namespace quell {

/// The bytes of the samples of a WAV or AIFF file, whatever they mean. Both libraries believe the size in the header;
/// this goes on where a recorder died before it wrote that, and through files that were joined.
class SampleChunks : public Bytes {
 public:
  /// Leaves `input` at the first sample. In a file of another kind, that is where it stands, and `bytes` follow.
  explicit SampleChunks(AudioInput& input, int64_t bytes = 0);
  /// Bare samples, behind a WAV header that describes them.
  SampleChunks(AudioInput& input, const RawFormat& raw);
  static bool is_wav(std::string_view start);

  /// Gives what is left of `header` first.
  int64_t read(char* bytes, int64_t count) override;
  /// At `end`: whether more samples come.
  bool find_more();

  std::string header;                          ///< Without the chunks that a decoder can do without.
  std::multimap<std::string, int64_t> chunks;  ///< The places of those seen so far.
  int64_t end = 0;                             ///< Of the samples in the input, by the header.
  bool is_held = false;                        ///< While it is, nothing comes after the header.
  static constexpr int64_t kNoEnd = INT64_MAX;

 private:
  bool find_data();
  bool is_chunk(std::string_view start) const;

  AudioInput& input_;
  std::endian order_ = std::endian::little;
  std::string format_;
};

/// What comes before that many `bytes` of samples in a WAV file, or before an unknown number.
std::string raw_wav_header(const RawFormat& format, std::optional<uint32_t> bytes = {});

/// Puts the true sizes into a WAV file whose samples are at `start`. From `max_bytes` on, it becomes RF64.
void set_wav_sizes(OutputFile& file, int64_t start, int64_t bytes, int64_t frames, int64_t max_bytes = UINT32_MAX);

}  // namespace quell
