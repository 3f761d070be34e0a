#include "io/feature_file.h"

#include <cmath>
#include <cstring>

#include "base/random.h"
#include "base/read_file.h"
#include "features/log_spectra.h"
#include "io/audio_writer.h"
#include "io/norm_file.h"
#include "io/output_file.h"
#include "tests/support/errors.h"
#include "tests/support/feature_bytes.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string replaced(std::string text, std::string_view old, std::string_view fresh) {
  return text.replace(text.find(old), old.size(), fresh);
}

testing::Matcher<Utterance> holds(const std::string& key, int cols, const std::vector<float>& values) {
  Matrix frames(cols == 0 ? 0 : std::ssize(values) / cols, cols);
  std::ranges::copy(values, frames.values().begin());
  return testing::AllOf(testing::Field(&Utterance::key, key), testing::Field(&Utterance::frames, frames));
}

class FeatureFile : public testing::Test {
 protected:
  std::string path(const std::string& name) const { return folder / name; }
  /// Also checks that the file's index leads to the same utterances, last first.
  std::vector<Utterance> read(const std::string& name) const {
    std::vector<Utterance> utterances = drain(*open_features(path(name)));
    const std::vector<IndexedUtterance> index = index_features(path(name));
    EXPECT_EQ(index.size(), utterances.size()) << name;
    for (size_t i = index.size(); i-- > 0;) {
      const Utterance& expected = utterances.at(i);
      EXPECT_THAT(index[i],
                  testing::FieldsAre(expected.key, expected.frames.rows(), expected.frames.cols(), testing::_));
      EXPECT_EQ(index[i].read(), expected) << name;
    }
    return utterances;
  }
  std::vector<Utterance> parse(const std::string& name, const std::string& bytes) const {
    write_file(path(name), bytes);
    return read(name);
  }
  /// Gives the file's bytes.
  std::string write(const std::string& name, const std::vector<Utterance>& utterances) const {
    const auto writer = create_features(path(name), Framing::standard(8000));
    for (const Utterance& utterance : utterances) writer->write(utterance);
    writer->commit();
    return read_file(path(name));
  }
  template <class... Parts>
  void expect_refusal(const std::string& name, const std::string& bytes, const Parts&... parts) const {
    EXPECT_THAT([&] { parse(name, bytes); }, fails_with<FileError>(name, parts...));
  }

  ScratchFolder folder;
  const std::vector<Utterance> two{{"0", random_matrix(4, 3, 1)}, {"1", random_matrix(6, 3, 2)}};
};

TEST_F(FeatureFile, WhatIsWrittenIsReadBack) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed, RandomUse::synthetic_data);
    const int cols = 1 + static_cast<int>(random.below(300));
    std::vector<Utterance> utterances;
    for (int i = 0; i <= seed % 5; ++i)
      utterances.push_back({std::to_string(i), random_matrix(1 + random.below(40), cols, random.bits())});
    for (const char* name : {"x.pfile", "x.ark"}) write(name, utterances);
    for (const char* name : {"x.pfile", "x.ark", "x.scp"}) EXPECT_EQ(read(name), utterances) << name;
    for (const char* name : {"x.npy", "x.htk", "x.lsp"}) {
      write(name, {utterances[0]});
      EXPECT_EQ(read(name).at(0).frames, utterances[0].frames) << name;
    }
  }
}

TEST_F(FeatureFile, APfileKeepsLabelsAndEmptySentences) {
  const std::vector<Utterance> utterances{
      {"0", Matrix(0, 1), 2}, {"1", Matrix(2, 1, 0.5), 2, {1, 2, 3, -4}}, {"2", Matrix(0, 1), 2}};
  const std::string bytes = write("x.pfile", utterances);
  EXPECT_EQ(read("x.pfile"), utterances);
  EXPECT_EQ(bytes.substr(32768),
            stored<int32_t>({1, 0, 0x3f000000, 1, 2, 1, 1, 0x3f000000, 3, -4, 0, 0, 2, 2}, std::endian::big));
}

TEST_F(FeatureFile, APfileNeedsNeitherItsTableNorItsExtension) {
  const std::string bytes = write("x.pfile", two);
  EXPECT_EQ(parse("train.fea", bytes.substr(0, bytes.size() - 12)), two);
  EXPECT_TRUE(is_feature_archive(path("train.fea")));
}

