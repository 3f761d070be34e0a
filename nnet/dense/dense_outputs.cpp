#include "nnet/dense/dense_outputs.h"

#include "base/error.h"

namespace quell {

void ExtraOutputs::declare(Settings& settings) {
  settings.section("Extra outputs of a dense network");
  settings.add("binary-mask-weight", binary_mask_weight, {0, 1e6},
               "the weight of the ideal binary mask's squared error, summed over the bins; 0 for no such output");
  settings.add("binary-mask-snr", binary_mask_snr, {-60, 60}, "the mask is 1 where a bin's SNR is above this many dB");
  settings.add("mfcc-weight", mfcc_weight, {0, 1e6}, "the weight of the clean MFCCs' mean squared error");
  settings.add("mfccs", mfccs, {1, 1000}, "how many MFCCs, and mel filters");
  settings.add("label-weight", label_weight, {0, 1e6}, "the weight of the cross-entropy on a pfile's labels");
  settings.add("label-classes", label_classes, {0, 1 << 20}, "how many classes the labels have, counted from 0");
  settings.add("label-column", label_column, {0, 1 << 20}, "which of the pfile's label columns, counted from 0");
}

void ExtraOutputs::validate() const {
  if (has_labels() && label_classes < 2) throw UsageError("label-weight needs label-classes of 2 or more");
}

std::vector<OutputPart> ExtraOutputs::parts(OutputPart::Kind target_kind, int bins) const {
  std::vector<OutputPart> all{{target_kind, 0, bins, 1 / static_cast<float>(bins)}};
  const auto add = [&](OutputPart::Kind kind, int count, float weight) {
    all.push_back({kind, all.back().first + all.back().count, count, weight});
  };
  if (has_binary_mask()) add(OutputPart::Kind::shares, bins, binary_mask_weight);
  if (has_mfccs()) add(OutputPart::Kind::values, mfccs, mfcc_weight / static_cast<float>(mfccs));
  if (has_labels()) add(OutputPart::Kind::classes, label_classes, label_weight);
  if (all.size() == 1) all.clear();
  return all;
}

}  // namespace quell
