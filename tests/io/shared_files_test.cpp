// An extra: files written by other programs, each with its known answer. QUELL_SHARED names the folder that holds
// them, under formats/ and bptrain/.

#include "io/feature_file.h"
#include "io/norm_file.h"
#include "tests/io/audio_fixture.h"

namespace quell {
namespace {

class SharedFiles : public AudioTest {
 protected:
  void SetUp() override {
    const char* location = std::getenv("QUELL_SHARED");
    if (location == nullptr) GTEST_SKIP() << "QUELL_SHARED is not set";
    shared = std::filesystem::absolute(location);
  }

  /// Reads up to `limit` utterances of a file under formats/.
  std::vector<Matrix> matrices(const std::string& name, size_t limit = 100) const {
    std::vector<Matrix> found;
    const auto reader = open_features(shared / "formats" / name);
    for (std::optional<Utterance> next; found.size() < limit && (next = reader->next());) found.push_back(next->frames);
    return found;
  }

  std::filesystem::path shared;
};

void expect_sum(std::span<const float> values, double sum, std::optional<double> absolute_sum = {}) {
  const double absolute = std::accumulate(values.begin(), values.end(), 0.0,
                                          [](double total, float value) { return total + std::abs(value); });
  EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0), sum, 1e-5 * absolute);
  if (absolute_sum) {
    EXPECT_NEAR(absolute, *absolute_sum, 1e-5 * absolute);
  }
}

std::vector<float> joined(const std::vector<Matrix>& matrices) {
  std::vector<float> values;
  for (const Matrix& matrix : matrices) std::ranges::copy(matrix.values(), std::back_inserter(values));
  return values;
}

TEST_F(SharedFiles, Audio) {
  const std::vector<std::tuple<std::string, int, int, int, double, double>> answers{
      {"test-44100Hz-2ch-32bit-float-be.wav", 44100, 2, 441, 45.685616, 454.060606},
      {"test-44100Hz-le-1ch-4bytes.wav", 44100, 1, 4410, 0.004157, 1979.277348},
      {"test-44100Hz-le-1ch-4bytes-early-eof.wav", 44100, 1, 236, 7.600458, 106.576806},
      {"test-48000Hz-2ch-64bit-float-le-wavex.wav", 48000, 2, 480, 49.769957, 494.260532},
      {"test-8000Hz-le-1ch-1byte-ulaw.wav", 8000, 1, 9, 0, 4.319580},
      {"test-8000Hz-le-2ch-1byteu.wav", 8000, 2, 800, 0.039062, 673.601562},
      {"test-8000Hz-le-3ch-5S-24bit-rf64.wav", 8000, 3, 5, 0, 6},
      {"test-8000Hz-le-3ch-5S-64bit.wav", 8000, 3, 5, 0, 6},
      {"test-8000Hz-le-4ch-9S-12bit.wav", 8000, 4, 9, -0.003906, 13.656250},
      {"stereo.sph", 8000, 2, 8000, 7812.255859, 7812.255859},
      {"common_voice_en_651325.mp3", 48000, 1, 114048, 2.906467, 783.906931},
  };
  for (const auto& [name, rate, channels, frames, sum, absolute_sum] : answers) {
    SCOPED_TRACE(name);
    const Recording got = read(shared / "formats/audio" / name);
    EXPECT_EQ(std::tuple(got.format.rate, got.format.channels, got.samples.size()),
              std::tuple(rate, channels, frames * channels));
    expect_sum(got.samples, sum, absolute_sum);
    EXPECT_EQ(log.take().empty(), !name.ends_with("early-eof.wav"));
  }
  EXPECT_THAT([&] { read(shared / "formats/audio/test-44100Hz-le-1ch-4bytes-early-eof-no-data.wav"); },
              fails_with("no data chunk"));
}

TEST_F(SharedFiles, HtkAndNpy) {
  const std::vector<std::tuple<std::string, int, int, double, double, double>> answers{
      {"htk/test.wav.fbank_htk.1", 142, 23, 58201.336015, 58201.336015, 19.587921},
      {"htk/test.wav.fea_htk.1", 142, 39, 22979.187460, 47048.792319, 0.204932},
      {"npy/float_matrix.npy", 2, 4, 28, 28, 1},
      {"npy/double_matrix_big_endian.npy", 2, 4, 28, 28, 1},
      {"npy/float_vector.npy", 8, 1, 28, 28, 1},
      {"npy/5bb52a3d-aaf6-42ff-8891-2be7852a4858.npy", 77, 40, -15270.229268, 16677.445786, -5.864502},
  };
  for (const auto& [name, rows, cols, sum, absolute_sum, second] : answers) {
    SCOPED_TRACE(name);
    const Matrix got = matrices(name).at(0);
    ASSERT_EQ(std::pair(got.rows(), got.cols()), std::pair(int64_t{rows}, cols));
    expect_sum(got.values(), sum, absolute_sum);
    EXPECT_NEAR(got.values()[1], second, 1e-5);
  }
}

TEST_F(SharedFiles, Kaldi) {
  const std::vector<std::tuple<std::string, size_t, size_t, double>> answers{
      {"feats.ark", 10, 2395 * 13, 118851.245},
      {"feats_compressed.ark", 10, 2395 * 13, 118851.238},
      {"feats_ascii.ark", 2, (285 + 199) * 13, 28017.573},
      {"conf.ark", 10, 3373, 2147.618},
  };
  const std::string data = "kaldi/tests/data/";
  for (const auto& [name, count, values, sum] : answers) {
    SCOPED_TRACE(name);
    const std::vector<Matrix> got = matrices(data + name);
    EXPECT_EQ(std::pair(got.size(), joined(got).size()), std::pair(count, values));
    expect_sum(joined(got), sum);
  }
  EXPECT_NEAR(matrices(data + "feats.ark")[0](0, 1), -12.48208, 1e-5);
  EXPECT_LT(max_difference(joined(matrices(data + "feats_compressed.ark")), joined(matrices(data + "feats.ark"))),
            1e-4);

  // The index's paths start from kaldi/.
  create_directory_symlink(shared / "formats/kaldi/tests", folder / "tests");
  put("x.scp", read_file(shared / "formats" / data / "feats_ascii.scp"));
  const std::vector<Matrix> indexed = matrices(path("x.scp"), 4);
  EXPECT_EQ(std::vector(indexed.begin(), indexed.begin() + 2), matrices(data + "feats_ascii.ark"));
  expect_sum(indexed[2].values(), 15666.091);
  EXPECT_EQ(indexed[3].rows(), 6);
  expect_sum(indexed[3].values(), 260.552);
  EXPECT_THAT([&] { matrices(path("x.scp")); }, fails_with("line 5", "columns 7:13", "0:12"));
}

TEST_F(SharedFiles, APfileIsCopiedByteForByte) {
  const RunResult result =
      run_quell({"features", shared / "bptrain/noisy.pfile", path("x.pfile"), "--write-norm", path("x.norm")});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_TRUE(bytes("x.pfile") == read_file(shared / "bptrain/noisy.pfile"));
  const Normaliser theirs = read_norm_file(shared / "bptrain/noisy.norm");
  EXPECT_LT(max_difference(read_norm_file(path("x.norm")).mean, theirs.mean), 1e-4);
  EXPECT_LT(max_difference(read_norm_file(path("x.norm")).scale, theirs.scale), 1e-4);
}

}  // namespace
}  // namespace quell
