#include "nnet/band/band_network.h"

namespace quell {
namespace {

std::map<std::string, Tensor> upload_arrays(Backend& backend, const BandConfig& config, const Weights& weights,
                                            Precision precision) {
  std::map<std::string, Tensor> tensors;
  for (const BandArray& array : config.arrays()) {
    tensors[array.name] =
        Tensor(backend, weights.matrix(array.name, array.shape), array.is_operand() ? precision : Precision::fp32);
    if (array.role == BandArray::Role::weights) tensors[array.name].pack(backend);
  }
  backend.wait();  // Other back ends may read the weights next.
  return tensors;
}

}  // namespace

BandLayers::BandLayers(const BandConfig& config, const std::function<TensorView(const std::string&)>& find)
    : first{find("first.weight"), find("first.bias")},
      embedding(find("band")),
      norm(find("norm.weight")),
      last{find("last.weight"), find("last.bias")} {
  for (int block = 0; block < config.depth; ++block) {
    const auto part = [&](const char* name) { return find(fmt::format("blocks.{}.{}", block, name)); };
    blocks.push_back({{part("time_norm.weight"), part("time_in.weight"), part("time_in.bias"), part("taps"),
                       part("tap_bias"), part("time_out.weight"), part("time_out.bias"), BandConfig::dilation(block)},
                      {part("band_norm.weight"), part("band_in.weight"), part("band_in.bias"), part("mix"),
                       part("band_out.weight"), part("band_out.bias")}});
  }
}

BandNetwork::BandNetwork(Backend& backend, const BandConfig& config, const Weights& weights, Precision precision)
    : tensors_(upload_arrays(backend, config, weights, precision)),
      layers_(config, [this](const std::string& name) { return tensors_.at(name).view(); }) {}

BandHistory::BandHistory(Backend& backend, const BandConfig& config, int clips, Precision precision)
    : features(backend, clips) {
  for (int block = 0; block < config.depth; ++block) {
    const ClipShape kept{clips, TimeHalf{.dilation = BandConfig::dilation(block)}.reach()};
    hidden.emplace_back(backend, kept.rows(), 2 * config.width, precision);
  }
}

void BandHistory::forget(Backend& backend, int clip) const {
  backend.clear(features.data() + clip, sizeof(FeatureMemory));
  for (const Tensor& rings : hidden) {
    const int rows = rings.view().rows / static_cast<int>(features.size());
    rings.clear(backend, clip * rows, rows);
  }
}

BandActivations::BandActivations(Backend& backend, const BandConfig& config, ClipShape largest, Precision precision,
                                 Use use)
    : layout_(config.layout()),
      powers_(backend, largest.all_frames()),
      levels_(backend, largest.all_frames()),
      trends_(backend, largest.all_frames(), kBandBins),
      features_(backend, largest.rows(), kBandInputs, precision),
      normed_(backend, largest.rows(), config.width, precision),
      narrow_(backend, largest.rows(), config.width, precision),
      hidden_(backend, largest.rows(), 2 * config.width, precision),
      wide_(backend, largest.rows(), 2 * config.width, precision),
      wide_error_(backend, use == Use::training ? largest.rows() : 0, 2 * config.width, precision),
      output_(backend, largest.rows(), layout_.outputs()) {
  values_.resize(use == Use::training ? 2 * config.depth + 1 : 2);
  for (Tensor& values : values_) values = Tensor(backend, largest.rows(), config.width, precision);
}

HalfScratch BandActivations::scratch(int rows) const {
  const auto used = [rows](TensorView tensor) { return tensor.first_rows(rows); };
  return {used(normed_), used(narrow_), used(hidden_), used(wide_), wide_error_};
}

TensorView BandActivations::forward(Backend& backend, const BandLayers& layers, TensorView spectra, ClipShape shape,
                                    BandHistory* history) const {
  if (shape.rows() > output_.view().rows) {
    throw Error("{} frames do not fit a batch of {}", shape.all_frames(), powers_.size());
  }
  const auto used = [&](TensorView tensor) { return tensor.first_rows(shape.rows()); };
  const HalfScratch inside = scratch(shape.rows());

  backend.frame_powers(spectra, powers_.data());
  backend.band_features({shape, spectra, powers_.data(), history != nullptr ? history->features.data() : nullptr,
                         levels_.data(), trends_.view().first_rows(shape.all_frames()), used(features_), layout_});
  backend.dense(used(features_), layers.first, {}, used(input_of(0)));
  backend.add_rows(layers.embedding, used(input_of(0)));

  int half = 0;
  for (const BandLayers::Block& block : layers.blocks) {
    const TimeHistory past =
        history != nullptr ? TimeHistory{history->hidden[half / 2], history->frames} : TimeHistory{};
    backend.time_half(used(input_of(half)), block.time, shape, past, inside, used(input_of(half + 1)));
    backend.band_half(used(input_of(half + 1)), block.band, inside, used(input_of(half + 2)));
    half += 2;
  }
  if (history != nullptr) history->frames += shape.frames;

  backend.rms_norm(used(input_of(half)), layers.norm, inside.normed);
  backend.dense(inside.normed, layers.last, {}, used(output_));
  return used(output_);
}

}  // namespace quell
