#pragma once

#include <vector>

#include "base/settings.h"

namespace quell {

/// A run of the last layer's outputs that predicts one thing.
struct OutputPart {
  enum class Kind {
    values,   ///< As they are, by squared error.
    shares,   ///< Through a sigmoid, by squared error.
    classes,  ///< Through a softmax, by cross-entropy. The target is one column, with the class's number.
  };

  Kind kind = Kind::values;
  int first = 0;
  int count = 0;
  float weight = 1;  ///< The factor on its loss, which is summed over its outputs.

  int target_count() const { return kind == Kind::classes ? 1 : count; }
};

/// What a dense network predicts besides its target (Xu et al., Interspeech 2015). A weight of 0 leaves a part out.
/// The parts follow the target's outputs in the order of these fields.
struct ExtraOutputs {
  float binary_mask_weight = 0;
  float binary_mask_snr = 0;
  float mfcc_weight = 0;
  int mfccs = 40;
  float label_weight = 0;
  int label_classes = 0;
  int label_column = 0;

  void declare(Settings& settings);
  /// Throws a UsageError if some contradict each other.
  void validate() const;

  bool has_binary_mask() const { return binary_mask_weight > 0; }
  bool has_mfccs() const { return mfcc_weight > 0; }
  bool has_labels() const { return label_weight > 0; }

  /// All parts, the target's first; or none if there is only the target.
  std::vector<OutputPart> parts(OutputPart::Kind target_kind, int bins) const;
};

}  // namespace quell
