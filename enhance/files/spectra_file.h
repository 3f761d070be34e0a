#pragma once

#include <map>
#include <mutex>

#include "io/feature_file.h"
#include "io/output_file.h"

namespace quell {

/// The --spectra file, in constant memory. Recordings arrive piece by piece from any threads, and are written in the
/// order of their indices: the pieces that come before their turn wait on the disk.
class SpectraFile {
 public:
  /// All recordings get the bins and the scale of `framing`.
  SpectraFile(const std::filesystem::path& path, const Framing& framing);

  /// Gathers the frames of one recording, on one thread.
  class Recording {
   public:
    /// `framing` is that of its own frames.
    Recording(SpectraFile& file, int64_t index, std::string key, const Framing& framing);

    void add_frame(std::span<const float> log_powers);
    void finish() { hand_over(true); }

   private:
    void hand_over(bool is_last);

    SpectraFile& file_;
    int64_t index_;
    Utterance piece_;
    float offset_;
  };

  void commit() { writer_->commit(); }

 private:
  struct Piece {
    int64_t place, rows;
  };
  struct Waiting {
    Utterance heading;  ///< Without frames.
    std::vector<Piece> pieces;
    bool is_whole = false;
  };

  void add(int64_t index, const Utterance& piece, bool is_last);
  void write(const Utterance& piece);

  Framing framing_;
  std::mutex mutex_;
  std::unique_ptr<FeatureWriter> writer_;
  OutputFile spill_file_;  ///< Never committed.
  std::map<int64_t, Waiting> waiting_;
  int64_t next_ = 0;
  bool has_begun_next_ = false;
};

}  // namespace quell