TEST_F(FeatureFile, AnArchiveMayMixEveryKindOfMatrix) {
  EXPECT_THAT(parse("x.ark", mixed_ark()),
              ElementsAre(holds("cm", 1, {-1, 31, 63, 319, 382}), holds("cm2", 2, {2, 65534}),
                          holds("cm3", 1, {256, 65534}), holds("dm", 2, {1.5, 2.5}), holds("fv", 1, {7, 8}),
                          holds("text", 2, {1, 20, -3, 0}), holds("vector", 1, {5, 6}), holds("empty", 0, {})));
}

TEST_F(FeatureFile, RangesIncludeBothEnds) {
  write_file(path("my feats.ark"), "a [\n0 1\n2 3\n4 5\n6 7\n8 9\n10 11 ]\n");
  write_file(path("lone.mat"), "[\n1 2 ]");
  EXPECT_THAT(
      parse("x.scp", "\xEF\xBB\xBFp my feats.ark:2[3:5]\r\n\r\nq\tmy feats.ark:2[4:7,1:1]\r\nr lone.mat[:,0:0]"),
      ElementsAre(holds("p", 2, {6, 7, 8, 9, 10, 11}), holds("q", 1, {9, 11}), holds("r", 1, {1})));
  expect_refusal("x.scp", "p lone.mat\nq my feats.ark:2[:,1:2]", "line 2", "columns 1:2", "0:1");
  expect_refusal("x.scp", "p my feats.ark:2[0:9]", "line 1", "rows 0:9", "0:5");
  expect_refusal("x.scp", "p my feats.ark:999", "line 1", "my feats.ark", "byte 999");
  expect_refusal("x.scp", "p gone.ark:2", "line 1", "gone.ark", "No such file");
}

TEST_F(FeatureFile, AnScpNeverRunsACommand) {
  expect_refusal("x.scp", "p touch " + path("ran") + " |\n", "line 1", "command");
  EXPECT_THAT(folder.files(), ElementsAre("x.scp"));
}

TEST_F(FeatureFile, HtkComesInBothByteOrdersWithAChecksumOrCompressed) {
  for (const std::endian order : {std::endian::big, std::endian::little}) {
    const auto header = [&](int frames, int16_t frame_bytes, int16_t kind) {
      return stored<int32_t>({frames, 100000}, order) + stored<int16_t>({frame_bytes, kind}, order);
    };
    EXPECT_THAT(parse("x.fea.1", header(2, 4, 010007) + stored<float>({1, 2}, order) + "cc"),
                ElementsAre(holds("0", 1, {1, 2})));
    EXPECT_EQ(read("x.fea.1")[0].hop_seconds, 0.01);
    EXPECT_THAT(
        parse("x.mfc", header(5, 4, 02006) + stored<float>({2, 4, 10, 0}, order) + stored<int16_t>({-4, 6}, order)),
        ElementsAre(holds("0", 2, {3, 1.5})));
  }
  EXPECT_THAT(write("x.htk", {two[0]}), testing::StartsWith("\0\0\0\4\0\2\x71\0\0\x0c\0\x09"s));
  // With its bytes swapped, this header accounts for the size as well.
  write("x.lsp", {{"0", Matrix(256, 256)}});
  EXPECT_EQ(read("x.lsp")[0].frames.cols(), 256);
}

TEST_F(FeatureFile, NpyComesInEitherOrderOfBytesAndOfAxes) {
  EXPECT_THAT(parse("x.npy", npy("{'descr': '>f8', 'fortran_order': True, 'shape': (2L, 3L), }",
                                 stored<double>({1, 4, 2, 5, 3, 6}, std::endian::big))),
              ElementsAre(holds("0", 3, {1, 2, 3, 4, 5, 6})));
  expect_refusal("x.npy", npy("{'descr': '|O', 'fortran_order': False, 'shape': (1,), }", "12345678"), "|O", "float32");
  expect_refusal("x.npy", npy("{'descr': '<f4', 'fortran_order': False, 'shape': (1, 1, 1), }", "1234"),
                 "3 dimensions");
}

TEST_F(FeatureFile, ACutOffFileIsAnError) {
  const auto cut = [](const std::string& bytes) { return bytes.substr(0, bytes.size() - 20); };
  expect_refusal("x.pfile", cut(write("x.pfile", two)), "10 frames", "cut off");
  expect_refusal("x.ark", cut(write("x.ark", two)), "utterance 1", "6 x 3", "cut off");
  expect_refusal("x.ark", "a [\n1 2\n3 4", "utterance a", "frame 1", "cut off");
  expect_refusal("x.npy", cut(write("x.npy", {two[0]})), "4 x 3", "cut off");
  expect_refusal("x.lsp", cut(write("x.lsp", {two[0]})), "4 frames", "cut off");
}

