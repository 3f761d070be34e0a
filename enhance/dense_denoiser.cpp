#include "enhance/dense_denoiser.h"

#include <algorithm>

#include "features/log_spectra.h"
#include "nnet/buffer.h"
#include "nnet/dense/dense_coding.h"
#include "nnet/graph/forward_pass.h"

namespace quell {
namespace {

struct DenseDenoiser final : Denoiser {
  DenseDenoiser(Backend& backend, const Model& model)
      : config(model.config),
        layout(config.dense.layout(config.framing().bins())),
        coding(DenseCoding::load_for_enhancing(model.weights, config.dense, layout.bins)),
        network(backend, config.graph(), model.weights) {}

  Framing framing(int /*rate*/) const override { return config.framing(); }
  int delay(int /*rate*/) const override { return config.delay().value(); }
  GainEstimators start_streams(Backend& backend, const StreamRequest& request) const override;

  ModelConfig config;
  WindowLayout layout;
  DenseCoding coding;
  Network network;
};

/// Runs the operations of training's forward pass on each run of frames whose context has arrived.
class DenseEstimator final : public GainEstimator {
 public:
  DenseEstimator(const DenseDenoiser& model, Backend& backend, int rows)
      : model_(model),
        backend_(backend),
        rows_(rows),
        bins_(model.layout.bins),
        frames_(backend, std::max(rows_ + model.layout.frames(), model.config.dense.noise_frames) * bins_),
        noise_estimate_(backend, bins_),
        opening_(backend, 1),
        windows_(backend, rows_),
        pass_(backend, model.network, 1, rows_),
        input_(backend, rows_, model.layout.width()),
        output_(backend, rows_, model.network.graph().output_cols()),
        host_frames_(frames_.size()),
        host_windows_(rows_),
        host_estimates_(rows_, output_.view().stride) {
    kept_.reserve((rows_ + model.layout.frames() + model.config.dense.noise_frames) * bins_);
  }

  int frames_at_once() const override { return rows_; }

  void push(std::span<const Complex> spectra, bool is_last, std::vector<Complex>& gains) override {
    for (; !spectra.empty(); spectra = spectra.subspan(bins_), ++seen_) {
      kept_.resize(kept_.size() + bins_);
      mean_log_power(spectra.first(bins_), std::span(kept_).last(bins_));
    }
    if (!is_last && seen_ < model_.config.dense.noise_frames) return;

    const int64_t ready = is_last ? seen_ : seen_ - model_.layout.future;
    if (done_ == 0 && ready > 0 && model_.layout.has_noise_estimate) estimate_noise();
    while (done_ < ready) estimate_gains(static_cast<int>(std::min<int64_t>(ready - done_, rows_)), gains);

    kept_.erase(kept_.begin(), kept_.begin() + (first_needed() - first_kept_) * bins_);
    first_kept_ = first_needed();
  }

  void reset() override {
    kept_.clear();
    first_kept_ = seen_ = done_ = 0;
  }

 private:
  int64_t first_needed() const { return std::max<int64_t>(done_ - model_.layout.past, 0); }

  std::span<const float> noisy(int64_t first, int64_t count) const {
    return std::span(kept_).subspan((first - first_kept_) * bins_, count * bins_);
  }

  void upload_normalised(int64_t first, int64_t count) {
    const auto frames = std::span(host_frames_).first(count * bins_);
    std::ranges::copy(noisy(first, count), frames.begin());
    for (int64_t row = 0; row < count; ++row) model_.coding.input.apply(frames.subspan(row * bins_, bins_));
    frames_.upload(backend_, frames);
  }

  void estimate_noise() {
    const Segment start{0, std::min<int64_t>(seen_, model_.config.dense.noise_frames)};
    upload_normalised(0, start.count);
    opening_.upload(backend_, {&start, 1});
    backend_.segment_means(frames_.data(), bins_, opening_.span(), noise_estimate_.data());
  }

  void estimate_gains(int rows, std::vector<Complex>& gains) {
    const int64_t first = first_needed();
    upload_normalised(first, std::min(done_ + rows + model_.layout.future, seen_) - first);
    const auto windows = std::span(host_windows_).first(rows);
    for (int row = 0; row < rows; ++row) windows[row] = Window::in({-first, seen_}, 0, done_ + row);
    windows_.upload(backend_, windows);

    backend_.gather_windows({model_.layout, frames_.data(), noise_estimate_.data(), windows_.data()}, {},
                            input_.view().first_rows(rows));
    const TensorView estimates = output_.view().first_rows(rows);
    pass_.run(input_.view().first_rows(rows), estimates);
    backend_.copy_out(estimates.data, host_estimates_.values().data(), rows * host_estimates_.row(0).size_bytes());
    for (int row = 0; row < rows; ++row) {
      const auto of_frame =
          model_.coding.to_gains(noisy(done_ + row, 1), host_estimates_.row(row).first(estimates.cols));
      gains.insert(gains.end(), of_frame.begin(), of_frame.end());
    }
    done_ += rows;
  }

  const DenseDenoiser& model_;
  Backend& backend_;
  int rows_;
  int bins_;

  std::vector<float> kept_;  // The noisy log power spectra from frame `first_kept_` on.
  int64_t first_kept_ = 0;
  int64_t seen_ = 0;
  int64_t done_ = 0;

  Buffer<float> frames_, noise_estimate_;
  Buffer<Segment> opening_;
  Buffer<Window> windows_;
  ForwardPass pass_;
  Tensor input_, output_;
  std::vector<float> host_frames_;
  std::vector<Window> host_windows_;
  Matrix host_estimates_;  // Padded like the tensor.
};

GainEstimators DenseDenoiser::start_streams(Backend& backend, const StreamRequest& request) const {
  return request.each(
      [&] { return std::make_unique<DenseEstimator>(*this, backend, std::min(request.most_frames, 256)); });
}

}  // namespace

std::unique_ptr<Denoiser> make_dense_denoiser(Backend& backend, const Model& model) {
  return std::make_unique<DenseDenoiser>(backend, model);
}

}  // namespace quell
