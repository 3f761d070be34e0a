// The parts of the two papers beyond the plain network.

#include <gmock/gmock.h>

#include "enhance/enhancer.h"
#include "io/feature_file.h"
#include "nnet/file/model_file.h"
#include "tests/support/device_test.h"
#include "tests/support/reference.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "tests/support/synthetic_pairs.h"
#include "trainer/dense/dense_targets.h"
#include "trainer/dense/dense_task.h"
#include "trainer/devices.h"
#include "trainer/train_to_end.h"

namespace quell {
namespace {

using testing::HasSubstr;

Reference variances(const Reference& x) { return (x.rowwise() - x.colwise().mean()).square().colwise().mean(); }

class DenseMethod : public DeviceTest {
 protected:
  DenseMethod() {
    config.model = {.network = NetworkKind::dense, .rate = 8000, .window = WindowShape::hamming};
    config.model.dense = {.hidden = {64}, .context = 1, .noise_frames = 0};
    config.model.resolve();
    pairs = synthetic_frame_pairs(config.model.framing(), 16, 0);
  }

  Trainer trainer() {
    TaskContext context(device(), backend(), kThreads, silent);
    Task task = make_dense_task(context, config, corpus_of(pairs), {});
    const OptimiserOptions optimiser = config.optimiser_for(task.dataset->steps_per_epoch());
    return {backend(), std::move(task), optimiser};
  }

  Model trained() {
    Trainer run = trainer();
    return decode_model(encode_model({config.model, train_to_end(run, "learning-rate", silent)})).model;
  }

  /// The frames of one side of all the pairs.
  Reference normalised(Matrix FramePair::* side, const Normaliser& normaliser) const {
    Reference all(0, 129);
    for (FramePair pair : pairs) {
      normaliser.apply(pair.*side);
      all.conservativeResize(all.rows() + pair.noisy.rows(), Eigen::NoChange);
      all.bottomRows(pair.noisy.rows()) = reference_of(pair.*side);
    }
    return all;
  }

  static Reference through(const Model& model, int layer, const Reference& input) {
    const DenseShape shape = model.config.dense.shape(129);
    const Reference weights =
        reference_of(model.weights.matrix(DenseShape::weight_name(layer), shape.weight_shape(layer)));
    const Reference bias = reference_of(model.weights.matrix(DenseShape::bias_name(layer), shape.bias_shape(layer)));
    return reference_activation(shape.activation(layer), product(input, weights.transpose()).rowwise() + bias.row(0));
  }

