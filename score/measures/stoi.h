#pragma once

#include "base/error.h"
#include "io/sample_store.h"

namespace quell {

/// A reference that no system can be scored on.
class TooLittleSpeech : public Error {
 public:
  using Error::Error;
};

struct Intelligibility {
  double stoi;   ///< Taal, Hendriks, Heusdens and Jensen, 2011.
  double estoi;  ///< Jensen and Taal, 2016.
};

/// Both measures for two signals of one length. Throws TooLittleSpeech if `clean` does not fill one segment.
Intelligibility intelligibility(const SampleStore& clean, const SampleStore& degraded, int rate);

}  // namespace quell