// Each of these promises terabytes, so allocating first would end in another exception.
TEST_F(FeatureFile, AHeaderThatLiesIsAnError) {
  const std::string pfile = write("x.pfile", two);
  expect_refusal("x.pfile", replaced(replaced(pfile, "frames 10", "frames 2000000000"), "features 3", "features 99999"),
                 "header", "2000000000 frames");
  expect_refusal("x.ark", "a \0BFM \4\xff\xff\xff\x7f\4\0\0\1\0"s, "utterance a", "2147483647 x 65536");
  expect_refusal("x.ark", "a \0BCM "s + stored<int32_t>({0, 0, 2000000000, 65536}), "utterance a",
                 "2000000000 x 65536");
  expect_refusal("x.htk", stored<int32_t>({2000000000, 100000, 0x7ffc0009}, std::endian::big), "header",
                 "2000000000 frames");
  expect_refusal("x.npy", npy("{'descr': '<f4', 'shape': (9000000000000000000, 4)}", ""), "9000000000000000000 x 4");
}

TEST_F(FeatureFile, RowsThatContradictTheHeaderAreAnError) {
  const std::string pfile = write("x.pfile", two);
  const std::string rows = pfile.substr(0, pfile.size() - 12);
  expect_refusal("x.pfile", replaced(rows, "sentences 2", "sentences 1"), "promises 1 sentences", "row 4");
  expect_refusal("x.pfile", replaced(rows, "sentences 2", "sentences 3"), "sentence 2", "missing");
  expect_refusal("x.pfile", std::string(pfile).replace(32768 + 27, 1, "\7"), "sentence 0", "row 1", "frame 7");
  expect_refusal("x.ark", "a [\n1 2\n3 ]", "utterance a", "frame 1 has 1 values");
}

TEST_F(FeatureFile, APfilesTableMustAgreeWithItsRows) {
  const std::string pfile = write("x.pfile", {{"0", Matrix(0, 1)}, {"1", Matrix(2, 1)}});
  const auto with_table = [&](std::initializer_list<int32_t> starts) {
    const std::string bytes = pfile.substr(0, pfile.size() - 12) + stored<int32_t>(starts, std::endian::big);
    write_file(path("x.pfile"), bytes);
    return [&] { drain(*open_features(path("x.pfile"))); };
  };
  EXPECT_NO_THROW(with_table({0, 0, 2})());
  EXPECT_THAT(with_table({0, 2, 2}), fails_with<FileError>("sentence 0", "0 frames", "says 2"));
  EXPECT_THAT(with_table({0, 3, 2}), fails_with<FileError>("table of sentences", "from 0 to 2"));
}

TEST_F(FeatureFile, ANanIsAnErrorWithItsPlace) {
  std::vector<Utterance> bad = two;
  bad[1].frames(4, 2) = NAN;
  expect_refusal("x.pfile", write("x.pfile", bad), "sentence 1: frame 4, column 2 is NaN");
  expect_refusal("x.ark", write("x.ark", bad), "utterance 1: frame 4, column 2 is NaN");
  expect_refusal("x.ark", "a [\n1 -inf ]", "utterance a: frame 0, column 1 is infinite");
  for (const char* name : {"x.htk", "x.npy"}) expect_refusal(name, write(name, {bad[1]}), "frame 4, column 2 is NaN");
}

TEST_F(FeatureFile, WhatAFormatCannotHoldIsRefusedAndLeavesNoFile) {
  EXPECT_THAT([&] { write("x.npy", two); }, fails_with("x.npy", "one recording"));
  EXPECT_THAT(([&] { write("x.pfile", {two[0], {"wide", Matrix(1, 4)}}); }),
              fails_with("x.pfile", "wide has 4", "have 3"));
  EXPECT_THAT(([&] { write("x.ark", {{"a b"}, {"a_b"}}); }), fails_with("x.ark", "two utterances", "a_b"));
  EXPECT_THAT([&] { write("x.scp", two); }, fails_with("x.scp", ".ark"));
  EXPECT_THAT(folder.files(), ElementsAre());
}

