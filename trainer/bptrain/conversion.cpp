#include "trainer/bptrain/conversion.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "io/norm_file.h"
#include "io/output_file.h"
#include "nnet/dense/dense_coding.h"
#include "trainer/bptrain/arguments.h"
#include "trainer/bptrain/wts_file.h"
#include "trainer/devices.h"

namespace quell {
namespace {

Normaliser read_norm_for(const std::filesystem::path& path, const Framing& framing) {
  Normaliser normaliser = read_norm_file(path);
  if (std::ssize(normaliser.mean) != framing.bins()) {
    throw FileError(path, "has {} bins, but frames of {} samples at {} Hz have {}; check --rate, or give --frame",
                    normaliser.mean.size(), framing.frame, framing.rate, framing.bins());
  }
  return normaliser;
}

ModelConfig config_for(const std::filesystem::path& path, const std::vector<int>& sizes, const ImportOptions& options) {
  ModelConfig config{.network = NetworkKind::dense, .rate = options.rate, .frame = options.frame};
  config.window = WindowShape::hamming;
  const int bins = options.frame.value_or(Framing::standard(options.rate).frame) / 2 + 1;
  if (sizes.size() < 3) throw FileError(path, "has no hidden layer");
  if (sizes.back() != bins || sizes.front() % bins != 0) {
    throw FileError(path, "has layers of {}, which do not fit spectra of {} bins; check --rate, or give --frame",
                    fmt::join(sizes, ","), bins);
  }
  // A window is all but always odd, so an even number of spectra ends with the noise estimate.
  const int spectra = sizes.front() / bins;
  const int context = options.context.value_or(spectra % 2 == 0 ? spectra - 1 : spectra);
  if (context != spectra && context + 1 != spectra) {
    throw FileError(path, "takes {} spectra, which is not a context of {} with or without a noise estimate", spectra,
                    context);
  }
  config.dense = {.hidden = {sizes.begin() + 1, sizes.end() - 1},
                  .activation = options.activation,
                  .context = context,
                  .lookahead = options.lookahead,
                  .noise_frames = context < spectra ? kBptrainNoiseFrames : 0,
                  .target = DenseTarget::spectrum};
  config.resolve();
  return config;
}

/// Given the mean input, a network answers with something near its mean target: zero if the targets were normalised,
/// and else a spectrum at the level of the inputs.
bool gives_normalised_spectra(const Model& model, const Normaliser& input) {
  const auto backend = open_cpu()->open_backend(1);
  const Network network(*backend, model.config.graph(), model.weights);
  const Tensor mean_input(*backend, 1, network.graph().input_cols());
  const Tensor output(*backend, 1, network.graph().output_cols());
  ForwardPass(*backend, network, 1, 1).run(mean_input, output);
  const Matrix answer = download(*backend, output);
  double from_zero = 0;
  double from_inputs = 0;
  for (int bin = 0; bin < answer.cols(); ++bin) {
    from_zero += std::abs(answer(0, bin));
    from_inputs += std::abs(answer(0, bin) - input.mean[bin]);
  }
  // Clean speech lies well below its mixture with noise, so the line is not drawn half way.
  return 2 * from_zero < from_inputs;
}

Normaliser presumed_target_norm(const Model& model, const Normaliser& input, Reporter& reporter) {
  if (gives_normalised_spectra(model, input)) {
    reporter.note("Without --target-norm, the targets are taken to be normalised by --norm");
    return input;
  }
  reporter.note("The network's outputs are too large to be normalised, and are taken as plain log power spectra");
  return {std::vector<float>(input.mean.size(), 0), std::vector<float>(input.mean.size(), 1)};
}

DenseWeights without_extra_outputs(DenseWeights network, int bins) {
  const int last = network.layers() - 1;
  for (const std::string& name : {DenseShape::weight_name(last), DenseShape::bias_name(last)}) {
    Weights::Array array = network.weights.arrays().at(name);
    array.values.resize(array.values.size() / array.shape.front() * bins);
    array.shape.front() = bins;
    network.weights.set(name, std::move(array));
  }
  network.sizes.back() = bins;
  return network;
}

}  // namespace

void declare_bptrain_dropout(Settings& settings, DropoutRates& rates, std::string help) {
  const auto parse = [&rates](std::string_view text) {
    const auto words = split(text, ',');
    const auto is_rate = [](std::optional<float> rate) { return rate && *rate >= 0 && *rate < 1; };
    const auto input = to_number<float>(words.front());
    const auto hidden = to_number<float>(words.back());
    if (words.size() != 2 || !is_rate(input) || !is_rate(hidden)) {
      throw UsageError("dropout must be two shares below 1, such as 0.1,0.2, not '{}'", text);
    }
    rates = {input.value(), hidden.value()};
  };
  const auto print = [&rates] { return fmt::format("{},{}", rates.input, rates.hidden); };
  settings.add({.name = "dropout", .value_name = "IN,HIDDEN", .help = std::move(help), .parse = parse, .print = print});
}

void ImportOptions::declare(Settings& settings) {
  settings.add("norm", norm, "FILE", "the norm file that the network was trained with").required();
  settings.add("rate", rate, {1000, 192000}, "the sample rate of its training audio").required().value_name = "HZ";
  settings.add("target-norm", target_norm, "FILE", "the norm file that was applied to its targets, if it was another");
  settings.add_choice("activation", activation, {{"relu", Activation::relu}, {"sigmoid", Activation::sigmoid}},
                      "its hidden layers' activation");
  declare_bptrain_dropout(settings, dropout, "the visible_omit and hid_omit that it was trained with");
  settings.add("frame", frame, {4, 16384}, "samples in a frame; 32 ms, unless given");
  settings.add("context", context, {1, 1001}, "its fea_context; the odd number that fits, unless given");
  settings.add("lookahead", lookahead, {0, 1000}, "frames of the window after the target; half, unless given");
}

Model import_wts(const std::filesystem::path& path, const ImportOptions& options, Reporter& reporter) {
  DenseWeights network = read_wts(path);
  network.remove_dropout(options.dropout);
  Model model{config_for(path, network.sizes, options), std::move(network.weights)};
  DenseCoding coding{DenseTarget::spectrum, read_norm_for(options.norm, model.config.framing())};
  coding.output = options.target_norm.empty() ? presumed_target_norm(model, coding.input, reporter)
                                              : read_norm_for(options.target_norm, model.config.framing());
  coding.store(model.weights);
  return model;
}

std::array<std::filesystem::path, 3> wts_outputs(const std::filesystem::path& path) {
  return {path, std::filesystem::path(path).replace_extension(".input.norm"),
          std::filesystem::path(path).replace_extension(".target.norm")};
}

void export_wts(const Model& model, const std::filesystem::path& path, const DropoutRates& dropout,
                Reporter& reporter) {
  const DenseConfig& dense = model.config.dense;
  if (model.config.network != NetworkKind::dense || dense.target != DenseTarget::spectrum ||
      dense.activation == Activation::linear) {
    throw Error("a .wts file can hold only a dense network with target = spectrum and ReLU or sigmoid layers");
  }
  const int bins = model.config.framing().bins();
  DenseWeights network = without_extra_outputs({dense.shape(bins).sizes, model.weights}, bins);
  network.expect_dropout(dropout);
  const DenseCoding coding = DenseCoding::load(model.weights, dense.target, bins);
  const auto [weights_path, input_norm, target_norm] = wts_outputs(path);
  write_norm_file(input_norm, coding.input);
  write_norm_file(target_norm, coding.output);
  write_file(weights_path, encode_wts(network));

  if (dense.equalise != Equalisation::none || dense.post_process) {
    reporter.warn("a .wts file has no place for the model's equalisation or post-processing");
  }
  if (dense.noise_frames != 0 && dense.noise_frames != kBptrainNoiseFrames) {
    reporter.warn(fmt::format("the model estimates the noise from {} frames, but BPtrain does so from {}",
                              dense.noise_frames, kBptrainNoiseFrames));
  }
  reporter.note(fmt::format(
      "Wrote {} for layersizes={} fea_dim={} fea_context={} targ_offset={} activation={} norm_file={}, with targets "
      "normalised by {}",
      path.string(), fmt::join(network.sizes, ","), bins, dense.context, dense.layout(bins).past,
      dense.activation == Activation::relu ? "relu" : "sigmoid", input_norm.string(), target_norm.string()));
}

}  // namespace quell
