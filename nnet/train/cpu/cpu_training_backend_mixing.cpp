// Mixing on the CPU. A thread makes a whole clip.

#include <algorithm>
#include <vector>

#include "features/fft.h"
#include "nnet/cpu/eigen_views.h"
#include "nnet/train/cpu/cpu_training_backend.h"

namespace quell {
namespace {

/// `samples` is a whole number of blocks.
void reverberate(std::vector<float>& samples, const Bin* room, int room_blocks) {
  const auto blocks = static_cast<int>(samples.size() / kRoomBlock);
  RealFft fft(2 * kRoomBlock);
  samples.insert(samples.begin(), kRoomBlock, 0);
  std::vector<Complex> heard(blocks * kRoomBins);
  for (int block = 0; block < blocks; ++block) {
    fft.forward(std::span(samples).subspan(block * kRoomBlock, 2 * kRoomBlock),
                std::span(heard).subspan(block * kRoomBins, kRoomBins));
  }
  samples.clear();
  const auto response = Eigen::ArrayXXcf::Map(reinterpret_cast<const Complex*>(room), kRoomBins, room_blocks);
  const auto input = Eigen::ArrayXXcf::Map(heard.data(), kRoomBins, blocks);
  Eigen::ArrayXcf sum(kRoomBins);
  std::vector<float> wrapped(2 * kRoomBlock);
  for (int block = 0; block < blocks; ++block) {
    sum.setZero();
    for (int lag = 0; lag < std::min(room_blocks, block + 1); ++lag) sum += response.col(lag) * input.col(block - lag);
    fft.inverse({sum.data(), kRoomBins}, wrapped);
    samples.insert(samples.end(), wrapped.begin() + kRoomBlock, wrapped.end());
  }
}

/// The track at its final level, with a row for each frame.
cpu::FrameArray spectra_of(const MixJob& job, const Track& track) {
  std::vector<float> samples(job.room_blocks() * kRoomBlock);
  for (int i = 0; i < job.samples(); ++i) samples[i] = track.sample(job.pool, job.interpolation, i);
  if (track.room.count > 0)
    reverberate(samples, job.rooms + track.room.first * kRoomBins, static_cast<int>(track.room.count));
  samples.insert(samples.begin(), job.frame - job.hop, 0);

  RealFft fft(job.frame);
  std::vector<float> windowed(job.frame);
  cpu::FrameArray spectra(job.shape.frames, 2 * job.bins());
  for (int frame = 0; frame < job.shape.frames; ++frame) {
    std::transform(job.window, job.window + job.frame, &samples[frame * job.hop], windowed.begin(), std::multiplies());
    fft.forward(windowed, {reinterpret_cast<Complex*>(spectra.row(frame).data()), static_cast<size_t>(job.bins())});
  }
  cpu::RowArray filter(spectra.cols());
  for (int bin = 0; bin < job.bins(); ++bin) filter.segment(2 * bin, 2) = track.filter_gain(bin, job.bins());
  spectra.rowwise() *= filter;
  spectra *= track.gain_for(static_cast<float>(2 * spectra.cast<double>().square().mean()));
  return spectra;
}

}  // namespace

void CpuTrainingBackend::mix(const MixJob& job) {
  job.require_shapes();
  for_each_index(job.shape.clips, [&](int clip) {
    const MixPlan& plan = job.plan_of(clip);
    auto noisy = cpu::rows_of(job.noisy, clip * job.shape.frames, job.shape.frames);
    auto clean = cpu::rows_of(job.clean, clip * job.shape.frames, job.shape.frames);
    noisy = clean = spectra_of(job, plan.tracks[0]);
    for (const Track& track : std::span(plan.tracks).subspan(1)) {
      if (track.cut_count > 0) noisy += spectra_of(job, track);
    }
    const int removed = 2 * std::max(job.bins() - plan.kept_bins, 0);
    noisy.rightCols(removed).setZero();
    clean.rightCols(removed).setZero();
  });
}

void CpuTrainingBackend::code_frames(const FrameCodingJob& job) {
  require_shape(job.clean, job.noisy.rows, job.noisy.cols, "a batch of clean spectra");
  for_each_row(job.noisy, [&](int frame) {
    for (int bin = 0; bin < job.bins(); ++bin) job.code(frame, bin);
  });
}

}  // namespace quell
