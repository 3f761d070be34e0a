// The band network's features on the CPU. A thread takes a clip.
#include <array>

#include "nnet/band/band_features.h"
#include "nnet/cpu/cpu_backend.h"

namespace quell {

namespace {

void write_frame(const BandFeatures& job, int clip, int frame) {
  const BandLayout& layout = job.layout;
  const Bin* bins = bins_of(job.spectra, frame);
  float* const powers = job.powers.floats(frame);
  float* const trends = job.last_trends.floats(clip);
  float total = 0;
  for (int point = 0; point < layout.points_seen(); ++point) {
    powers[point] = layout.power_at(bins, point);
    total += point < layout.fine_points_seen() ? powers[point] : 0;
  }
  const FrameLevel level = job.last_levels[clip].hear(total / static_cast<float>(layout.fine_points_seen()), job.rule);

  // The edge bands may see past the spectrum, where all is zero.
  std::array<PointFeatures, BandLayout::kMostPoints + kPointsSeen> padded;
  PointFeatures* const of_point = padded.data() + kPointsSeen / 2;
  std::fill_n(padded.begin(), kPointsSeen / 2, PointFeatures{});
  std::fill_n(of_point + layout.points_seen(), kPointsSeen / 2, PointFeatures{});
  const FrameScale scale(level);
  for (int point = 0; point < layout.points_seen(); ++point) {
    const float log_power = floored_log_power(powers[point], level);
    trends[point] = next_trend(trends[point], log_power, level);
    of_point[point] = features_of(log_power, trends[point], scale);
    if (point < layout.fine_points_seen()) add_phase(bins[point], point, scale, of_point[point]);
  }
  for (int band = 0; band < layout.bands(); ++band) {
    float* row = job.features.floats(frame * layout.bands() + band);
    const PointFeatures* seen = of_point + layout.first_seen(band);
    for (int plane = 0; plane < kFeaturePlanes; ++plane) {
      for (int i = 0; i < kPointsSeen; ++i) row[plane * kPointsSeen + i] = seen[i].planes[plane];
    }
  }
}

}  // namespace

void CpuBackend::band_features(const BandFeatures& job) {
  for_each_index(job.shape.clips, [&](int clip) {
    for (int time = 0; time < job.shape.frames; ++time) write_frame(job, clip, clip * job.shape.frames + time);
  });
}

}  // namespace quell
