
#include "base/read_file.h"
#include "base/text.h"
#include "features/log_spectra.h"
#include "io/audio_writer.h"
#include "io/feature_file.h"
#include "io/output_file.h"
#include "nnet/file/model_file.h"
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

  /// Runs a script in the folder of inputs, in which `enhance` is the command with the model and $out the other folder.
  RunResult shell(const std::string& script) {
    const std::string start =
        R"(cd "$1"; out=$2; call=("$0" enhance --quiet --model "$3"); enhance() { "${call[@]}" "$@"; }; )";
    return run_process({"bash", "-c", start + script, quell_path(), inputs.path(), outputs.path(), model});
  }

  std::vector<float> output(const std::string& name) { return read_mono(outputs / name, silent).samples; }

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

TEST_F(EnhanceCommand, LongSpectraAreWrittenInPiecesAndInOrder) {
  std::vector<Matrix> expected;
  for (const int length : {300000, 70000, 0, 150000, 100}) {
    const std::vector<float> input = add_input(fmt::format("{}.wav", expected.size()), length);
    expected.push_back(log_power_spectra(halved(input), Framing::standard(8000)));
  }
  for (const std::string name : {"all.pfile", "all.ark", "0.npy", "0.htk"}) {
    const std::string in = name.starts_with("all") ? "" : "0.wav";
    ASSERT_EQ(enhance(in, in, {"--spectra", outputs / name, "--threads", "4", "--overwrite"}).status, 0);
    const auto reader = open_features(outputs / name);
    for (const Matrix& frames : std::span(expected).first(in.empty() ? expected.size() : 1)) {
      EXPECT_LT(max_difference(reader->next().value().frames.values(), frames.values()), 1e-3) << name;
    }
    EXPECT_FALSE(reader->next());
  }
  EXPECT_THAT(outputs.files(), testing::Not(testing::Contains(HasSubstr(".part"))));
}

TEST_F(EnhanceCommand, ALimitOfZeroChangesNoBitAtAnyRate) {
  for (const int rate : {8000, 44100}) {
    AudioWriter writer(inputs / "in.wav", {rate, 2, SampleType::float32}, silent);
    writer.write(white_noise(60002, 0.2, 1));
    writer.commit();
    ASSERT_EQ(enhance("in.wav", "out.wav", {"--limit", "0", "--overwrite"}).status, 0);
    EXPECT_TRUE(read_file(outputs / "out.wav") == read_file(inputs / "in.wav")) << rate;
  }
}

TEST_F(EnhanceCommand, ALimitKeepsItsShareOfEveryFrequencyAndShowsInTheSpectra) {
  Model silencing = halving_model();
  silencing.weights.set_vector("layers.1.bias", std::vector<float>(129, -30));
  write_file(model, encode_model(silencing));
  for (const int rate : {44100, 8000}) {
    write_mono(inputs / "in.wav", {rate, white_noise(30000, 0.2, 1)}, silent);
    ASSERT_EQ(
        enhance("in.wav", "out.wav", {"--limit", "12.0412", "--spectra", outputs / "s.npy", "--overwrite"}).status, 0);
    const std::vector<float> quarter = halved(halved(read_mono(inputs / "in.wav", silent).samples));
    EXPECT_LT(max_difference(output("out.wav"), quarter), 1e-4) << rate;
    if (rate != 8000) continue;
    const Matrix spectra = open_features(outputs / "s.npy")->next().value().frames;
    EXPECT_LT(max_difference(spectra.values(), log_power_spectra(quarter, Framing::standard(rate)).values()), 1e-2);
  }
}

TEST_F(EnhanceCommand, TheOutputAndTheResidualAddUpToTheInput) {
  write_file(model, encode_model(random_dense_model()));
  const std::vector<float> input = add_input("a/b.wav", 50000, 22050);
  ASSERT_EQ(enhance("", "kept").status, 0);
  ASSERT_EQ(enhance("", "kept", {"--residual", outputs / "removed"}).status, 0);
  EXPECT_LT(max_difference(sum_of(output("kept/a/b.wav"), output("removed/a/b.wav")), input), 1e-4);
  EXPECT_GT(max_difference(output("kept/a/b.wav"), input), 1e-2);
  EXPECT_EQ(enhance("a/b.wav", "c.wav", {"--residual", outputs / "./c.wav"}).status, 2);
  EXPECT_EQ(enhance("a/b.wav", "c.wav", {"--residual", inputs / "a/b.wav", "--overwrite"}).status, 2);
}

