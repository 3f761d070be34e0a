#pragma once

#include <optional>

#include "base/settings.h"
#include "features/framing.h"
#include "nnet/band/band_config.h"
#include "nnet/dense/dense_config.h"
#include "nnet/weights.h"

namespace quell {

enum class NetworkKind { dense, band };

/// The settings that a model needs in order to run.
struct ModelConfig {
  NetworkKind network = NetworkKind::dense;
  int rate = 16000;
  std::optional<int> frame;
  std::optional<int> hop;
  WindowShape window = WindowShape::hamming;
  DenseConfig dense;
  BandConfig band;

  /// With `only`, the keys of the other network are left out.
  void declare(Settings& settings, std::optional<NetworkKind> only = {});
  /// Fills in the defaults that depend on other settings, and throws a UsageError if some contradict each other.
  /// Everything below needs this first.
  void resolve();

  Framing framing() const { return {rate, frame.value(), hop.value(), window}; }
  Graph graph() const;
  /// The longest that a sample waits in a live stream, in samples. Empty if the network looks ahead, and cannot stream.
  std::optional<int> delay() const;
};

struct Model {
  ModelConfig config;
  Weights weights;

  /// Throws an Error unless the weights are finite and have every array that the configuration calls for.
  void validate() const;
};

}  // namespace quell
