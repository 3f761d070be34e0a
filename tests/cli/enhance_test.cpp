#include "base/read_file.h"
#include "enhance/model_file.h"
#include "features/io/audio_writer.h"
#include "features/io/feature_file.h"
#include "features/io/output_file.h"
#include "features/log_spectra.h"
#include "tests/support/errors.h"
#include "tests/support/random_model.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "tests/support/synthetic_pairs.h"

namespace quell {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A model whose mask is one half everywhere, so that its output is known.
Model halving_model() {
  Model model = random_dense_model();
  model.weights.set_matrix("layers.1.weight", Matrix(129, 24));
  return model;
}

std::vector<float> halved(std::vector<float> samples) {
  for (float& sample : samples) sample /= 2;
  return samples;
}

class EnhanceCommand : public testing::Test {
 protected:
  EnhanceCommand() { write_file(model, encode_model(halving_model())); }

  RunResult enhance(const std::string& in, const std::string& out, std::vector<std::string> more = {}) {
    more.insert(more.begin(), {"enhance", inputs / in, outputs / out, "--model", model, "--quiet"});
    return run_quell(more);
  }

  std::vector<float> add_input(const std::string& name, int length = 9000, int rate = 8000) {
    std::vector<float> speech = synthetic_speech(length, rate, length);
    // An abrupt end would reach above the model's band.
    for (int i = 0; i < std::min(length, 500); ++i) speech[length - 1 - i] *= static_cast<float>(i) / 500;
    write_mono(inputs / name, {rate, speech}, silent);
    return read_mono(inputs / name, silent).samples;
  }

  ScratchFolder inputs, outputs, models;
  std::filesystem::path model = models / "model.safetensors";
  Reporter silent;
};

TEST_F(EnhanceCommand, KeepsLengthTimingAndRate) {
  for (const auto& [length, rate] :
       {std::pair{0, 8000}, {1, 8000}, {1, 48000}, {255, 44100}, {51761, 8000}, {251761, 44100}}) {
    const std::vector<float> input = add_input("in.wav", length, rate);
    const RunResult result = enhance("in.wav", "out.wav", {"--overwrite"});
    ASSERT_EQ(result.status, 0) << result;
    const MonoAudio output = read_mono(outputs / "out.wav", silent);
    EXPECT_EQ(output.rate, rate);
    EXPECT_LT(max_difference(output.samples, halved(input)), rate == 8000 ? 1e-4 : 5e-3) << length << " at " << rate;
  }
}

TEST_F(EnhanceCommand, WritesTheEnhancedSpectra) {
  const std::vector<float> first = add_input("a.wav");
  const std::vector<float> second = add_input("b/c.flac", 4000);
  ASSERT_EQ(enhance("a.wav", "one.wav", {"--spectra", outputs / "one.npy"}).status, 0);
  ASSERT_EQ(enhance("", "all", {"--spectra", outputs / "all.pfile"}).status, 0);

  const auto expect_next = [](FeatureReader& reader, const std::vector<float>& input) {
    const Matrix expected = log_power_spectra(halved(input), Framing::standard(8000));
    EXPECT_LT(max_difference(reader.next().value().frames.values(), expected.values()), 1e-3);
  };
  expect_next(*open_features(outputs / "one.npy"), first);
  const auto archive = open_features(outputs / "all.pfile");
  expect_next(*archive, first);
  expect_next(*archive, second);
  EXPECT_EQ(enhance("", "more", {"--spectra", outputs / "all.npy"}).status, 2);
}

TEST_F(EnhanceCommand, AFolderKeepsItsNamesGoesOnAfterABadFileAndContinuesOnARerun) {
  add_input("a.wav");
  add_input("deep/er/b.flac");
  write_file(inputs / "bad.wav", "not audio");
  write_file(inputs / "notes.txt", "no audio either");
  const RunResult first = enhance("", "");
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(first.err, HasSubstr("bad.wav"));
  EXPECT_THAT(outputs.files(), ElementsAre("a.wav", "deep/er/b.flac"));

  add_input("bad.wav");
  write_file(outputs / "a.wav", "an earlier output");
  EXPECT_EQ(enhance("", "").status, 0);
  EXPECT_THAT(outputs.files(), ElementsAre("a.wav", "bad.wav", "deep/er/b.flac"));
  EXPECT_EQ(read_file(outputs / "a.wav"), "an earlier output");
}

TEST_F(EnhanceCommand, AnExistingOutputNeedsOverwrite) {
  add_input("in.wav");
  write_file(outputs / "out.wav", "precious");
  const RunResult result = enhance("in.wav", "out.wav");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("--overwrite"));
  EXPECT_EQ(read_file(outputs / "out.wav"), "precious");
}

TEST_F(EnhanceCommand, EachFailureGivesOneMessageAndLeavesNothing) {
  const auto expect_refusal = [&](const RunResult& result, const std::string& part) {
    EXPECT_EQ(result.status, 1) << result;
    EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result;
    EXPECT_THAT(result.err, HasSubstr(part));
    EXPECT_THAT(outputs.files(), ElementsAre());
  };
  add_input("in.wav");
  expect_refusal(enhance("missing.wav", "out.wav", {"--spectra", outputs / "out.npy"}), "missing.wav");
  expect_refusal(enhance("in.wav", "out.wav", {"--device", "cuda:4096"}), "no GPU");
  std::string bytes = read_file(model);
  bytes.back() ^= 1;
  write_file(model, bytes);
  expect_refusal(enhance("in.wav", "out.wav"), "model.safetensors: not a usable model: it is damaged");
  std::filesystem::remove(model);
  expect_refusal(enhance("in.wav", "out.wav"), "model.safetensors: cannot be read: No such file");
}

}  // namespace
}  // namespace quell
