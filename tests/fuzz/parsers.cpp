#include "tests/fuzz/parsers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <stdexcept>

#include "base/text.h"
#include "cli/ini_file.h"
#include "io/archives/ark.h"
#include "io/archives/htk.h"
#include "io/archives/npy.h"
#include "io/archives/pfile.h"
#include "io/audio/ogg_pages.h"
#include "io/audio/sample_chunks.h"
#include "io/lists.h"
#include "io/norm_file.h"
#include "nnet/file/checksum.h"
#include "nnet/file/model_file.h"
#include "nnet/file/safetensors.h"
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

/// A file in a folder that also has those which the seeds name.
std::filesystem::path saved(const std::string& name, std::string_view bytes) {
  static const ScratchFolder folder;
  if (!exists(folder / "x.ark")) {
    for (const char* other : {"a.wav", "b c.wav", "x.ark"}) std::ofstream(folder / other) << "utt [\n1 2\n3 4 ]\n";
  }
  std::filesystem::remove(folder / name);  // Some file systems sync a file that is emptied and written again.
  if (!bytes.empty() || name != "segments") std::ofstream(folder / name, std::ios::binary) << bytes;
  return folder / name;
}

void try_wav(std::string_view input) {
  AudioInput file(saved("input", input));
  if (!SampleChunks::is_wav(input) && !input.starts_with("FORM")) throw Error("neither WAV nor AIFF");
  SampleChunks chunks(file);
  chunks.header.clear();
  std::array<char, 100> block{};
  size_t total = 0;
  while (const int64_t count = chunks.read(block.data(), block.size())) {
    require((total += count) < input.size(), "no more bytes come out than went in");
    require(input.substr(file.position - count, count) == std::string_view(block.data(), count), "they are the file's");
  }
  if (!file.fault.empty()) throw Error("{}", file.fault);
}

void try_ogg(std::string_view input) {
  AudioInput file(saved("input", input));
  if (!is_ogg(file)) throw Error("not Ogg");
  int64_t start = 0;
  for (const int64_t end : find_ogg_ends(file)) {
    require(start < end && end <= std::ssize(input), "each part has some of the file");
    file.narrow(start, end - start);
    require(is_ogg(file), "each part starts with a page");
    if (is_cut_ogg(file)) throw Error("cut short");
    start = end;
  }
  require(start == std::ssize(input), "the parts make up the file");
}

void try_list(std::string_view input) {
  const std::filesystem::path list = saved("wav.scp", take_part(input));
  saved("segments", input);
  for (const auto& [path, name, part] : read_list(list))
    require(is_regular_file(path) && part.offset >= 0 && part.start >= 0 && part.end > part.start,
            "a line names a part of a file");
}

void try_scp(std::string_view input) { checked_utterances(*open_features(saved("x.scp", input)), 5); }

void try_ini(std::string_view input) {
  for (const IniEntry& entry : read_ini_file(saved("x.ini", input)))
    require(entry.line > 0 && input.find(entry.value) != std::string_view::npos, "a value is a part of the file");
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
      {"wav", wav_seeds, try_wav},
      {"ogg", ogg_seeds, try_ogg},
      {"list", list_seeds, try_list},
      {"scp", scp_seeds, try_scp},
      {"ini", ini_seeds, try_ini},
  });
  return kParsers;
}

}  // namespace quell
