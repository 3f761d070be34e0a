#pragma once

#include "io/sample_store.h"

namespace quell {

struct Intelligibility {
  double stoi;   ///< Taal, Hendriks, Heusdens and Jensen, 2011.
  double estoi;  ///< Jensen and Taal, 2016.
};

/// Both measures for two signals of one length. Throws an Error if `clean` has too little speech for one segment.
Intelligibility intelligibility(const SampleStore& clean, const SampleStore& degraded, int rate);

}  // namespace quell
