#include <cstdlib>
#include <numeric>

#include "base/read_file.h"
#include "base/text.h"
#include "io/audio_writer.h"
#include "io/byte_order.h"
#include "io/feature_file.h"
#include "io/norm_file.h"
#include "io/output_file.h"
#include "nnet/file/model_file.h"
#include "tests/support/device_test.h"
#include "tests/support/errors.h"
#include "tests/support/random_model.h"
#include "tests/support/reference.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "tests/support/words.h"
#include "trainer/bptrain/wts_file.h"

namespace quell {
namespace {

using testing::HasSubstr;

double cv_error(const std::filesystem::path& log) {
  const std::string text = read_file(log);
  EXPECT_THAT(text, testing::MatchesRegex(
                        ".*\nCV over. squared error: [0-9]+\\.[0-9]{6}\nTotal cost time: [0-9]+\\.[0-9] s\\.\n"));
  return std::stod(text.substr(text.rfind("error:") + 6));
}

double largest_difference(const DenseWeights& first, const DenseWeights& second) {
  EXPECT_EQ(first.sizes, second.sizes);
  double largest = 0;
  for (const auto& [name, array] : first.weights.arrays()) {
    largest = std::max(largest, max_difference(array.values, second.weights.get(name, array.shape).values));
  }
  return largest;
}

void write_pfile(const std::filesystem::path& path, const std::vector<Matrix>& sentences) {
  const auto writer = create_features(path, {});
  for (const Matrix& frames : sentences) writer->write({.frames = frames});
  writer->commit();
}

/// A small job, and what BPtrain makes of it: in float64, with the C library's own generator.
struct SmallJob {
  static constexpr int kDim = 5, kContext = 4, kOffset = 1, kHidden = 9, kOutputs = 3, kBunch = 7, kChunk = 30;

  struct Layer {
    Reference weights, bias;  // Inputs by outputs, and one row.
    Reference weight_step = 0 * weights, bias_step = 0 * bias;
  };

  SmallJob() {
    for (const int length : {31, 3, 40, 0, 5, 28, 19, 12}) {
      inputs.push_back(random_matrix(length, kDim, length));
      targets.push_back(random_matrix(length, kOutputs, 100 + length));
    }
    write_pfile(folder / "in.pfile", inputs);
    write_pfile(folder / "targets.pfile", targets);
    write_norm_file(folder / "in.norm", {std::vector(kDim, 0.5F), std::vector(kDim, 2.0F)});
  }

  RunResult run(const Words& more, const Words& program = {quell_path(), "bptrain"}) const {
    Words words = Words{"env", "-C", folder.path()} + program;
    for (const auto word : split("fea_file=in.pfile targ_file=targets.pfile norm_file=in.norm outwts_file=out.wts "
                                 "log_file=out.log fea_dim=5 fea_context=4 targ_offset=1 layersizes=25,9,3 "
                                 "train_sent_range=0-5 cv_sent_range=6-7 bunchsize=7 traincache=30 lrate=0.3 "
                                 "momentum=0.6 weightcost=0.01 init_randem_seed=123456 initwts_file= device=cpu",
                                 ' ')) {
      words.emplace_back(word);
    }
    return run_process(words + more);
  }

  /// Each row is an input of `width` values, then its target.
  Reference samples(int first, int last, int width) const {
    Reference rows(0, width + kOutputs);
    for (int sentence = first; sentence <= last; ++sentence) {
      const Reference frames = (reference_of(inputs[sentence]) - 0.5) * 2;
      for (int start = 0; start + kContext <= frames.rows(); ++start) {
        rows.conservativeResize(rows.rows() + 1, Eigen::NoChange);
        auto row = rows.row(rows.rows() - 1);
        for (int i = 0; i < kContext; ++i) row.segment(i * kDim, kDim) = frames.row(start + i);
        if (width > kDim * kContext)
          row.segment(kDim * kContext, kDim) = frames.topRows(std::min<int64_t>(6, frames.rows())).colwise().mean();
        row.tail(kOutputs) = reference_of(targets[sentence]).row(start + kOffset);
      }
    }
    return rows;
  }

