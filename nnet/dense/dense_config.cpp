#include "nnet/dense/dense_config.h"

#include "base/error.h"

namespace quell {

std::string DenseShape::layer_name(int layer) { return fmt::format("layers.{}", layer); }

void DenseConfig::declare(Settings& settings) {
  settings.section("Dense network");
  settings.add("hidden", hidden, {1, 1 << 20}, "the size of each hidden layer");
  settings.add_choice("activation", activation,
                      {{"relu", Activation::relu}, {"sigmoid", Activation::sigmoid}, {"linear", Activation::linear}},
                      "the hidden layers' activation");
  settings.add("context", context, {1, 1001}, "frames in the input window");
  settings.add("lookahead", lookahead, {0, 1000}, "frames of the window after the enhanced one; half, unless given");
  settings.add("noise-frames", noise_frames, {0, 1000},
               "the mean of a recording's first N frames joins the input as a noise estimate; 0 for none");
  settings.add_choice(
      "target", target,
      {{"mask", DenseTarget::mask}, {"ratio-mask", DenseTarget::ratio_mask}, {"spectrum", DenseTarget::spectrum}},
      "what the network predicts");
  settings.add_choice("equalise", equalise,
                      {{"none", Equalisation::none}, {"alpha", Equalisation::alpha}, {"beta", Equalisation::beta}},
                      "give an estimated spectrum the variance of clean speech, bin by bin (alpha) or over all (beta)");
  extras.declare(settings);
  settings.add("post-process", post_process, "keep the noisy bin where the predicted binary mask is sure of speech");
}

void DenseConfig::resolve() {
  lookahead = lookahead.value_or((context - 1) / 2);
  if (*lookahead >= context) throw UsageError("lookahead ({}) must be less than context ({})", *lookahead, context);
  extras.validate();
  if (equalise != Equalisation::none && target != DenseTarget::spectrum) {
    throw UsageError("equalise needs a model with target = spectrum");
  }
  if (post_process && !extras.has_binary_mask())
    throw UsageError("post-process needs a model with a binary-mask-weight");
}

WindowLayout DenseConfig::layout(int bins) const {
  return {bins, context - 1 - lookahead.value(), lookahead.value(), noise_frames > 0};
}

DenseShape DenseConfig::shape(int bins) const {
  const bool is_mask = target != DenseTarget::spectrum;
  DenseShape result{hidden, activation};
  result.parts = extras.parts(is_mask ? OutputPart::Kind::shares : OutputPart::Kind::values, bins);
  if (is_mask && result.parts.empty()) result.output_activation = Activation::sigmoid;
  result.sizes.insert(result.sizes.begin(), layout(bins).width());
  result.sizes.push_back(result.parts.empty() ? bins : result.parts.back().first + result.parts.back().count);
  return result;
}

}  // namespace quell
