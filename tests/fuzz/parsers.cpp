#include "tests/fuzz/parsers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <stdexcept>

#include "base/text.h"
#include "enhance/checksum.h"
#include "enhance/model_file.h"
#include "enhance/safetensors.h"
#include "features/io/archives/ark.h"
#include "features/io/archives/htk.h"
#include "features/io/archives/npy.h"
#include "features/io/archives/pfile.h"
#include "features/io/audio/wav_decoder.h"
#include "features/io/norm_file.h"
#include "tests/fuzz/seeds.h"
#include "tests/support/feature_bytes.h"
#include "tests/support/scratch_folder.h"
#include "trainer/bptrain/wts_file.h"
#include "trainer/run/checkpoint.h"

namespace quell {
namespace {

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(fmt::format("broken promise: {}", promise));
}

/// For a step that has no reason left to refuse.
template <class Step>
auto without_refusal(const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw std::logic_error(fmt::format("refused what was accepted before: {}", error.what()));
  }
}

void require_finite(std::span<const float> values) {
  require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }), "values are finite");
}

/// Takes the bytes before the first zero off the front of `input`, and that zero.
std::string take_part(std::string_view& input) {
  std::string part(input.substr(0, input.find('\0')));
  input.remove_prefix(std::min(input.size(), part.size() + 1));
  return part;
}

/// Makes a file with the right sizes and checksum of one that was taken apart, as seeds.h has it.
std::string put_together(std::string_view input, const std::string& description_key) {
  if (!input.starts_with('{')) return std::string(input);
  const std::string description = take_part(input);
  if (std::ranges::any_of(description, [](uint8_t byte) { return byte > 127; }))
    throw Error("a header could not hold this description");
  const std::string header = take_part(input);
  auto [tensors, metadata] = decode_safetensors(stored<uint64_t>({header.size()}) + header + std::string(input));
  metadata[description_key] = description;
  metadata["checksum"] = Checksum().add(description).add(tensors).text();
  return encode_safetensors(tensors, metadata);
}

void try_model(std::string_view input) {
  const Model model = decode_model(put_together(input, "config")).model;
  const Model again = without_refusal([&] { return decode_model(encode_model(model)).model; });
  require(again.weights == model.weights && again.config.delay() == model.config.delay(), "a model can be saved again");
}

void try_checkpoint(std::string_view input) {
  const std::string saved = encode_checkpoint(decode_checkpoint(put_together(input, "run")));
  require(without_refusal([&] { return encode_checkpoint(decode_checkpoint(saved)); }) == saved,
          "a checkpoint can be saved again");
}

std::vector<Utterance> checked_utterances(FeatureReader& reader, size_t file_bytes) {
  std::vector<Utterance> utterances = drain(reader);
  for (const Utterance& utterance : utterances) {
    require(utterance.frames.values().size() < file_bytes, "no more values come out than bytes went in");
    require(std::ssize(utterance.labels) == utterance.frames.rows() * utterance.label_columns, "labels fit the frames");
    require_finite(utterance.frames.values());
  }
  return utterances;
}

template <std::unique_ptr<FeatureReader> (*Open)(ByteReader)>
void try_features(std::string_view input) {
  checked_utterances(*Open(ByteReader("input", std::string(input))), input.size());
}

void try_pfile(std::string_view input) {
  std::string bytes = take_part(input);
  bytes.resize(kPfileHeaderBytes);
  bytes += input;
  const auto reader = open_pfile(ByteReader("input", bytes));
  // The index opens its file anew for each reader.
  static const ScratchFolder folder;
  std::ofstream(folder / "input", std::ios::binary) << bytes;
  const PfileIndex index = index_pfile(folder / "input");
  const auto later = checked_utterances(*index.open_at(index.sentences() / 2), bytes.size());
  const auto all = checked_utterances(*reader, bytes.size());
  require(std::ssize(all) == index.sentences() && std::equal(later.rbegin(), later.rend(), all.rbegin()),
          "the index leads to the same sentences");
}

void try_wts(std::string_view input) {
  const DenseWeights network = parse_wts(ByteReader("input", std::string(input)));
  for (const auto& [name, array] : network.weights.arrays()) require_finite(array.values);
  require(
      without_refusal([&] { return parse_wts(ByteReader("again", encode_wts(network))); }).weights == network.weights,
      "weights can be saved again");
}

void try_norm(std::string_view input) {
  const std::vector<std::string_view> lines = split(input, '\n');
  const auto [mean, scale] = parse_norm_file("input", {lines.begin(), lines.end()});
  require(!mean.empty() && mean.size() == scale.size(), "each column has a mean and a scale");
  require_finite(mean);
  require_finite(scale);
}

void try_piped_wav(std::string_view input) {
  AudioInput pipe("input", std::string(input));
  if (!is_at_wav_header(pipe)) throw Error("not WAV");
  const WavHeader header = read_wav_header(pipe);
  if (!header.has_plain_samples) throw Error("compressed");
  Reporter unheard;
  WavDecoder decoder(std::move(pipe), header, unheard);
  std::vector<float> block(kMaxAudioChannels);
  size_t total = 0;
  while (const size_t count = decoder.read(block)) {
    require(count % header.format.channels == 0, "frames are whole");
    require((total += count) < input.size(), "no more samples come out than bytes went in");
  }
  AudioInput copy("copy", wav_header(decoder.format(), std::nullopt));
  const AudioFormat again = without_refusal([&] { return read_wav_header(copy).format; });
  require(again.rate == header.format.rate && again.channels == header.format.channels &&
              again.sample_type == header.format.sample_type,
          "the format can be written again");
}

}  // namespace

std::span<const Parser> parsers() {
  static constexpr auto kParsers = std::to_array<Parser>({
      {"model", model_seeds, try_model},
      {"checkpoint", checkpoint_seeds, try_checkpoint},
      {"pfile", pfile_seeds, try_pfile},
      {"ark", ark_seeds, try_features<open_ark>},
      {"htk", htk_seeds, try_features<open_htk>},
      {"npy", npy_seeds, try_features<open_npy>},
      {"wts", wts_seeds, try_wts},
      {"norm", norm_seeds, try_norm},
      {"wav", wav_seeds, try_piped_wav},
  });
  return kParsers;
}

}  // namespace quell
