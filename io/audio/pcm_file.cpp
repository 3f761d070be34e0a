// Plain PCM files, through libsndfile.

#include <bit>
#include <cmath>
#include <mutex>

#include "base/error.h"
#include "io/audio/coders.h"
#include "io/audio/sample_chunks.h"

namespace quell {
namespace {

using enum SampleType;
using Handle = std::unique_ptr<SNDFILE, decltype([](SNDFILE* file) { sf_close(file); })>;

struct Coding {
  SampleType type;
  int subtype, bytes;
};
/// Where a container lacks one, the next serves.
constexpr auto kCodings = std::to_array<Coding>({{float64, SF_FORMAT_DOUBLE, 8},
                                                 {float32, SF_FORMAT_FLOAT, 4},
                                                 {int32, SF_FORMAT_PCM_32, 4},
                                                 {int24, SF_FORMAT_PCM_24, 3},
                                                 {mu_law, SF_FORMAT_ULAW, 1},
                                                 {a_law, SF_FORMAT_ALAW, 1},
                                                 {int8, SF_FORMAT_PCM_S8, 1},
                                                 {int8, SF_FORMAT_PCM_U8, 1},
                                                 {int16, SF_FORMAT_PCM_16, 2}});

Handle open_handle(Bytes& bytes, int mode, SF_INFO& info) {
  static constexpr auto kOf = [](void* self) { return static_cast<Bytes*>(self); };
  SF_VIRTUAL_IO calls{
      [](void* self) -> sf_count_t { return kOf(self)->size < 0 ? SF_COUNT_MAX / 2 : kOf(self)->size; },
      [](sf_count_t offset, int whence, void* self) { return kOf(self)->seek(offset, whence); },
      [](void* place, sf_count_t count, void* self) {
        sf_count_t done = 0;
        while (const auto got = done < count ? kOf(self)->read(static_cast<char*>(place) + done, count - done) : 0)
          done += got;
        return done;
      },
      [](const void* place, sf_count_t count, void* self) {
        return kOf(self)->write({static_cast<const char*>(place), static_cast<size_t>(count)}), count;
      },
      [](void* self) { return kOf(self)->position; }};
  static std::mutex mutex;  // libsndfile keeps the outcome of an opening in one variable for the whole process.
  const std::scoped_lock lock(mutex);
  return Handle(sf_open_virtual(&calls, mode, &info, &bytes));
}

/// The whole number that follows `label` in `text`, or 0.
int64_t number_after(const std::string& text, const std::string& label) {
  const size_t place = text.find(label);
  return place == std::string::npos ? 0 : std::strtoll(&text[place + label.size()], nullptr, 10);
}

struct PcmDecoder : AudioDecoder {
  explicit PcmDecoder(AudioInput& file) : input(file) {}