  static Reference drawn(int rows, int cols) {
    Reference values(rows, cols);
    for (int i = 0; i < rows * cols; ++i) values.data()[i] = -0.1 + drand48() * 0.2;
    return values;
  }

  static std::vector<int> shuffled(int count) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int i = 0; i < count - 1; ++i) std::swap(order[lrand48() % (count - i)], order[count - 1 - i]);
    return order;
  }

  static Reference through(const Layer& layer, const Reference& x, double kept = 1) {
    return product(x, kept * layer.weights).rowwise() + layer.bias.row(0);
  }

  static void update(Layer& layer, const Reference& x, const Reference& error, double rate) {
    layer.weight_step =
        0.6 * layer.weight_step - rate * (product(x.transpose(), error) / kBunch + 0.01 * layer.weights);
    layer.bias_step = 0.6 * layer.bias_step - rate * error.colwise().sum() / kBunch;
    layer.weights += layer.weight_step;
    layer.bias += layer.bias_step;
  }

  std::vector<Layer> expected_layers(int width, Activation activation, double rate) const {
    srand48(123456);
    std::vector<Layer> layers{{drawn(width, kHidden), drawn(1, kHidden)},
                              {drawn(kHidden, kOutputs), drawn(1, kOutputs)}};
    const Reference all = samples(0, 5, width);
    for (const int chunk : shuffled(divide_up<int>(all.rows(), kChunk))) {
      Reference rows(std::min<int64_t>(kChunk, all.rows() - chunk * kChunk), all.cols());
      for (int sample = chunk * kChunk; const int place : shuffled(rows.rows())) rows.row(place) = all.row(sample++);
      for (int first = 0; first + kBunch <= rows.rows(); first += kBunch) {
        const Reference x = rows.block(first, 0, kBunch, width);
        const Reference y = reference_activation(activation, through(layers[0], x));
        const Reference error = 2.0 / kBunch * (through(layers[1], y) - rows.block(first, width, kBunch, kOutputs));
        const Reference slope = activation == Activation::relu ? Reference(y.sign()) : Reference(y * (1 - y));
        update(layers[0], x, product(error, layers[1].weights.transpose()) * slope, rate);
        update(layers[1], y, error, rate);
      }
    }
    return layers;
  }

  double expected_error(const std::vector<Layer>& layers, Activation activation, DropoutRates rates = {}) const {
    const auto width = static_cast<int>(layers[0].weights.rows());
    const Reference rows = samples(6, 7, width);
    const Reference y = reference_activation(activation, through(layers[0], rows.leftCols(width), 1 - rates.input));
    return (through(layers[1], y, 1 - rates.hidden) - rows.rightCols(kOutputs)).square().rowwise().sum().mean();
  }

  ScratchFolder folder;
  std::vector<Matrix> inputs, targets;
};

class Bptrain : public DeviceTest, protected SmallJob {
 protected:
  RunResult run_on_device(const Words& more) const {
    return run(more +
               Words{"--device", GetParam().device, "--precision", precision() == Precision::fp32 ? "fp32" : "bf16"});
  }
};
QUELL_TEST_EVERYWHERE(Bptrain);

TEST_P(Bptrain, FollowsTheOriginalAcrossChunksWithAndWithoutANoiseEstimate) {
  for (const auto& [width, name, activation, rate] :
       {std::tuple{25, "relu", Activation::relu, 0.3 * 0.4}, {20, "sigmoid", Activation::sigmoid, 0.3}}) {
    const RunResult result =
        run_on_device({fmt::format("layersizes={},9,3", width), fmt::format("activation={}", name)});
    ASSERT_EQ(result.status, 0) << result;
    const std::vector<Layer> layers = expected_layers(width, activation, rate);
    const Weights actual = read_wts(folder / "out.wts").weights;
    const DenseShape shape{{width, kHidden, kOutputs}};
    const double allowed = precision() == Precision::fp32 ? 1e-6 : 2e-2;
    for (int layer = 0; layer < 2; ++layer) {
      const Reference weights = reference_of(actual.matrix(DenseShape::weight_name(layer), shape.weight_shape(layer)));
      const Reference bias = reference_of(actual.matrix(DenseShape::bias_name(layer), shape.bias_shape(layer)));
      EXPECT_LT((weights.transpose() - layers[layer].weights).abs().maxCoeff(), allowed) << name;
      EXPECT_LT((bias - layers[layer].bias).abs().maxCoeff(), allowed) << name;
    }
    EXPECT_NEAR(cv_error(folder / "out.log") / expected_error(layers, activation), 1, std::max(allowed, 1e-5));
  }
}

