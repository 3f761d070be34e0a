#pragma once

#include "score/measures/alignment.h"
#include "trainer/data/pair_samples.h"

// Finds pairs that would teach a network the wrong thing: unrelated, shifted in time, or with their sides swapped.

namespace quell {

struct PairFinding {
  std::string name;
  int rate = 0;
  Alignment alignment;  ///< Of the noisy side. A pair that is too short to tell counts as related.
  /// By how much the noisy side's frames are louder than the clean one's, in the mean and apart from any gain.
  double level_difference_db = 0;
  bool knows_gain = false;  ///< Whether some frames are nearly the same on both sides.

  /// What is clearly wrong with the pair; empty if nothing is.
  std::string fault() const;
};

PairFinding examine_pair(const PairSamples& pair, int rate);

/// The lag that the pairs of a sample share, which is mostly 0. Throws an Error that says what is wrong, and with
/// which, if many are faulty beyond that.
int64_t common_lag(std::vector<PairFinding> sample);

}  // namespace quell