  // Not W64, whose floats libsndfile takes for integers if the header is extensible.
  bool open() {
    const std::string start(input.peek(1024)), magic = start.substr(0, 4);
    const bool has_chunks = SampleChunks::is_wav(start) || magic == "FORM";
    if (!has_chunks && magic != ".snd" && magic != "caff" && magic != "NIST") return false;
    const Handle header = open_handle(input, SFM_READ, info);
    coding = std::ranges::find(kCodings, info.format & SF_FORMAT_SUBMASK, &Coding::subtype);
    if (!header || coding == kCodings.end() || (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_SVX) return false;
    format = {info.samplerate, info.channels, coding->type};
    format.seconds = static_cast<double>(info.frames) / info.samplerate;
    sf_seek(header.get(), 0, SEEK_SET);
    if (has_chunks) input.position = 0;
    chunks.emplace(input, info.frames * frame_bytes()).header.clear();
    if (!has_chunks) {  // libsndfile quietly corrects a size that passes the end of the file. Only its log tells.
      std::string log(4096, '\0');
      sf_command(header.get(), SFC_GET_LOG_INFO, log.data(), static_cast<int>(log.size()));
      if (std::max({number_after(start, "sample_count -i") / 1.0,
                    number_after(log, "Data Size   :") / 1.0 / frame_bytes(),
                    (number_after(log, "data :") - 4.0) / frame_bytes()}) >= info.frames + 1)
        input.damage = "cut short; read what is there";
    }
    const bool is_swapped = sf_command(header.get(), SFC_RAW_DATA_NEEDS_ENDSWAP, nullptr, 0) == SF_TRUE;
    const bool is_big = is_swapped == (std::endian::native == std::endian::little);
    info.format = SF_FORMAT_RAW | coding->subtype | (is_big ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
    return (samples = open_handle(*chunks, SFM_READ, info)) != nullptr;
  }

  int frame_bytes() const { return coding->bytes * info.channels; }
  size_t read(std::span<float> room) override {
    return sf_readf_float(samples.get(), room.data(), std::ssize(room) / info.channels) * info.channels;
  }
  int64_t skip(int64_t frames) override {
    frames = std::clamp<int64_t>((std::min(chunks->end, input.size) - input.position) / frame_bytes(), 0, frames);
    input.position += frames * frame_bytes();
    return frames;
  }

  AudioInput& input;
  SF_INFO info{};
  const Coding* coding = nullptr;
  std::optional<SampleChunks> chunks;
  Handle samples;
};

struct PcmEncoder : AudioEncoder {
  PcmEncoder(AudioOutput& file, const SF_INFO& format, const Coding& coding)
      : output(file),
        info(format),
        frame_bytes(coding.bytes * format.channels),
        handle(open_handle(file, SFM_WRITE, info)) {
    if (!handle) throw FileError(file.name, "cannot hold {} channels at {} Hz", format.channels, format.samplerate);
    types = {coding.type};
  }

  // libsndfile's own scale for integers is one step short of that of its reading, and it wraps what is too large.
  void write(size_t /*track*/, std::span<const float> samples) override {
    frames += std::ssize(samples) / info.channels;
    if (types[0] == float32 || types[0] == float64)
      return void(sf_write_float(handle.get(), samples.data(), std::ssize(samples)));
    steps.resize(samples.size());
    std::ranges::transform(samples, steps.begin(),
                           [](float x) { return static_cast<int>(std::clamp(x * 0x1p31F, -0x1p31F, 0x1p31F - 128)); });
    if (frame_bytes == info.channels) std::ranges::replace(steps, INT32_MIN, INT32_MIN + 1);  // G.711 negates it.
    sf_write_int(handle.get(), steps.data(), std::ssize(steps));
  }

  void finish() override {
    handle.reset();
    if (output.failure) return;
    OutputFile& file = *output.file;
    const int64_t bytes = frames * frame_bytes;
    const int type = info.format & SF_FORMAT_TYPEMASK;
    if (type == SF_FORMAT_AIFF && file.size() > UINT32_MAX)
      throw FileError(output.name, "AIFF ends at 4 GiB; write a .wav");
    if (type == SF_FORMAT_WAV || type == SF_FORMAT_WAVEX)
      set_wav_sizes(file, file.size() - bytes - bytes % 2, bytes, frames);
    if (!source) return;
    const int64_t start = file.size() - bytes;
    if (is_intact && frames == (end - start) / frame_bytes) {
      output.copy(*source, start + bytes, source->size);
      // These describe the old samples.
      for (const auto& [id, place] : chunks) {
        if (id == "PEAK" || id == "levl" || id == "MD5 ") file.write_at(place, "JUNK");
      }
      return;
    }
    if (!is_riff) throw FileError(output.name, "must be as long as {}", source->name.string());
    file.append(std::string(bytes % 2, '\0'));
    set_wav_sizes(file, start, bytes, frames);
  }

  AudioOutput& output;
  SF_INFO info;
  int64_t frame_bytes, frames = 0, end = 0;
  Handle handle;
  std::vector<int> steps;
  std::unique_ptr<AudioInput> source;
  std::multimap<std::string, int64_t> chunks;
  bool is_intact = false, is_riff = false;
};

}  // namespace

std::unique_ptr<AudioDecoder> open_pcm(AudioInput& input) {
  auto decoder = std::make_unique<PcmDecoder>(input);
  if (decoder->open()) return decoder;
  input.position = 0;
  return nullptr;
}

std::unique_ptr<AudioEncoder> copy_pcm(AudioOutput& output, const Container& container, const AudioFormat& format) {
  if (find_container(format.source) != &container) return nullptr;
  auto source = std::make_unique<AudioInput>(format.source);
  const bool is_riff = source->peek(4) == "RIFF";
  PcmDecoder old(*source);
  if (!old.open() || old.format.sample_type != format.sample_type) return nullptr;
  const int64_t start = source->position, end = source->position = std::min(old.chunks->end, source->size + 1);
  const bool is_intact = end <= source->size && !old.chunks->find_more() && source->damage.empty();
  if (!is_intact && !is_riff) return nullptr;
  output.copy(*source, 0, start);
  auto encoder = std::make_unique<PcmEncoder>(output, old.info, *old.coding);
  std::tie(encoder->keeps_all, encoder->is_intact, encoder->is_riff, encoder->end) =
      std::tuple(true, is_intact, is_riff, end);
  encoder->chunks = old.chunks->chunks;
  encoder->source = std::move(source);
  return encoder;
}

std::unique_ptr<AudioEncoder> create_pcm(AudioOutput& output, const Container& container, const AudioFormat& format) {
  // Many simple readers know only the plain form of WAV, so it serves wherever it can.
  const int type =
      container.sndfile_type == SF_FORMAT_WAV && format.channels > 2 ? SF_FORMAT_WAVEX : container.sndfile_type;
  const auto* coding =
      std::ranges::find(kCodings, format.sample_type == int64 ? int32 : format.sample_type, &Coding::type);
  SF_INFO info{.samplerate = format.rate, .channels = format.channels, .format = type | coding->subtype};
  while (sf_format_check(&info) != SF_TRUE && coding->type != int16) info.format = type | (++coding)->subtype;
  auto encoder = std::make_unique<PcmEncoder>(output, info, *coding);
  SNDFILE* const file = encoder->handle.get();
  sf_command(file, SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);  // It would hold the time of day.

  const std::map<std::string, int> strings{{"title", SF_STR_TITLE},       {"copyright", SF_STR_COPYRIGHT},
                                           {"artist", SF_STR_ARTIST},     {"comment", SF_STR_COMMENT},
                                           {"date", SF_STR_DATE},         {"album", SF_STR_ALBUM},
                                           {"track", SF_STR_TRACKNUMBER}, {"genre", SF_STR_GENRE}};
  for (const auto& [name, text] : format.tags) {
    if (strings.contains(lower_case(name))) sf_set_string(file, strings.at(lower_case(name)), text.c_str());
  }
  // The SF_CHANNEL_MAP_ number for each bit of a mask.
  constexpr std::array kSpeakers{2, 3, 4, 11, 9, 10, 12, 13, 8, 14, 15, 16, 17, 19, 18, 20, 22, 21};
  std::vector<int> speakers;
  for (size_t bit = 0; bit < kSpeakers.size(); ++bit)
    speakers.insert(speakers.end(), format.speaker_mask >> bit & 1, kSpeakers[bit]);
  if (format.channels > 2 && std::ssize(speakers) == format.channels)
    sf_command(file, SFC_SET_CHANNEL_MAP_INFO, speakers.data(), format.channels * static_cast<int>(sizeof(int)));
  return encoder;
}

}  // namespace quell