TEST_P(Bptrain, ScalesForDropoutOnlyInCrossValidation) {
  ASSERT_EQ(
      run_on_device({"lrate=0", "activation=sigmoid", "dropoutflag=1", "visible_omit=0.3", "hid_omit=0.6"}).status, 0);
  const double expected =
      expected_error(expected_layers(25, Activation::sigmoid, 0), Activation::sigmoid, {0.3F, 0.6F});
  EXPECT_NEAR(cv_error(folder / "out.log") / expected, 1, tolerance());
  ASSERT_EQ(run_on_device({"lrate=0", "outwts_file=plain.wts"}).status, 0);
  EXPECT_EQ(read_file(folder / "out.wts"), read_file(folder / "plain.wts"));
}

// In a first step from weights of zero, a weight moves in proportion to its input.
TEST_P(Bptrain, DropoutZeroesWithoutRescaling) {
  const Words one_step{
      "layersizes=25,3", "init_randem_weight_min=0", "init_randem_weight_max=0", "train_sent_range=4-4", "bunchsize=1",
      "fea_context=5",   "visible_omit=0.5"};
  std::vector<float> weights[2];
  for (const int flag : {0, 1}) {
    ASSERT_EQ(run_on_device(one_step + Words{fmt::format("dropoutflag={}", flag)}).status, 0);
    weights[flag] = read_wts(folder / "out.wts").weights.get(DenseShape::weight_name(0), {3, 25}).values;
  }
  for (int i = 0; i < 75; ++i) EXPECT_THAT(weights[1][i], testing::AnyOf(0.0F, testing::FloatEq(weights[0][i])));
  EXPECT_NEAR(std::ranges::count(weights[1], 0.0F), 37, 25);
}

// An extra: what the original wrote on an H100. QUELL_SHARED names the folder that holds bptrain/.
using BptrainCases = DeviceTest;
QUELL_TEST_IN_FP32(BptrainCases);

TEST_P(BptrainCases, GiveTheOriginalsWeightsAndError) {
  const char* location = std::getenv("QUELL_SHARED");
  if (location == nullptr) GTEST_SKIP() << "QUELL_SHARED is not set";
  const auto cases = std::filesystem::absolute(location) / "bptrain";
  const ScratchFolder folder;
  for (const char* name : {"noisy.pfile", "clean.pfile", "noisy.norm"})
    std::filesystem::create_symlink(cases / name, folder / name);
  int count = 0;
  for (const std::string& line : read_lines(cases / "cases.txt")) {
    if (line.empty()) continue;
    const auto given = split(line, ' ');
    const std::string name(given.front());
    Words words{"env",
                "-C",
                folder.path(),
                quell_path(),
                "bptrain",
                "--device",
                GetParam().device,
                "outwts_file=" + name + ".wts",
                "log_file=" + name + ".log"};
    words.insert(words.end(), given.begin() + 1, given.end());
    const RunResult result = run_process(words);
    ASSERT_EQ(result.status, 0) << result;
    const auto expected = cases / "expected";
    const double weights = largest_difference(read_wts(expected / (name + ".wts")), read_wts(folder / (name + ".wts")));
    const double error = std::abs(cv_error(folder / (name + ".log")) / cv_error(expected / (name + ".log")) - 1);
    fmt::print("{}: weights differ by {:.1e}, and the error by {:.1e}%\n", name, weights, 100 * error);
    EXPECT_LT(weights, 1e-4);
    EXPECT_LT(error, 1e-4);
    ++count;
  }
  EXPECT_EQ(count, 4);
}