TEST_F(EnhanceCommand, PipesGiveWhatFilesGive) {
  add_input("in.wav", 30000, 16000);
  const RunResult result = shell(R"(set -e -o pipefail
    enhance in.wav "$out/file.wav"
    cat in.wav | enhance - - | cat > "$out/piped.wav"
    enhance in.wav in.flac --limit 0; cat in.flac | enhance - - | cmp - "$out/piped.wav"
    tail -c +45 in.wav | enhance - - --raw s16le --rate 16000 --channels 1 | cmp - <(tail -c +45 "$out/file.wav")
    enhance in.wav - --raw f32le --limit 0 | enhance - "$out/float.wav" --raw f32le --rate 16000 --channels 1)");
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(output("piped.wav"), output("file.wav"));
  EXPECT_LT(max_difference(output("float.wav"), output("file.wav")), 1e-4);
  for (const char* call : {"- - --raw s16le", "in.wav - --rate 8000", ". -", "- \"$out\""}) {
    EXPECT_EQ(shell(fmt::format("enhance {}", call)).status, 2) << call;
  }
}

TEST_F(EnhanceCommand, EachHopOfAPipeComesOutBeforeTheNextGoesIn) {
  write_file(model, encode_model(random_band_model()));
  // A hop has 3,072 bytes, and the first gets no answer.
  const RunResult result = shell(R"(set -e; mkfifo there back
    enhance there back --raw f32le --rate 48000 --channels 1 &
    exec 3> there 4< back; head -c 3072 /dev/zero >&3
    for _ in 1 2 3 4 5; do head -c 3072 /dev/zero >&3; timeout 20 dd bs=8192 count=1 status=none <&4 | wc -c; done
    exec 3>&-; cat <&4 > /dev/null; wait $!)");
  EXPECT_EQ(result.out, "3072\n3072\n3072\n3072\n3072\n") << result;
}

TEST_F(EnhanceCommand, TheInputIsReplacedOnlyWithOverwrite) {
  const std::vector<float> input = add_input("in.wav", 90000);
  for (const std::string paths : {"in.wav ./in.wav", "in.wav .", ". ."}) {
    add_input("in.wav", 90000);
    EXPECT_EQ(shell("enhance " + paths).status, 1) << paths;
    EXPECT_EQ(shell("enhance --overwrite " + paths).status, 0) << paths;
    EXPECT_LT(max_difference(read_mono(inputs / "in.wav", silent).samples, halved(input)), 1e-4) << paths;
  }
}

TEST_F(EnhanceCommand, OutputsInsideTheInputFolderAreNotInputs) {
  add_input("a.wav");
  ASSERT_EQ(shell("enhance . clean && enhance . clean/ && enhance . ./clean --overwrite").status, 0);
  EXPECT_THAT(inputs.files(), ElementsAre("a.wav", "clean/.quell-outputs", "clean/a.wav"));
  add_input("clean/clean/a.wav");
  EXPECT_THAT(shell("enhance clean . --overwrite").err, HasSubstr("among the inputs"));
}

TEST_F(EnhanceCommand, ASignalLeavesTheEarlierOutputWhole) {
  add_input("in.wav", 200000);
  write_file(outputs / "out.wav", "precious");
  for (const auto& [name, number] : {std::pair{"INT", 2}, {"TERM", 15}, {"HUP", 1}, {"KILL", 9}}) {
    EXPECT_THAT(outputs.files(), ElementsAre("out.wav")) << "before " << name;
    // The residual's pipe holds less than the file, so the command waits there with its outputs begun.
    const RunResult result = shell(fmt::format(R"(rm -f pipe; mkfifo pipe
      env --default-signal "${{call[@]}}" in.wav "$out/out.wav" --overwrite --residual pipe --spectra "$out/s.ark" &
      exec 3< pipe; head -c 1000 <&3 > /dev/null; kill -{} $!; wait $!)",
                                               name));
    EXPECT_EQ(result.status, 128 + number) << result;
    EXPECT_EQ(read_file(outputs / "out.wav"), "precious");
  }
}