  TrainConfig config{.model = {}, .steps = 300, .batch = 64, .precision = precision()};
  std::vector<FramePair> pairs;
  Reporter silent;
};
QUELL_TEST_EVERYWHERE(DenseMethod);

TEST_P(DenseMethod, EqualisationRestoresTheVarianceOfCleanSpeech) {
  config.model.dense.target = DenseTarget::spectrum;
  config.steps = 40;
  Model model = trained();
  const auto equalised = [&](Equalisation kind) {
    model.config.dense.equalise = kind;
    const DenseCoding coding = DenseCoding::load_for_enhancing(model.weights, model.config.dense, 129);
    Reference outputs = through(model, 1, through(model, 0, normalised(&FramePair::noisy, coding.input)));
    for (auto row : outputs.rowwise()) {
      std::vector<float> frame(row.begin(), row.end());
      const auto gains = coding.to_gains(coding.output.mean, frame);
      for (int bin = 0; bin < 129; ++bin) row[bin] = 2 * std::log(gains[bin]) * coding.output.scale[bin];
    }
    return outputs;
  };
  // The normalised targets have a variance of 1.
  const auto pooled = [](const Reference& x) { return (x - x.mean()).square().mean(); };
  EXPECT_LT(pooled(equalised(Equalisation::none)), 0.9);
  EXPECT_NEAR(pooled(equalised(Equalisation::beta)), 1, 0.03);
  EXPECT_GT((variances(equalised(Equalisation::beta)) - 1).abs().maxCoeff(), 0.2);
  EXPECT_LT((variances(equalised(Equalisation::alpha)) - 1).abs().maxCoeff(), 0.06);
}

TEST_P(DenseMethod, PretrainingLearnsToRebuildTheInputAndLeavesTheLastLayer) {
  config.model.dense.hidden = {64, 32};
  config.model.dense.activation = Activation::sigmoid;
  const Model random{config.model, trainer().weights()};
  config.pretraining = {.epochs = 20, .rate = 0.003F};
  const Model pretrained{config.model, trainer().weights()};
  const auto error_of = [&](const Model& model) {
    const Reference input =
        normalised(&FramePair::noisy, DenseCoding::load_for_enhancing(model.weights, config.model.dense, 129).input);
    const Reference weights = reference_of(model.weights.matrix(DenseShape::weight_name(0), {64, 129}));
    return variances(product(through(model, 0, input), weights) - input).mean();
  };
  EXPECT_LT(error_of(pretrained), 0.85 * error_of(random));
  EXPECT_NE(pretrained.weights.arrays().at("layers.1.weight"), random.weights.arrays().at("layers.1.weight"));
  EXPECT_EQ(pretrained.weights.arrays().at("layers.2.weight"), random.weights.arrays().at("layers.2.weight"));
}

TEST_P(DenseMethod, ARatioMaskWithEveryExtraOutputRemovesNoiseAndLearnsLabels) {
  config.model.dense.target = DenseTarget::ratio_mask;
  config.model.dense.extras = {
      .binary_mask_weight = 0.002F, .mfcc_weight = 0.1F, .label_weight = 0.1F, .label_classes = 2};
  config.model.dense.post_process = true;
  std::vector<int32_t> labels;
  for (FramePair& pair : pairs) {
    pair.label_columns = 1;
    for (int frame = 0; frame < pair.clean.rows(); ++frame)
      pair.labels.push_back(std::ranges::max(pair.clean.row(frame)) > 22 ? 1 : 0);
    labels.insert(labels.end(), pair.labels.begin(), pair.labels.end());
  }
  const Model model = trained();
  const auto [noisy, clean] = synthetic_pair(8000, 100);
  EXPECT_GT(snr_db(clean, enhanced(*make_denoiser(backend(), model), backend(), noisy, 8000)),
            snr_db(clean, noisy) + 3);

  const Normaliser input = DenseCoding::load_for_enhancing(model.weights, model.config.dense, 129).input;
  const Reference scores = through(model, 1, through(model, 0, normalised(&FramePair::noisy, input))).rightCols(2);
  int64_t wrong = 0;
  for (int frame = 0; frame < scores.rows(); ++frame)
    wrong += (scores(frame, 1) > scores(frame, 0)) != (labels[frame] == 1);
  EXPECT_LT(wrong, std::min(std::ranges::count(labels, 0), std::ranges::count(labels, 1)) / 4);
}

TEST(DenseTargets, MasksFollowTheNoiseOrElseWhatTheSpeechLeaves) {
  ModelConfig config{.network = NetworkKind::dense, .frame = 4};
  config.dense = {.target = DenseTarget::ratio_mask, .extras = {.binary_mask_weight = 1, .binary_mask_snr = -3}};
  config.resolve();
  const auto logs = [](std::vector<float> powers) {
    Matrix frame(1, 3);
    std::ranges::transform(powers, frame.values().begin(), logf);
    return frame;
  };
  FramePair pair{"a", logs({100, 100, 100}), logs({9, 36, 200}), logs({16, 108, 200})};
  ThreadPool pool(1);
  const DenseTargets targets(config, std::nullopt, {pair}, pool);
  EXPECT_LT(max_difference(targets.of(pair).values(), std::vector<float>{0.6F, 0.5F, std::sqrt(0.5F), 1, 0, 1}), 1e-4);
  pair.noise = {};
  EXPECT_LT(max_difference(targets.of(pair).values(), std::vector<float>{0.3F, 0.6F, 1, 0, 1, 1}), 1e-4);
}

TEST(DenseCoding, PostProcessingKeepsOrAveragesWhereTheMaskIsHigh) {
  const DenseCoding coding{
      .target = DenseTarget::spectrum, .output = {std::vector(4, 0.0F), std::vector(4, 1.0F)}, .post_processes = true};
  std::vector<float> outputs{6, 6, 6, 6};
  for (const float mask : {0.91F, 0.89F, 0.61F, 0.59F}) outputs.push_back(std::log(mask / (1 - mask)));
  std::vector<float> log_powers;
  for (const float gain : coding.to_gains(std::vector(4, 10.0F), outputs))
    log_powers.push_back(10 + 2 * std::log(gain));
  EXPECT_LT(max_difference(log_powers, std::vector<float>{10, 8, 8, 6}), 1e-5);
}

TEST(DenseCommands, ChooseLogMmseOrEqualisationWhenEnhancing) {
  const ScratchFolder folder;
  write_synthetic_pairs(folder.path(), 8000, 2, 0);
  const RunResult training =
      run_quell({"train", "--network=dense", "--noisy", folder / "noisy", "--clean", folder / "clean", "--out",
                 folder / "run", "--rate=8000", "--hidden=8", "--steps=3", "--batch=16", "--target=spectrum",
                 "--activation=sigmoid", "--pretrain-epochs=1"});
  ASSERT_EQ(training.status, 0) << training;
  const auto enhance = [&](const std::string& out, const std::string& model, const std::string& option) {
    return run_quell(
        {"enhance", folder / "noisy", folder / out, "--model", model, option, "--spectra", folder / (out + ".pfile")});
  };
  const auto spectra = [&](const std::string& out) {
    return open_features(folder / (out + ".pfile"))->next().value().frames;
  };
  const std::string model = folder / "run/model.safetensors";
  ASSERT_EQ(enhance("none", model, "--quiet").status, 0);
  ASSERT_EQ(enhance("beta", model, "--equalise=beta").status, 0);
  EXPECT_GT(variances(reference_of(spectra("beta"))).mean(), 2 * variances(reference_of(spectra("none"))).mean());
  EXPECT_EQ(enhance("classic", "logmmse", "--quiet").status, 0);
  EXPECT_THAT(enhance("no", "logmmse", "--equalise=beta").err, HasSubstr("need a dense model"));
  EXPECT_THAT(enhance("no", model, "--post-process=true").err, HasSubstr("binary-mask-weight"));
}

TEST(DenseCommands, TrainTakesLabelsFromAPfileAndNamesOneOutOfRange) {
  const ScratchFolder folder;
  const auto writer = create_features(folder / "a.pfile", {});
  writer->write({.frames = random_matrix(3, 129, 1), .label_columns = 2, .labels = {9, 0, 9, 1, 9, 4}});
  writer->commit();
  const auto train = [&](const std::string& column, const std::string& classes) {
    return run_quell({"train", "--network=dense", "--noisy", folder / "a.pfile", "--clean", folder / "a.pfile", "--out",
                      folder / (column + classes), "--rate=8000", "--hidden=8", "--steps=2", "--label-weight=1",
                      "--label-column", column, "--label-classes", classes});
  };
  EXPECT_THAT(train("1", "4").err, HasSubstr("a:0: frame 2 has the label 4"));
  EXPECT_THAT(train("2", "5").err, HasSubstr("has no label column 2"));
  EXPECT_EQ(train("1", "5").status, 0);
}

}  // namespace
}  // namespace quell
