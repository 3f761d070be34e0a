#include "nnet/band/band_front_end.h"

namespace quell {

BandFrontEnd::BandFrontEnd(Backend& backend, const BandConfig& config, const Framing& framing, int clips,
                           int most_frames, Precision precision)
    : backend_(backend),
      job_{{clips, most_frames}, config.layout(framing), config.level_rule(framing)},
      last_levels_(backend, clips),
      levels_(backend, clips * most_frames),
      last_trends_(backend, clips, layout().points_seen()),
      powers_(backend, clips * most_frames, layout().points_seen()),
      trends_(backend, clips * most_frames, layout().points_seen()),
      features_(backend, clips * most_frames * layout().bands(), kBandInputs, precision) {
  job_.last_levels = last_levels_.data();
  job_.last_trends = last_trends_;
  job_.levels = levels_.data();
  job_.powers = powers_;
  job_.trends = trends_;
}

TensorView BandFrontEnd::run(TensorView spectra) const {
  BandFeatures job = job_;
  job.shape = {job_.shape.clips, std::min(spectra.rows / job_.shape.clips, job_.shape.frames), layout().bands()};
  require_shape(spectra, job.shape.all_frames(), 2 * layout().bins(), "a batch of spectra");
  job.spectra = spectra;
  job.features = features_.view().first_rows(job.shape.rows());
  backend_.band_features(job);
  return job.features;
}

void BandFrontEnd::follow(const BandFrontEnd& leader) {
  job_.last_levels = leader.job_.last_levels;
  job_.last_trends = leader.job_.last_trends;
}

void BandFrontEnd::forget(int first_clip, int count) const {
  backend_.clear(last_levels_.data() + first_clip, count * sizeof(RunningLevel));
  last_trends_.clear(backend_, first_clip, count);
}

}  // namespace quell