TEST_F(EnhanceCommand, ASignalEndsALiveRecordingWithAllThatHadArrived) {
  const std::vector<float> input = add_input("in.wav", 200000);
  for (const auto& [name, number, out] : {std::tuple{"INT", 2, "a.wav"}, {"TERM", 15, "a.flac"}, {"HUP", 1, "a.mka"}}) {
    // The pipe holds less than the file, so the output is begun when tail returns. It stays open.
    const RunResult result = shell(fmt::format(R"(rm -f pipe; mkfifo pipe
      env --default-signal "${{call[@]}}" pipe "$out/{}" --raw s16le --rate 8000 --channels 1 &
      exec 3> pipe; tail -c +45 in.wav >&3; kill -{} $!; wait $!)",
                                               out, name));
    EXPECT_EQ(result.status, 128 + number) << result;
    EXPECT_LT(max_difference(output(out), halved(input)), 1e-4) << out;
  }
}

TEST_F(EnhanceCommand, AFileAtFullScaleIsNotClipped) {
  // Without its harmonics, which the model's rate cannot hold, a square wave is higher.
  Model passing = halving_model();
  passing.weights.set_vector("layers.1.bias", std::vector<float>(129, 30));
  write_file(model, encode_model(passing));
  std::vector<float> square(20000);
  for (size_t i = 0; i < square.size(); ++i) square[i] = i % 24 < 12 ? 1 : -1;
  write_mono(inputs / "in.wav", {48000, square}, silent);
  EXPECT_EQ(enhance("in.wav", "out.wav").err, "");
  ASSERT_EQ(
      shell(
          R"(enhance in.wav - --raw f32le | enhance - "$out/float.wav" --limit 0 --raw f32le --rate 48000 --channels 1)")
          .status,
      0);
  const std::vector<float> limited = output("out.wav"), free = output("float.wav");
  const float peak = std::ranges::max(std::span(free).subspan(10000, 48));
  ASSERT_GT(peak, 1.2);
  for (int i = 10000; i < 12000; ++i) ASSERT_NEAR(limited[i], free[i] * 0.99 / peak, 0.01) << i;
}

TEST_F(EnhanceCommand, AFullDiskOrAClosedPipeLeavesTheInputAndTheEarlierOutputWhole) {
  add_input("in.wav", 200000);
  const std::string input = read_file(inputs / "in.wav");
  write_file(outputs / "out.flac", "precious");
  for (const char* script :
       {"ulimit -f 1; enhance in.wav in.wav --overwrite", "ulimit -f 390; enhance in.wav in.wav --overwrite",
        R"(ulimit -f 20; enhance in.wav "$out/out.flac" --overwrite)", "enhance in.wav /dev/full",
        R"(set -o pipefail; enhance in.wav - --residual "$out/r.wav" | true)"}) {
    const RunResult result = shell(script);
    EXPECT_EQ(result.status, 1) << script << result;
    EXPECT_THAT(result.err, HasSubstr("cannot be written"));
  }
  EXPECT_THAT(inputs.files(), ElementsAre("in.wav"));
  EXPECT_THAT(outputs.files(), ElementsAre("out.flac"));
  EXPECT_TRUE(read_file(inputs / "in.wav") == input);
  EXPECT_EQ(read_file(outputs / "out.flac"), "precious");
}

TEST_F(EnhanceCommand, AStrangeNameIsOnlyAName) {
  std::vector<std::string> names{"$(touch x).wav", "--limit.wav", "a \"b\" 'c'.wav", "take:1.wav"};
  names.insert(names.begin() + 2, "-i $(touch y) pipe:'1.m4a");
  for (const std::string& name : names) add_input(name);
  const RunResult result = shell(R"(for name in *; do enhance -- "$name" "$out/$name" || exit; done)");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(inputs.files(), names);
  EXPECT_EQ(outputs.files(), names);
}

TEST_F(EnhanceCommand, AFolderKeepsItsNamesGoesOnAfterABadFileAndContinuesOnARerun) {
  add_input("a.wav");
  add_input("deep/er/b.flac");
  write_file(inputs / "bad.wav", "not audio");
  write_file(inputs / "notes.txt", "no audio either");
  const RunResult first = enhance("", "");
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(first.err, HasSubstr("bad.wav"));
  EXPECT_THAT(outputs.files(), ElementsAre(".quell-outputs", "a.wav", "deep/er/.quell-outputs", "deep/er/b.flac"));

  add_input("bad.wav");
  write_file(outputs / "a.wav", "an earlier output");
  EXPECT_EQ(enhance("", "").status, 0);
  EXPECT_THAT(outputs.files(),
              ElementsAre(".quell-outputs", "a.wav", "bad.wav", "deep/er/.quell-outputs", "deep/er/b.flac"));
  EXPECT_EQ(read_file(outputs / "a.wav"), "an earlier output");
}

