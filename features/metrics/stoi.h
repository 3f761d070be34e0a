#pragma once

#include <span>

namespace quell {

struct Intelligibility {
  double stoi;   ///< Taal, Hendriks, Heusdens and Jensen, 2011.
  double estoi;  ///< Jensen and Taal, 2016.
};

/// Both measures for two signals of one length. Throws an Error if `clean` has too little speech for one segment.
Intelligibility intelligibility(std::span<const float> clean, std::span<const float> degraded, int rate);

}  // namespace quell
