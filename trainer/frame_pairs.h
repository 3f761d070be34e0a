#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/matrix.h"
#include "base/reporter.h"
#include "base/thread_pool.h"
#include "nnet/model.h"

namespace quell {

/// The log power spectra of one utterance with and without noise, equally long and not empty.
struct FramePair {
  std::string name;
  Matrix noisy, clean;
  Matrix noise;  ///< Of their difference: only from audio, and only for a model that needs it.
  int label_columns = 0;
  std::vector<int32_t> labels;  ///< As in an Utterance: the clean pfile's, or else the noisy one's.
};

/// Reads two sources of audio or of feature files, in parallel. Pairs with nothing to learn from are named and passed
/// over; any other fault is an Error.
std::vector<FramePair> load_frame_pairs(const std::filesystem::path& noisy, const std::filesystem::path& clean,
                                        const ModelConfig& model, ThreadPool& pool, Reporter& reporter);

}  // namespace quell