TEST_F(FeatureFile, NormFilesKeepEveryBit) {
  const Normaliser wanted{white_noise(129, 10, 1), white_noise(129, 1e-3, 2)};
  write_norm_file(path("x.norm"), wanted);
  EXPECT_EQ(read_norm_file(path("x.norm")).mean, wanted.mean);
  EXPECT_EQ(read_norm_file(path("x.norm")).scale, wanted.scale);

  const auto refuses = [](const std::vector<std::string>& lines, const char* cause) {
    EXPECT_THAT([&] { parse_norm_file("x.norm", lines); }, fails_with("x.norm", cause));
  };
  refuses({"vec 999999999999", "1"}, "cut off after 1 of");
  refuses({"vec 1", "", "nan"}, "line 3");
  refuses({"vec 1", "1", "2", "vec 1", "1"}, "line 3");
  refuses({"vec 1", "1", "vec 2", "1", "1"}, "1 means, but 2 scales");
}

class FeaturesCommand : public FeatureFile {
 protected:
  void SetUp() override {
    write_mono(path("audio/a b.wav"), {16000, synthetic_speech(8000, 16000, 1)}, quiet);
    write_mono(path("audio/more/c.flac"), {8000, synthetic_speech(3000, 8000, 2)}, quiet);
  }
  RunResult run(const std::string& in, const std::string& out, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"features", path(in), path(out)});
    return run_quell(options);
  }

  Reporter quiet;
};

TEST_F(FeaturesCommand, TurnsRecordingsIntoSpectraAndThoseIntoAnyFormat) {
  ASSERT_EQ(run("audio", "x.ark", {"--rate", "8000"}).status, 0);
  const std::vector<Utterance> spectra = read("x.scp");
  ASSERT_EQ(spectra.size(), 2);
  EXPECT_EQ(spectra[0].key, "a_b");
  EXPECT_EQ(spectra[0].frames,
            log_power_spectra(read_mono(path("audio/a b.wav"), quiet, 8000).samples, Framing::standard(8000)));

  ASSERT_EQ(run("x.scp", "each", {"--each", "htk"}).status, 0);
  EXPECT_EQ(read("each/more/c.htk")[0].frames, spectra[1].frames);
  ASSERT_EQ(run("each", "x.pfile").status, 0);
  EXPECT_EQ(read("x.pfile").at(1).frames, spectra[1].frames);
}

TEST_F(FeaturesCommand, ItsNormFileGivesZeroMeanAndUnitVariance) {
  ASSERT_EQ(run("audio", "x.pfile", {"--rate=8000", "--write-norm", path("x.norm")}).status, 0);
  ASSERT_EQ(run("x.pfile", "y.pfile", {"--norm", path("x.norm")}).status, 0);
  ColumnMoments moments(129);
  for (const Utterance& utterance : read("y.pfile")) moments.add(utterance.frames);
  EXPECT_THAT(moments.normaliser().mean, testing::Each(testing::FloatNear(0, 1e-5)));
  EXPECT_THAT(moments.normaliser().scale, testing::Each(testing::FloatNear(1, 1e-5)));
  EXPECT_THAT(run("audio/a b.wav", "z.npy", {"--norm", path("x.norm")}).err,
              HasSubstr("257 columns, but " + path("x.norm") + " has 129"));
}

TEST_F(FeaturesCommand, GoesOnPastBadFilesUnlessTheOutputHasNoKeys) {
  for (const char* name : {"audio/0.wav", "audio/b.npy"}) write_file(path(name), "neither audio nor features");
  for (const char* out : {"x.ark", "x.pfile"}) {
    const RunResult result = run("audio", out, {"--rate=8000"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, testing::AllOf(HasSubstr("0.wav"), HasSubstr("b.npy"), HasSubstr("2 inputs")));
  }
  EXPECT_EQ(read("x.scp").size(), 2);
  EXPECT_FALSE(std::filesystem::exists(path("x.pfile")));
}

TEST_F(FeaturesCommand, RefusesWhatWouldLoseSomething) {
  write_file(path("wav.scp"), "a audio/more/c.flac\n");
  write("keys.ark", {{"../escape", Matrix(1, 1)}});
  const std::vector<std::string> before = folder.files();
  EXPECT_THAT(run("audio", "x.pfile").err, HasSubstr("choose one with --rate"));
  EXPECT_THAT(run("wav.scp", "wav.ark").err, HasSubstr("wav.scp: is an input"));
  EXPECT_THAT(run("keys.ark", "each", {"--each=npy"}).err, HasSubstr("out of this folder"));
  EXPECT_EQ(folder.files(), before);
}

}  // namespace
}  // namespace quell
