#include "trainer/dense/mixed_dense_task.h"

#include <algorithm>
#include <utility>

#include "nnet/dense/dense_coding.h"
#include "trainer/mixing/mixed_clips.h"
#include "trainer/team_job.h"

namespace quell {
namespace {

/// Mixed clips, with room for one batch of their spectra.
struct MixedSpectra {
  MixedSpectra(Backend& backend, std::unique_ptr<MixedClips> source, int bins)
      : clips(std::move(source)),
        noisy(backend, clips->mixer().shape().all_frames(), 2 * bins),
        clean(backend, clips->mixer().shape().all_frames(), 2 * bins) {}

  std::unique_ptr<MixedClips> clips;
  Tensor noisy, clean;
};

Matrix log_powers_of(const Matrix& parts) {
  Matrix logs(parts.rows(), parts.cols() / 2);
  for (size_t i = 0; float& value : logs.values()) {
    value = log_power(power_of(parts.values()[i], parts.values()[i + 1]));
    i += 2;
  }
  return logs;
}

/// The rows of all ranks, one rank after another.
Matrix download_all(const TaskContext& context, TensorView tensor) {
  Matrix all(int64_t{tensor.rows} * context.ranks.count(), tensor.cols);
  std::ranges::copy(download(context.backend, tensor).values(), &all(context.ranks.share_of(all.rows()).first, 0));
  context.ranks.sum(all.values());
  return all;
}

std::vector<FramePair> first_mixtures(const TaskContext& context, MixedSpectra& spectra) {
  Backend& backend = context.backend;
  constexpr int kFrames = 30'000;
  std::vector<FramePair> pairs;
  const Buffer<int64_t> counter(backend, 1);
  for (int64_t step = 0; step * spectra.clips->mixer().shape().all_frames() * context.ranks.count() < kFrames; ++step) {
    counter.upload(backend, {&step, 1});
    spectra.clips->prepare(step);
    spectra.clips->mixer().mix_spectra(counter.data(), spectra.noisy, spectra.clean);
    const Matrix noisy = download_all(context, spectra.noisy);
    const Matrix clean = download_all(context, spectra.clean);
    Matrix noise = noisy;
    std::ranges::transform(noisy.values(), clean.values(), noise.values().begin(), std::minus());
    pairs.push_back({"", log_powers_of(noisy), log_powers_of(clean), log_powers_of(noise)});
  }
  return pairs;
}

/// Spread evenly over all the clips' frames.
std::vector<Window> windows_in(ClipShape shape, int count) {
  std::vector<Window> windows(count);
  for (int64_t index = 0; index < count; ++index) {
    const int64_t frame = (2 * index + 1) * shape.all_frames() / (2 * count);
    const auto clip = static_cast<int>(frame / shape.frames);
    windows[index] = Window::in({clip * shape.frames, shape.frames}, clip, frame % shape.frames);
  }
  return windows;
}

std::vector<Segment> starts_of_clips(ClipShape shape, int frames) {
  std::vector<Segment> starts(shape.clips);
  for (int clip = 0; clip < shape.clips; ++clip) starts[clip] = {clip * shape.frames, std::min(frames, shape.frames)};
  return starts;
}

struct DeviceNormaliser {
  DeviceNormaliser(Backend& backend, const Normaliser& normaliser) {
    if (normaliser.mean.empty()) return;
    mean = Buffer<float>(backend, normaliser.mean);
    scale = Buffer<float>(backend, normaliser.scale);
  }

  CodeFrames::Scaling scaling() const { return {mean.data(), scale.data()}; }

  Buffer<float> mean, scale;
};

class MixedFrameDataset final : public Dataset {
 public:
  MixedFrameDataset(TrainingBackend& backend, const TrainConfig& config, const DenseCoding& coding,
                    MixedSpectra spectra, int batch_size, int64_t steps_per_epoch)
      : backend_(backend),
        layout_(config.model.dense.layout(config.model.framing().bins())),
        target_(coding.target),
        steps_per_epoch_(steps_per_epoch),
        spectra_(std::move(spectra)),
        input_(backend, coding.input),
        output_(backend, coding.output),
        inputs_(backend, int64_t{shape().all_frames()} * layout_.bins),
        targets_(backend, inputs_.size()),
        noise_estimates_(backend, shape().clips * layout_.bins),
        starts_(backend, starts_of_clips(shape(), config.model.dense.noise_frames)),
        windows_(backend, windows_in(shape(), batch_size)) {}

  int64_t steps_per_epoch() const override { return steps_per_epoch_; }
  void prepare(int64_t step) override { spectra_.clips->prepare(step); }

  void fill(const Batch& batch, const int64_t* step) override {
    spectra_.clips->mixer().mix_spectra(step, spectra_.noisy, spectra_.clean);
    backend_.run({CodeFrames{spectra_.noisy, spectra_.clean, target_, input_.scaling(), output_.scaling(),
                             inputs_.data(), targets_.data()}});
    backend_.aside([&] {
      backend_.gather_windows({{.bins = layout_.bins}, targets_.data(), nullptr, windows_.data()}, {}, batch.target);
    });
    backend_.segment_means(inputs_.data(), layout_.bins, starts_.span(), noise_estimates_.data());
    backend_.gather_windows({layout_, inputs_.data(), noise_estimates_.data(), windows_.data()}, batch.input_dropout,
                            batch.input);
  }

 private:
  ClipShape shape() const { return spectra_.clips->mixer().shape(); }

  TrainingBackend& backend_;
  WindowLayout layout_;
  DenseTarget target_;
  int64_t steps_per_epoch_;
  MixedSpectra spectra_;
  DeviceNormaliser input_, output_;
  Buffer<float> inputs_, targets_, noise_estimates_;
  Buffer<Segment> starts_;
  Buffer<Window> windows_;
};

}  // namespace

Task make_mixed_dense_task(TaskContext& context, const TrainConfig& config, MixCorpus training,
                           std::vector<FramePair> validation) {
  const Framing framing = config.model.framing();
  MixedSpectra spectra(context.backend, std::make_unique<MixedClips>(context, config, std::move(training)),
                       framing.bins());
  const int64_t steps = std::max<int64_t>(spectra.clips->speech_samples() / framing.hop / config.batch, 1);

  // All but the dataset is as for fixed pairs, which stay on the device for what is measured on them.
  TrainConfig on_pairs = config;
  on_pairs.pool = {};
  Task task = make_dense_task(context, on_pairs, corpus_of(first_mixtures(context, spectra)), std::move(validation));
  task.dataset->prepare(0);
  const DenseCoding coding = DenseCoding::load(task.fixed_weights, config.model.dense.target, framing.bins());
  task.dataset = std::make_unique<MixedFrameDataset>(context.backend, config, coding, std::move(spectra),
                                                     task.learner->batch_size(), steps);
  return task;
}

}  // namespace quell
