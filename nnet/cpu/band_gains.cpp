#include "nnet/cpu/band_gains.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nnet/cpu/band_gains.cpp"
#include <hwy/foreach_target.h>
// This must follow it.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quell::cpu::HWY_NAMESPACE {

HWY_FLATTEN void write_gains(const BandLayout& layout, const int* places, const float* outputs,
                             std::span<Complex> gains) {
  const int bins = static_cast<int>(gains.size()), fine = layout.fine_points();
  // In passes without branches, which are vectorised.
  float real[BandLayout::kMostPoints], imag[BandLayout::kMostPoints];
  for (int point = 0; point < layout.points(); ++point) {
    real[point] = outputs[places[point]];
    imag[point] = outputs[places[point] + 1];
  }
  for (int point = 0; point < fine; ++point) {
    const Bin factor = ComplexMask(real[point], imag[point]).factor();
    real[point] = factor.real;
    imag[point] = factor.imag;
  }
  for (int point = fine; point < layout.points(); ++point) {
    real[point] = ComplexMask(real[point]).gain;
    imag[point] = 0;
  }
  for (int bin = 0; bin < std::min(fine, bins); ++bin) gains[bin] = {real[bin], imag[bin]};
  for (int point = fine - 1; point < layout.points(); ++point) {
    const int end = std::min(layout.end_bin(point), bins);
    for (int bin = layout.first_bin(point); bin < end; ++bin) gains[bin] = {real[point], imag[point]};
  }
  if (bins <= layout.bins()) return;
  float high_gains = 0;
  for (int bin = first_high_bin(layout); bin < layout.bins(); ++bin) high_gains += gains[bin].real();
  std::ranges::fill(gains.subspan(layout.bins()),
                    high_gains / static_cast<float>(layout.bins() - first_high_bin(layout)));
}

}  // namespace quell::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quell::cpu {

HWY_EXPORT(write_gains);

BandGains::BandGains(const BandLayout& layout, int stride) : layout_(layout), places_(layout.points()) {
  for (int band = 0; band < layout.bands(); ++band) {
    for (int mask = 0; mask < layout.masks(); ++mask) {
      const int point = layout.point_masked(band, mask);
      if (point >= 0) places_[point] = band * stride + 2 * mask;
    }
  }
}

void BandGains::write(const float* outputs, std::span<Complex> gains) const {
  HWY_DYNAMIC_DISPATCH(write_gains)(layout_, places_.data(), outputs, gains);
}

}  // namespace quell::cpu
#endif
