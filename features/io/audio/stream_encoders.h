#pragma once

#include <string>
#include <string_view>

#include "features/io/audio/coders.h"
#include "features/io/audio/samples.h"
#include "features/io/output_file.h"

// Encoders that never go back to what they have written.

namespace quell {

/// Writes bare samples to a file.
class RawEncoder : public AudioEncoder {
 public:
  RawEncoder(const std::filesystem::path& path, SampleType type) : file_(path), type_(type) {}

  bool has_headroom() const override { return is_floating(type_); }
  void write(std::span<const float> samples) override;
  void commit() override { file_.commit(); }

 private:
  OutputFile file_;
  SampleType type_;
  std::string block_;
};

/// Sends `header`, which may be empty, and then each block of samples as it comes.
class PipeEncoder : public AudioEncoder {
 public:
  PipeEncoder(std::filesystem::path name, Descriptor pipe, std::string_view header, SampleType type);

  bool has_headroom() const override { return is_floating(type_); }
  void write(std::span<const float> samples) override;
  void commit() override { pipe_ = Descriptor(); }

 private:
  void send(std::string_view bytes);

  std::filesystem::path name_;
  Descriptor pipe_;
  SampleType type_;
  std::string block_;
};

}  // namespace quell
