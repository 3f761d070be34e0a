#include "tests/fuzz/seeds.h"

#include "base/read_file.h"
#include "io/norm_file.h"
#include "nnet/dense/dense_coding.h"
#include "nnet/file/model_file.h"
#include "nnet/file/safetensors.h"
#include "nnet/graph/graph.h"
#include "tests/support/feature_bytes.h"
#include "tests/support/random_model.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "tests/support/wav_bytes.h"
#include "trainer/bptrain/wts_file.h"
#include "trainer/run/checkpoint.h"

namespace quell {
namespace {

std::string taken_apart(const std::string& file, const std::string& description_key) {
  auto [tensors, metadata] = decode_safetensors(file);
  const std::string description = std::exchange(metadata[description_key], "");
  std::string rest = encode_safetensors(tensors, metadata);
  rest.insert(sizeof(uint64_t) + load<uint64_t>(rest, std::endian::little), 1, '\0');
  return description + '\0' + rest.substr(sizeof(uint64_t));
}

/// With frames of four samples, so that little of its file is values.
Model tiny_model(const DenseConfig& dense) {
  Model model{.config = {.frame = 4, .dense = dense}};
  model.config.resolve();
  const int bins = model.config.framing().bins();
  model.weights = model.config.graph().first_weights(1);
  const Normaliser neutral{std::vector<float>(bins, 0), std::vector<float>(bins, 1)};
  DenseCoding{dense.target, neutral, neutral}.store(model.weights);
  VarianceRatios{neutral.scale, 1}.store(model.weights);
  return model;
}

std::string written(const std::string& name, const std::vector<Utterance>& utterances) {
  const ScratchFolder folder;
  const auto writer = create_features(folder / name, {});
  for (const Utterance& utterance : utterances) writer->write(utterance);
  writer->commit();
  return read_file(folder / name);
}

Utterance utterance(int number) { return {std::to_string(number), random_matrix(2 + number, 3, number)}; }

}  // namespace

std::vector<std::string> model_seeds() {
  const std::string plain = encode_model(tiny_model({.hidden = {2}, .context = 1}));
  const std::string spectrum = encode_model(tiny_model({.hidden = {1, 2},
                                                        .context = 2,
                                                        .target = DenseTarget::spectrum,
                                                        .equalise = Equalisation::alpha,
                                                        .extras = {.binary_mask_weight = 1},
                                                        .post_process = true}));
  const std::string band = encode_model(random_band_model({.width = 8, .depth = 1}));
  return {plain, taken_apart(plain, "config"), taken_apart(spectrum, "config"), taken_apart(band, "config")};
}

std::vector<std::string> checkpoint_seeds() {
  Checkpoint checkpoint{.identity = {{"seed", "1"}}, .steps_per_epoch = 2, .total_steps = 4};
  checkpoint.state.steps_done = 3;
  checkpoint.state.weights.set_matrix("weight", random_matrix(2, 3, 1));
  checkpoint.state.optimiser = checkpoint.best_weights = checkpoint.state.weights;
  checkpoint.record.best_loss = 0.5;
  const std::string file = encode_checkpoint(checkpoint);
  return {file, taken_apart(file, "run")};
}

std::vector<std::string> pfile_seeds() {
  const auto unpadded = [](const std::string& file) {
    return file.substr(0, file.find('\0') + 1) + file.substr(kPfileHeaderBytes);
  };
  const std::string plain = unpadded(written("x.pfile", {utterance(0), utterance(1)}));
  const std::string without_table = plain.substr(0, plain.size() - 3 * sizeof(int32_t));
  return {plain, without_table, unpadded(written("x.pfile", {{"0", Matrix(0, 1), 1}, {"1", Matrix(2, 1), 1, {4, 5}}}))};
}

std::vector<std::string> ark_seeds() { return {written("x.ark", {utterance(0), utterance(1)}), mixed_ark()}; }

std::vector<std::string> htk_seeds() {
  constexpr int16_t kCompressedWithChecksum = 012006;
  return {written("x.htk", {utterance(0)}), written("x.lsp", {utterance(1)}),
          stored<int32_t>({5, 100000}) + stored<int16_t>({4, kCompressedWithChecksum}) + stored<float>({2, 4, 10, 0}) +
              stored<int16_t>({-4, 6, 0})};
}

std::vector<std::string> npy_seeds() {
  return {written("x.npy", {utterance(0)}), npy("{'descr': '>f8', 'fortran_order': True, 'shape': (2L, 2L), }",
                                                stored<double>({1, 2, 3, 4}, std::endian::big))};
}

std::vector<std::string> wts_seeds() {
  DenseWeights network;
  network.add_layer(random_matrix(3, 2, 1), random_matrix(1, 2, 2));
  network.add_layer(random_matrix(2, 1, 3), random_matrix(1, 1, 4));
  const std::string one_double = stored<int32_t>({0, 1, 1, 0, 1}) + '\0' + stored<double>({0.5});
  return {encode_wts(network), one_double + one_double};
}

std::vector<std::string> norm_seeds() {
  const ScratchFolder folder;
  write_norm_file(folder / "x.norm", {white_noise(3, 10, 1), white_noise(3, 1e-6, 2)});
  return {read_file(folder / "x.norm")};
}

std::vector<std::string> wav_seeds() {
  using enum SampleType;
  const std::string samples(48, '\x81');
  const std::string tagged = wav_header({.channels = 3}, 48).insert(12, riff_chunk("bext", "b")) + samples;
  const std::string wide =
      "RF64" +
      wav_header({}, std::nullopt).substr(4).insert(8, riff_chunk("ds64", stored<int64_t>({120, 48, 24}) + "none"));
  std::vector<std::string> seeds = {tagged + riff_chunk("iXML", "<take/>") + tagged, wide + samples,
                                    wav_header({}, 2) + samples};
  for (const SampleType type : {int8, int24, int32, int64, float32, float64, mu_law, a_law})
    seeds.push_back(wav_header({.sample_type = type}, std::nullopt) + samples);
  return seeds;
}

std::vector<std::string> ogg_seeds() {
  const auto page = [](char flags) { return std::string("OggS\0", 5) + flags + std::string(20, '\0') + "\2\1\2abc"; };
  const std::string file = page(2) + page(4);
  return {file, file + page(2) + file};
}

std::vector<std::string> list_seeds() {
  using namespace std::string_literals;
  return {"a.wav\r\n\"b c.wav\"\n# note\n", "one a.wav\ntwo 'b c.wav'\nthree x.ark:4\n",
          "one a.wav\n\0u1 one 0 0.5\nu2 one 0.25 -1\n"s};
}

std::vector<std::string> scp_seeds() { return {"utt x.ark:4\nu2 \"x.ark:4\"[0:1,1:1]\n"}; }

std::vector<std::string> ini_seeds() { return {"[Data]\nspeech = \"a ; b\" # c\nSteps: 5\r\n; d\nsnr=-5,0\n"}; }

}  // namespace quell
