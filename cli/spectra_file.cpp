#include "cli/spectra_file.h"

#include <utility>

namespace quell {

void SpectraFile::add(int64_t index, Utterance utterance) {
  const std::lock_guard lock(mutex_);
  early_.emplace(index, std::move(utterance));
  while (const auto ready = early_.extract(next_)) {
    writer_->write(ready.mapped());
    ++next_;
  }
}

}  // namespace quell
