#include "score/measure.h"

#include "base/text.h"

namespace quell {

Measure Measure::named(std::string_view key) {
  using enum Better;
  static const Measure known[] = {{"stoi", "STOI", 3, higher},
                                  {"estoi", "ESTOI", 3, higher},
                                  {"si_sdr", "SI-SDR (dB)", 2, higher},
                                  {"ssnr", "SSNR (dB)", 2, higher},
                                  {"lsd", "LSD (dB)", 2, lower},
                                  {"pesq", "PESQ", 2, higher},
                                  {"csig", "CSIG", 2, higher},
                                  {"cbak", "CBAK", 2, higher},
                                  {"covl", "COVL", 2, higher},
                                  {"dnsmos_sig", "DNSMOS SIG", 2, higher},
                                  {"dnsmos_bak", "DNSMOS BAK", 2, higher},
                                  {"dnsmos_ovrl", "DNSMOS OVRL", 2, higher},
                                  {"dnsmos_p808", "DNSMOS P.808", 2, higher}};
  for (const Measure& measure : known) {
    if (measure.key == lower_case(key)) return measure;
  }
  return {std::string(key), std::string(key)};
}

}  // namespace quell
