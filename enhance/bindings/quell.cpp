#include "enhance/bindings/quell.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <new>

#include "base/error.h"
#include "base/limits.h"
#include "base/read_file.h"
#include "base/version.h"
#include "enhance/bindings/live_stream.h"
#include "enhance/built_in_model.h"

struct QuellModel {
  std::shared_ptr<const quell::Denoiser> denoiser;
  int rate;
};

struct QuellStream : quell::LiveStream {
  using LiveStream::LiveStream;
};

namespace quell {
namespace {

// The header promises these, whatever the command line comes to take.
constexpr int kLeastRate = 1000;
constexpr int kMostRate = 768000;
constexpr int kMostChannels = 256;

/// An array, so that reporting a lack of memory needs none. It has room for a path and a cause.
thread_local std::array<char, 4608> last_error;

class StatusError : public Error {
 public:
  template <class... Args>
  StatusError(QuellStatus code, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), status(code) {}

  QuellStatus status;
};

QuellStatus fail(QuellStatus status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

/// Where exceptions end.
QuellStatus guarded(FunctionRef<void()> work) noexcept {
  try {
    work();
    return QUELL_OK;
  } catch (const StatusError& error) {
    return fail(error.status, error.what());
  } catch (const FileError& error) {
    return fail(QUELL_ERROR_FILE, error.what());
  } catch (const OutOfMemory& error) {
    return fail(QUELL_ERROR_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return fail(QUELL_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(QUELL_ERROR_OTHER, error.what());
  }
}

template <class Value>
Value* not_null(Value* pointer, const char* name) {
  if (pointer == nullptr) throw StatusError(QUELL_ERROR_ARGUMENT, "{} is null", name);
  return pointer;
}

/// `prefix` starts the message if `decode` fails.
QuellModel* new_model(FunctionRef<ModelFile()> decode, std::string_view prefix) {
  Model model;
  try {
    model = decode().model;
  } catch (const Error& error) {
    throw StatusError(QUELL_ERROR_MODEL, "{}{}", prefix, error.what());
  }
  CpuBackend backend(1);
  return new QuellModel{make_denoiser(backend, model),
                        model.config.network == NetworkKind::band ? 0 : model.config.rate};
}

void require_layout(const QuellModel& model, int rate, int channels) {
  if (channels < 1 || channels > kMostChannels) {
    throw StatusError(QUELL_ERROR_ARGUMENT, "channels must be from 1 to {}, not {}", kMostChannels, channels);
  }
  if (rate < kLeastRate || rate > kMostRate) {
    throw StatusError(QUELL_ERROR_RATE, "the rate must be from {} to {} Hz, not {}", kLeastRate, kMostRate, rate);
  }
  if (model.rate != 0 && rate != model.rate) {
    throw StatusError(QUELL_ERROR_RATE, "this model takes audio at {} Hz, not {}", model.rate, rate);
  }
}

void require_limit(double decibels) {
  // Written so that NaN fails.
  if (!(decibels >= 0)) throw StatusError(QUELL_ERROR_ARGUMENT, "the limit must be 0 dB or more, not {}", decibels);
}

size_t count_samples(size_t frames, size_t channels) {
  // Such as a negative count that was converted.
  if (frames > PTRDIFF_MAX / sizeof(float) / channels) {
    throw StatusError(QUELL_ERROR_ARGUMENT, "no memory holds {} frames", frames);
  }
  return frames * channels;
}

QuellStatus new_stream(const QuellModel* model, int rate, int channels, ChannelMasks masks, QuellStream** stream) {
  return guarded([&] {
    *not_null(stream, "stream") = nullptr;
    require_layout(*not_null(model, "model"), rate, channels);
    try {
      model->denoiser->require_causal();
    } catch (const UsageError& error) {
      throw StatusError(QUELL_ERROR_MODEL, "{}", error.what());
    }
    *stream = new QuellStream(model->denoiser, rate, channels, masks);
  });
}

/// The output never overtakes the input, so it can take its place.
void enhance_in_place(Enhancer& enhancer, std::span<float> samples) {
  std::vector<float> enhanced;
  auto next = samples.begin();
  for (size_t start = 0; start < samples.size(); start += enhancer.block_size()) {
    enhancer.process(samples.subspan(start, std::min(enhancer.block_size(), samples.size() - start)), enhanced);
    next = std::ranges::copy(enhanced, next).out;
    enhanced.clear();
  }
  enhancer.finish(enhanced);
  std::ranges::copy(enhanced, next);
}

}  // namespace
}  // namespace quell

using quell::guarded;
using quell::not_null;
using quell::StatusError;

// NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it views a literal.
const char* quell_version() { return quell::version().data(); }

const char* quell_last_error() { return quell::last_error.data(); }

QuellStatus quell_model_built_in(QuellModel** model) {
  return guarded([&] {
    *not_null(model, "model") = nullptr;
    *model = quell::new_model([] { return quell::built_in_model(); }, "");
  });
}

QuellStatus quell_model_named(const char* name, QuellModel** model) {
  return guarded([&] {
    *not_null(model, "model") = nullptr;
    if (!quell::is_built_in(not_null(name, "name")))
      throw StatusError(QUELL_ERROR_ARGUMENT, "there is no built-in model '{}'", name);
    *model = quell::new_model([&] { return quell::open_model(name); }, "");
  });
}

QuellStatus quell_model_from_file(const char* path, QuellModel** model) {
  return guarded([&] {
    *not_null(model, "model") = nullptr;
    // Plain chars would be read in a code page on Windows.
    const auto* const utf8 = reinterpret_cast<const char8_t*>(not_null(path, "path"));
    const std::string bytes = quell::read_file(utf8, quell::kMaxModelMib);
    *model =
        quell::new_model([&] { return quell::decode_model(bytes); }, fmt::format("{}: not a usable model: ", path));
  });
}

QuellStatus quell_model_from_memory(const void* bytes, size_t size, QuellModel** model) {
  return guarded([&] {
    *not_null(model, "model") = nullptr;
    const std::string_view contents(static_cast<const char*>(not_null(bytes, "bytes")), size);
    *model = quell::new_model([&] { return quell::decode_model(contents); }, "not a usable model: ");
  });
}

void quell_model_free(QuellModel* model) { delete model; }

int quell_model_rate(const QuellModel* model) { return model == nullptr ? -1 : model->rate; }

QuellStatus quell_stream_new(const QuellModel* model, int rate, int channels, QuellStream** stream) {
  return quell::new_stream(model, rate, channels, quell::ChannelMasks::separate, stream);
}

QuellStatus quell_stream_new_linked(const QuellModel* model, int rate, int channels, QuellStream** stream) {
  return quell::new_stream(model, rate, channels, quell::ChannelMasks::linked, stream);
}

QuellStatus quell_enhance(const QuellModel* model, int rate, int channels, int links_channels, double limit,
                          float* samples, size_t frames) {
  return guarded([&] {
    quell::require_layout(*not_null(model, "model"), rate, channels);
    quell::require_limit(limit);
    const size_t count = quell::count_samples(frames, channels);
    if (count == 0) return;
    quell::CpuBackend backend(1);
    quell::Enhancer enhancer(*model->denoiser, backend, rate, channels, 1,
                             links_channels != 0 ? quell::ChannelMasks::linked : quell::ChannelMasks::separate);
    enhancer.set_limit(limit);
    quell::enhance_in_place(enhancer, {not_null(samples, "samples"), count});
  });
}

void quell_stream_free(QuellStream* stream) { delete stream; }

int quell_stream_delay(const QuellStream* stream) { return stream == nullptr ? -1 : stream->delay(); }

float quell_stream_speech_probability(const QuellStream* stream) {
  return stream == nullptr ? -1 : stream->speech_probability();
}

QuellStatus quell_stream_process(QuellStream* stream, const float* input, float* output, size_t frames) {
  return guarded([&] {
    const size_t count = quell::count_samples(frames, not_null(stream, "stream")->channels());
    if (count > 0) stream->process({not_null(input, "input"), count}, {not_null(output, "output"), count});
  });
}

QuellStatus quell_stream_flush(QuellStream* stream, float* output, size_t capacity) {
  return guarded([&] {
    const size_t frames = not_null(stream, "stream")->delay();
    if (capacity < frames) {
      throw StatusError(QUELL_ERROR_ARGUMENT, "the output needs room for {} frames, not {}", frames, capacity);
    }
    stream->flush({not_null(output, "output"), frames * stream->channels()});
  });
}

QuellStatus quell_stream_reset(QuellStream* stream) {
  return guarded([&] { not_null(stream, "stream")->reset(); });
}

QuellStatus quell_stream_set_limit(QuellStream* stream, double decibels) {
  return guarded([&] {
    quell::require_limit(decibels);
    not_null(stream, "stream")->set_limit(decibels);
  });
}

double quell_stream_limit(const QuellStream* stream) { return stream == nullptr ? -1 : stream->limit(); }
