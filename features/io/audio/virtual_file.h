#pragma once

#include <cstdint>
#include <exception>
#include <string>

#include "features/io/audio/audio_input.h"
#include "features/io/output_file.h"

struct SF_INFO;  // NOLINT(readability-identifier-naming): libsndfile's name.
struct sf_private_tag;

namespace quell {

/// libsndfile at work on bytes of ours. That shows how far it has read, and the write errors that it would swallow.
class VirtualFile {
 public:
  /// Reads the bytes of `input` from `begin` to `end` as a file, and fills `info`.
  VirtualFile(AudioInput& input, int64_t begin, int64_t end, SF_INFO& info);
  /// Writes a file after what `output` already holds.
  VirtualFile(OutputFile& output, SF_INFO& info);
  ~VirtualFile();
  VirtualFile(const VirtualFile&) = delete;
  VirtualFile& operator=(const VirtualFile&) = delete;

  /// Null if libsndfile refused, for the reason in `refusal`.
  sf_private_tag* handle() const { return handle_; }
  const std::string& refusal() const { return refusal_; }
  /// The bytes after those that were read last.
  int64_t bytes_left() const { return end_ - position_; }

  /// Throws what went wrong inside a call to libsndfile, through which no exception may pass.
  void rethrow_failure() const;
  void close();

 private:
  void open(int mode, SF_INFO& info);
  int64_t seek(int64_t offset, int whence);
  int64_t read(char* bytes, int64_t count);
  int64_t write(const char* bytes, int64_t count);

  AudioInput* input_ = nullptr;
  OutputFile* output_ = nullptr;
  int64_t begin_, end_, position_;
  std::exception_ptr failure_;
  std::string refusal_;
  sf_private_tag* handle_ = nullptr;
};

}  // namespace quell
