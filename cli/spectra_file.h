#pragma once

#include <map>
#include <mutex>

#include "features/io/feature_file.h"

namespace quell {

/// The --spectra file. Recordings finish in any order on any thread, and are written in the order of their indices.
class SpectraFile {
 public:
  SpectraFile(const std::filesystem::path& path, const Framing& framing) : writer_(create_features(path, framing)) {}

  void add(int64_t index, Utterance utterance);
  void commit() { writer_->commit(); }

 private:
  std::mutex mutex_;
  std::unique_ptr<FeatureWriter> writer_;
  std::map<int64_t, Utterance> early_;
  int64_t next_ = 0;
};

}  // namespace quell
