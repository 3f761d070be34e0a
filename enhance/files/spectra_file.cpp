#include "enhance/files/spectra_file.h"

#include <algorithm>
#include <utility>

#include "features/bin_formulas.h"

namespace quell {

SpectraFile::SpectraFile(const std::filesystem::path& path, const Framing& framing)
    : framing_(framing), writer_(create_features(path, framing)), spill_file_(path) {}

// The same sound gives a larger spectrum in a frame of more samples.
SpectraFile::Recording::Recording(SpectraFile& file, int64_t index, std::string key, const Framing& framing)
    : file_(file),
      index_(index),
      piece_{.key = std::move(key),
             .frames = Matrix(0, file.framing_.bins()),
             .hop_seconds = static_cast<double>(framing.hop) / framing.rate},
      offset_(2 * std::log(static_cast<float>(file.framing_.frame) / static_cast<float>(framing.frame))) {}

void SpectraFile::Recording::add_frame(std::span<const float> log_powers) {
  constexpr size_t kPieceValues = 1 << 16;
  Matrix& frames = piece_.frames;
  frames.resize_rows(frames.rows() + 1);
  const auto row = frames.row(frames.rows() - 1);
  const float floor = log_power(0);
  for (size_t bin = 0; bin < row.size(); ++bin) {
    row[bin] = bin < log_powers.size() ? std::max(log_powers[bin] + offset_, floor) : floor;
  }
  if (frames.values().size() >= kPieceValues) hand_over(false);
}

void SpectraFile::Recording::hand_over(bool is_last) {
  file_.add(index_, piece_, is_last);
  piece_.frames.resize_rows(0);
}

void SpectraFile::add(int64_t index, const Utterance& piece, bool is_last) {
  const std::lock_guard lock(mutex_);
  Waiting& recording = waiting_[index];
  recording.is_whole = is_last;
  if (index != next_) {
    const auto values = piece.frames.values();
    recording.heading = {.key = piece.key, .hop_seconds = piece.hop_seconds};
    recording.pieces.push_back({spill_file_.size(), piece.frames.rows()});
    spill_file_.append({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
    return;
  }
  write(piece);
  while (waiting_[next_].is_whole) {
    waiting_.erase(next_++);
    has_begun_next_ = false;
    Utterance stored = waiting_[next_].heading;
    for (const auto& [place, rows] : std::exchange(waiting_[next_].pieces, {})) {
      stored.frames = Matrix(rows, framing_.bins());
      spill_file_.read_at(place, std::as_writable_bytes(stored.frames.values()));
      write(stored);
    }
  }
}

void SpectraFile::write(const Utterance& piece) {
  if (std::exchange(has_begun_next_, true)) {
    writer_->extend(piece.frames);
  } else {
    writer_->write(piece);
  }
}

}  // namespace quell