TEST_F(EnhanceCommand, ABatchGivesWhatSingleFilesGiveDespiteABadOne) {
  write_file(model, encode_model(random_band_model()));
  for (int i = 0; i < 14; ++i) add_input(fmt::format("{}.wav", i), i * i * 300, i % 3 == 0 ? 22050 : 16000);
  write_file(inputs / "5-bad.wav", "not audio");
  EXPECT_EQ(enhance("", "single", {"--batch", "1"}).status, 1);
  EXPECT_EQ(enhance("", "batched", {"--batch", "3", "--threads", "2"}).status, 1);
  for (int i = 0; i < 14; ++i) {
    EXPECT_EQ(output(fmt::format("batched/{}.wav", i)), output(fmt::format("single/{}.wav", i))) << i;
  }
}

TEST_F(EnhanceCommand, BenchTimesAModelOrAConfiguration) {
  const auto bench = [](const std::string& option) { return run_quell({"bench", "enhance", "--seconds=0.5", option}); };
  EXPECT_THAT(bench("--model=" + model.string()).out, HasSubstr(R"("rate":8000,"delay_ms":96.0,"times_real_time":)"));
  EXPECT_THAT(bench("--network=band").out, HasSubstr(R"("rate":48000,"delay_ms":32.0,"times_real_time":)"));
  write_file(models / "a.ini", "network = dense\nhidden = 8\ntarget = spectrum\nequalise = alpha\n");
  EXPECT_THAT(bench("--config=" + (models / "a.ini").string()).out, HasSubstr("slowest_hop_us"));
}

TEST_F(EnhanceCommand, MemoryDoesNotGrowWithTheLength) {
  write_file(model, encode_model(random_band_model({.width = 16, .depth = 1})));
  add_input("in.wav", 480000);
  // The high-water mark is read while the command still waits for the end of its input.
  const RunResult result = shell(R"sh(mkfifo pipe
    "${call[@]}" pipe "$out/a.wav" --raw s16le --rate 8000 --channels 1 --residual "$out/r.wav" --spectra "$out/s.npy" --threads 2 &
    exec 3> pipe
    for minutes in 1 14; do
      for _ in $(seq $minutes); do cat in.wav >&3; done
      awk '/VmHWM/ { print $2 }' /proc/$!/status
    done
    exec 3>&-; wait $!)sh");
  ASSERT_EQ(result.status, 0) << result;
  const std::vector<std::string_view> peaks = split(result.out, '\n');
  EXPECT_LT(to_number<double>(peaks.at(1)).value(), 1.1 * to_number<double>(peaks.at(0)).value());
}

TEST_F(EnhanceCommand, AnExistingOutputNeedsOverwrite) {
  add_input("in.wav");
  write_file(outputs / "out.wav", "precious");
  const RunResult result = enhance("in.wav", "out.wav");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("--overwrite"));
  EXPECT_EQ(read_file(outputs / "out.wav"), "precious");
}

TEST_F(EnhanceCommand, TheIndexBesideAnArkNeedsOverwriteToo) {
  add_input("in.wav");
  write_file(outputs / "wav.scp", "precious");
  const RunResult result = enhance("in.wav", "out.wav", {"--spectra", outputs / "wav.ark"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("wav.scp: exists already"));
  EXPECT_THAT(outputs.files(), ElementsAre("wav.scp"));
  EXPECT_EQ(read_file(outputs / "wav.scp"), "precious");
}

TEST_F(EnhanceCommand, AFolderDoesNotGoToTheNameOfARecording) {
  add_input("in.wav");
  for (const RunResult& result : {enhance("", "out.wav"), enhance("", "out", {"--residual", outputs / "rest.FLAC"})}) {
    EXPECT_EQ(result.status, 2) << result;
    EXPECT_THAT(result.err, HasSubstr("must be one too"));
    EXPECT_THAT(outputs.files(), ElementsAre());
  }
  EXPECT_EQ(enhance("", "out.wav/").status, 0);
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
