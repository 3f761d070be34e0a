#pragma once

#include "io/mono_audio.h"
#include "trainer/run/growing_file.h"

namespace quell {

/// A run's events for TensorBoard: Event messages of TensorFlow's event.proto, in a TFRecord file.
class EventFile {
 public:
  /// What every such file holds near its start.
  static constexpr const char* kMark = "brain.Event:2";

  /// Goes on after `step`, or starts anew if that is negative. Later events stay, for a TensorBoard that is following
  /// the file, and it is told to forget them.
  EventFile(std::filesystem::path path, int64_t step);

  void add_scalar(int64_t step, const std::string& tag, double value);
  void add_audio(int64_t step, const std::string& tag, const MonoAudio& audio);

 private:
  GrowingFile file_;
};

}  // namespace quell
