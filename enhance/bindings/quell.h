/// libquell removes noise from speech as it streams past.
///
/// A model never changes, so any threads may share it. A stream holds the state of one recording, and serves one thread
/// at a time. No function throws, prints, exits or starts a thread. Later releases only add to this header.

#ifndef QUELL_H
#define QUELL_H

#include <stddef.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define QUELL_API __attribute__((visibility("default")))
#else
#define QUELL_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.
typedef struct QuellModel QuellModel;
typedef struct QuellStream QuellStream;

/// Later releases may add errors, so take anything but QUELL_OK for one.
typedef enum QuellStatus {
  QUELL_OK = 0,
  QUELL_ERROR_ARGUMENT = 1,  ///< A null pointer, or a number out of range.
  QUELL_ERROR_FILE = 2,      ///< The file cannot be read.
  QUELL_ERROR_MODEL = 3,     ///< The bytes are not a whole model that this libquell reads, or it cannot stream.
  QUELL_ERROR_RATE = 4,      ///< The model does not take that sample rate.
  QUELL_ERROR_MEMORY = 5,
  QUELL_ERROR_OTHER = 6
} QuellStatus;
// NOLINTEND(modernize-use-using, readability-identifier-naming)

/// The library's release, as "major.minor.patch".
QUELL_API const char* quell_version(void);

/// Says why the calling thread's latest failed call failed; empty if none has. Valid until its next one fails.
QUELL_API const char* quell_last_error(void);

// Each of these four sets `*model` to a model for quell_model_free, or to null if it fails.

/// The built-in model "live".
QUELL_API QuellStatus quell_model_built_in(QuellModel** model);
/// Any built-in model: "studio", which looks ahead, "live" or "tiny". With "-keep-room" after its name, it leaves
/// reverberation alone. Another name is QUELL_ERROR_ARGUMENT.
QUELL_API QuellStatus quell_model_named(const char* name, QuellModel** model);
/// Reads a file that `quell train` wrote. On Windows too, `path` is in UTF-8.
QUELL_API QuellStatus quell_model_from_file(const char* path, QuellModel** model);
/// Takes the contents of such a file, at any alignment, and keeps no pointer to them.
QUELL_API QuellStatus quell_model_from_memory(const void* bytes, size_t size, QuellModel** model);

/// Its streams keep what they need, so they may outlive it. Null is ignored.
QUELL_API void quell_model_free(QuellModel* model);

/// The only sample rate that the model takes, in Hz; 0 if it takes any, and -1 for null.
QUELL_API int quell_model_rate(const QuellModel* model);

/// Sets `*stream` to a stream for quell_stream_free, or to null if it fails. `rate` is from 1,000 to 768,000 Hz, and
/// `channels` from 1 to 256. Each channel gets gains of its own. A model that looks ahead is QUELL_ERROR_MODEL.
QUELL_API QuellStatus quell_stream_new(const QuellModel* model, int rate, int channels, QuellStream** stream);

/// The same, but all channels get the same gains, for the work of one.
QUELL_API QuellStatus quell_stream_new_linked(const QuellModel* model, int rate, int channels, QuellStream** stream);
/// Null is ignored.
QUELL_API void quell_stream_free(QuellStream* stream);

/// Enhances a whole recording in place and with no delay, by any model, even one that looks ahead. `samples` are
/// interleaved, `frames` for each channel. `links_channels` is 0 or 1, and `limit` is as in quell_stream_set_limit.
QUELL_API QuellStatus quell_enhance(const QuellModel* model, int rate, int channels, int links_channels, double limit,
                                    float* samples, size_t frames);

// The functions below neither allocate nor lock unless they fail, so an audio callback may call them. A frame is one
// sample of each channel. Samples are interleaved, and full scale is -1 to 1.

/// By how many frames the output trails the input, which never changes; -1 for null.
QUELL_API int quell_stream_delay(const QuellStream* stream);

/// From 0 to 1, in the latest 32 ms that have been enhanced; -1 for null. Any thread may call it.
QUELL_API float quell_stream_speech_probability(const QuellStream* stream);

/// Reads any number of frames and writes as many. A recording's output opens with silence for as long as the delay, and
/// does not depend on how it is cut into calls. Samples that are not finite count as zeros. `output` may be `input`,
/// but must not overlap it otherwise; both may be null if `frames` is 0.
QUELL_API QuellStatus quell_stream_process(QuellStream* stream, const float* input, float* output, size_t frames);

/// Ends the recording: writes its last quell_stream_delay frames, and resets the stream. `capacity` is how many frames
/// `output` has room for; with too few, the call fails and changes nothing.
QUELL_API QuellStatus quell_stream_flush(QuellStream* stream, float* output, size_t capacity);

/// Forgets the recording, so that the stream is like a new one with the same limit.
QUELL_API QuellStatus quell_stream_reset(QuellStream* stream);

/// Removes at most `decibels` from now on: 0 leaves the sound as it is, and INFINITY is no limit. A new stream has the
/// default of `quell enhance`. Any thread may call this or quell_stream_limit, even while another is processing.
QUELL_API QuellStatus quell_stream_set_limit(QuellStream* stream, double decibels);

/// In decibels; -1 for null.
QUELL_API double quell_stream_limit(const QuellStream* stream);

#ifdef __cplusplus
}
#endif

#endif