class BptrainCommand : public testing::Test, protected SmallJob {
 protected:
  void expect_failure(const Words& more, int status, const std::string& message) const {
    const RunResult result = run(more);
    EXPECT_EQ(result.status, status) << result;
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_FALSE(std::filesystem::exists(folder / "out.wts"));
  }
};

TEST_F(BptrainCommand, GivesTheSameBytesThroughALinkAtAnyThreadCountAndWithoutATable) {
  std::filesystem::create_symlink(quell_path(), folder / "BPtrain");
  inputs[3] = inputs[0];
  targets[3] = targets[0];
  write_pfile(folder / "in.pfile", inputs);
  write_pfile(folder / "targets.pfile", targets);
  ASSERT_EQ(run({"threads=1"}).status, 0);
  std::filesystem::resize_file(folder / "in.pfile", std::filesystem::file_size(folder / "in.pfile") - 4 * 9);
  const RunResult result = run({"outwts_file=linked.wts", "threads=3"}, {"./BPtrain"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(read_file(folder / "linked.wts"), read_file(folder / "out.wts"));
}

TEST_F(BptrainCommand, TwoRanksGiveTheWeightsOfOne) {
  const Words words{"bunchsize=6", "dropoutflag=1", "visible_omit=0.1", "hid_omit=0.2", "outwts_file=one.wts"};
  ASSERT_EQ(run(words).status, 0);
  const double error = cv_error(folder / "out.log");
  const Words program = mpirun(2) + Words{quell_path(), "bptrain"};
  const RunResult result = run(words + Words{"gpu_used=2", "outwts_file=two.wts"}, program);
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_LT(largest_difference(read_wts(folder / "two.wts"), read_wts(folder / "one.wts")), 1e-6);
  EXPECT_NEAR(cv_error(folder / "out.log"), error, 1e-5);
  EXPECT_THAT(run({}, program).err, HasSubstr("gpu_used=1 needs a process for each GPU"));
}

TEST_F(BptrainCommand, NamesWhatIsWrongWithACall) {
  expect_failure({"bunch_size=3"}, 2, "did you mean bunchsize?");
  expect_failure({"lrate"}, 2, "key=value");
  expect_failure({"gpu_used=4"}, 2, "mpirun -n 4");
  expect_failure({"layersizes=24,9,3"}, 2, "make 20, or 25 with a noise estimate");
  expect_failure({"cv_sent_range=7-6"}, 2, "cv_sent_range");
  expect_failure({"cv_sent_range=6-8"}, 1, "in.pfile: has 8 sentences");
  expect_failure({"cv_sent_range=1-1"}, 1, "no sentence of cv_sent_range has 4 frames");
  expect_failure({"layersizes=25,9,4"}, 1, "targets.pfile: has 3 values a frame");
  expect_failure({"bunchsize=31"}, 1, "no chunk fills a bunch of 31");
  expect_failure({"lrate=1e20"}, 1, "Lower lrate");
}

TEST_F(BptrainCommand, NamesWhatIsWrongWithAFile) {
  ASSERT_EQ(run({"outwts_file=first.wts"}).status, 0);
  expect_failure({"initwts_file=first.wts", "layersizes=25,8,3"}, 1, "first.wts: has layers of 25,9,3");
  std::string bytes = read_file(folder / "first.wts");
  write_file(folder / "cut.wts", bytes.substr(0, bytes.size() - 5));
  expect_failure({"initwts_file=cut.wts"}, 1, "cut.wts: bias3: ");
  store<int32_t>(2'000'000'000, std::endian::little, &bytes[8]);
  write_file(folder / "lie.wts", bytes);
  expect_failure({"initwts_file=lie.wts"}, 1, "lie.wts: weights12: 2000000000 x 9 values");

  bytes = read_file(folder / "in.pfile");
  store<int32_t>(30, std::endian::big, &bytes[bytes.size() - 4 * 8]);
  write_file(folder / "table.pfile", bytes);
  expect_failure({"fea_file=table.pfile", "targ_file=table.pfile", "layersizes=25,5"}, 1, "table of sentences says 30");

  inputs[2](17, 4) = NAN;
  write_pfile(folder / "in.pfile", inputs);
  expect_failure({}, 1, "in.pfile: sentence 2: frame 17, column 4 is NaN");
  targets[5].resize_rows(27);
  write_pfile(folder / "targets.pfile", targets);
  expect_failure({}, 1, "sentence 5 has 28 frames in in.pfile but 27 in targets.pfile");
}

class WeightsConversion : public testing::Test {
 protected:
  RunResult quell(const Words& words) const {
    return run_process(Words{"env", "-C", folder.path(), quell_path()} + words);
  }

  ScratchFolder folder;
};

// A network that passes on its centre frame leaves audio as it is, but only if every scaling is undone.
TEST_F(WeightsConversion, ImportedWeightsEnhanceAtTheRightLevel) {
  constexpr int kBins = 129;
  const Normaliser noisy{std::vector(kBins, 17.0F), std::vector(kBins, 0.4F)};
  const Normaliser clean{std::vector(kBins, 12.0F), std::vector(kBins, 0.25F)};
  const Normaliser none{std::vector(kBins, 0.0F), std::vector(kBins, 1.0F)};
  write_norm_file(folder / "noisy.norm", noisy);
  write_norm_file(folder / "clean.norm", clean);
  Reporter silent;
  const std::vector<float> samples = white_noise(4000, 0.1, 1);
  write_mono(folder / "in.wav", {8000, samples}, silent);

  for (const Normaliser* target : {&noisy, &clean, &none}) {
    constexpr float kLift = 20;  // Keeps the ReLUs on.
    const float slope = target->scale[0] / noisy.scale[0];
    Matrix first(4 * kBins, kBins);
    Matrix second(kBins, kBins);
    for (int bin = 0; bin < kBins; ++bin) {
      first(kBins + bin, bin) = 1 / 0.9F;
      second(bin, bin) = slope / 0.8F;
    }
    DenseWeights network;
    network.add_layer(first, Matrix(1, kBins, kLift));
    network.add_layer(second, Matrix(1, kBins, (noisy.mean[0] - target->mean[0]) * target->scale[0] - slope * kLift));
    write_file(folder / "old.wts", encode_wts(network));

    Words words{"import", "old.wts", "model", "--norm=noisy.norm", "--rate=8000", "--dropout=0.1,0.2"};
    if (target == &clean) words.emplace_back("--target-norm=clean.norm");
    ASSERT_EQ(quell(words).status, 0);
    ASSERT_EQ(quell({"enhance", "in.wav", "out.wav", "--model=model", "--overwrite"}).status, 0);
    EXPECT_LT(max_difference(read_mono(folder / "out.wav", silent).samples, samples), 1e-4);

    ASSERT_EQ(quell({"export", "new.wts", "--model=model", "--dropout=0.1,0.2"}).status, 0);
    EXPECT_LT(largest_difference(network, read_wts(folder / "new.wts")), 1e-6);
    EXPECT_EQ(read_norm_file(folder / "new.input.norm").scale, noisy.scale);
    EXPECT_EQ(read_norm_file(folder / "new.target.norm").mean, target->mean);
  }
  const Words plain{"import", "old.wts", "model", "--norm=noisy.norm", "--rate=8000", "--quiet"};
  EXPECT_THAT(quell(plain).err, HasSubstr("without --dropout"));
  EXPECT_EQ(quell(plain + Words{"--dropout=0,0"}).err, "");
  EXPECT_THAT(quell({"import", "old.wts", "model", "--norm=noisy.norm", "--rate=16000"}).err,
              HasSubstr("old.wts: has layers of 516,129,129, which do not fit spectra of 257 bins"));
}

TEST_F(WeightsConversion, AMaskModelIsNotExported) {
  write_file(folder / "model", encode_model(random_dense_model()));
  EXPECT_THAT(quell({"export", "new.wts", "--model=model"}).err, HasSubstr("target = spectrum"));
  EXPECT_THAT(folder.files(), testing::ElementsAre("model"));
}

}  // namespace
}  // namespace quell
