#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/reporter.h"
#include "nnet/model.h"
#include "trainer/dense/dense_learner.h"

// Between BPtrain's weights and our models.

namespace quell {

/// Declares --dropout IN,HIDDEN: BPtrain's visible_omit and hid_omit.
void declare_bptrain_dropout(Settings& settings, DropoutRates& rates, std::string help);

/// What a weights file does not say about itself.
struct ImportOptions {
  std::filesystem::path norm, target_norm;
  int rate = 0;
  Activation activation = Activation::relu;
  DropoutRates dropout;
  std::optional<int> frame, context, lookahead;

  void declare(Settings& settings);
};

Model import_wts(const std::filesystem::path& path, const ImportOptions& options, Reporter& reporter);

/// The files that `export_wts` writes: the weights, the norm of the inputs and that of the targets.
std::array<std::filesystem::path, 3> wts_outputs(const std::filesystem::path& path);

/// Writes the weights, for use with `dropout`, and beside them the norm files of the inputs and of the targets.
/// Throws an Error if BPtrain could not run the model.
void export_wts(const Model& model, const std::filesystem::path& path, const DropoutRates& dropout, Reporter& reporter);

}  // namespace quell
