// The band network's features on the CPU, compiled for each instruction set. A thread takes a clip.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "nnet/band/band_features.h"
#include "nnet/cpu/cpu_backend.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nnet/cpu/band_features.cpp"
#include <hwy/foreach_target.h>
// This must follow it.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quell::cpu::HWY_NAMESPACE {

/// One feature of every point. The edge bands may see past the spectrum, where all is zero.
struct Plane {
  static constexpr int kMargin = kPointsSeen / 2;

  float& operator[](int point) { return values[kMargin + point]; }

  float values[BandLayout::kMostPoints + 2 * kMargin];
};

// Each loop over the points is kept free of branches, so that it is vectorised.
HWY_FLATTEN void write_frame(const BandFeatures& job, int clip, int frame) {
  const BandLayout& layout = job.layout;
  const int points = layout.points_seen(), fine = layout.fine_points_seen();
  const Bin* bins = bins_of(job.spectra, frame);
  float* const powers = job.powers.floats(frame);
  for (int point = 0; point < fine; ++point) powers[point] = bins[point].power();
  for (int point = fine; point < points; ++point) powers[point] = layout.power_at(bins, point);
  const float total = std::reduce(powers, powers + fine);
  const FrameLevel level = job.last_levels[clip].hear(total / static_cast<float>(fine), job.rule);

  Plane planes[kFeaturePlanes];
  for (Plane& plane : planes) std::fill_n(plane.values, points + 2 * Plane::kMargin, 0);
  float* const trends = job.last_trends.floats(clip);
  const FrameScale scale(level);
  for (int point = 0; point < points; ++point) {
    const float log_power = floored_log_power(powers[point], level);
    trends[point] = next_trend(trends[point], log_power, level);
    const PointFeatures features = features_of(log_power, trends[point], scale);
    planes[0][point] = features.planes[0];
    planes[1][point] = features.planes[1];
  }
  for (int point = 0; point < fine; ++point) {
    PointFeatures features{};
    add_phase(bins[point], point, scale, features);
    planes[2][point] = features.planes[2];
    planes[3][point] = features.planes[3];
  }
  for (int band = 0; band < layout.bands(); ++band) {
    float* row = job.features.floats(frame * layout.bands() + band);
    const int first = layout.first_seen(band);
    for (int plane = 0; plane < kFeaturePlanes; ++plane)
      std::memcpy(row + plane * kPointsSeen, &planes[plane][first], sizeof(float) * kPointsSeen);
  }
}

}  // namespace quell::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quell {

namespace cpu {
HWY_EXPORT(write_frame);

void write_frame(const BandFeatures& job, int clip, int frame) { HWY_DYNAMIC_DISPATCH(write_frame)(job, clip, frame); }
}  // namespace cpu

void CpuBackend::band_features(const BandFeatures& job) {
  for_each_index(job.shape.clips, [&](int clip) {
    for (int time = 0; time < job.shape.frames; ++time) cpu::write_frame(job, clip, clip * job.shape.frames + time);
  });
}

}  // namespace quell
#endif
