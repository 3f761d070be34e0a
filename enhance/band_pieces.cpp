#include "enhance/band_pieces.h"

#include <algorithm>

namespace quell {

namespace {

class PieceEstimator final : public GainEstimator {
 public:
  PieceEstimator(std::shared_ptr<BandStreams> network, Pieces pieces, int bins)
      : network_(std::move(network)), pieces_(pieces), bins_(bins) {}

  void push(std::span<const Complex> spectra, bool is_last, std::vector<Complex>& gains) override {
    while (!spectra.empty()) {
      // A full piece waits for a further frame, since at the stream's end it needs no margin.
      if (frames() == pieces_.frames) {
        estimate(pieces_.frames - pieces_.margin, gains);
        piece_.erase(piece_.begin(), piece_.end() - 2 * pieces_.margin * bins_);
        done_ = pieces_.margin;
      }
      const auto taken = spectra.first(std::min<size_t>(spectra.size(), (pieces_.frames - frames()) * bins_));
      piece_.insert(piece_.end(), taken.begin(), taken.end());
      spectra = spectra.subspan(taken.size());
    }
    if (is_last && done_ < frames()) estimate(frames(), gains);
  }

  void reset() override {
    piece_.clear();
    done_ = 0;
  }

 private:
  int frames() const { return static_cast<int>(piece_.size() / bins_); }

  void estimate(int end, std::vector<Complex>& gains) {
    for (int frame = 0; frame < frames(); ++frame)
      network_->put(frame, std::span(piece_).subspan(frame * bins_, bins_));
    network_->forget(0);
    network_->run(frames());
    for (; done_ < end; ++done_) network_->write_gains(done_, append(gains, bins_));
  }

  std::shared_ptr<BandStreams> network_;
  Pieces pieces_;
  int bins_;
  std::vector<Complex> piece_;
  int done_ = 0;  ///< Frames at its start whose gains have been given.
};

}  // namespace

std::unique_ptr<GainEstimator> estimate_in_pieces(std::shared_ptr<BandStreams> network, Pieces pieces, int bins) {
  return std::make_unique<PieceEstimator>(std::move(network), pieces, bins);
}

}  // namespace quell
