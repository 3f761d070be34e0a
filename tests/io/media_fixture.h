#pragma once

#include "tests/io/audio_fixture.h"

namespace quell {

/// For tests in which the ffmpeg program makes the input, or checks the output.
class WithFfmpeg : public AudioTest {
 protected:
  void SetUp() override {
    if (run_process({"sh", "-c", "command -v ffmpeg"}).status != 0) GTEST_SKIP() << "ffmpeg is not installed";
    write("in.wav", original);
  }

  /// Adds words with blanks between them; "@name" is a file of the test.
  RunResult run(std::vector<std::string> words, const std::string& arguments) {
    for (const std::string_view word : split(arguments, ' ')) {
      if (!word.empty()) words.push_back(word.starts_with('@') ? path(std::string(word.substr(1))) : std::string(word));
    }
    return run_process(words);
  }
  std::string output_of(const std::string& program, const std::string& arguments) {
    const RunResult result = run({program, "-v", "error"}, arguments);
    EXPECT_EQ(result.status, 0) << arguments << ": " << result;
    return result.out;
  }
  std::string ffmpeg(const std::string& arguments) { return output_of("ffmpeg", "-y " + arguments); }
  std::string probe(const std::string& name, const std::string& arguments) {
    return std::string(trimmed(output_of("ffprobe", "-of default=nw=1:nk=1 " + arguments + " @" + name)));
  }
  RunResult enhance(const std::string& arguments) {
    return run({quell_path(), "enhance", "--model=logmmse", "--quiet"}, arguments);
  }

  std::vector<float> floats(const std::string& name) const {
    const std::string raw = bytes(name);
    std::vector<float> samples(raw.size() / sizeof(float));
    std::copy_n(raw.data(), samples.size() * sizeof(float), reinterpret_cast<char*>(samples.data()));
    return samples;
  }
  /// What ffmpeg alone makes of a file.
  std::vector<float> decoded(const std::string& name, const std::string& options = "") {
    ffmpeg("-i @" + name + " " + options + " -f f32le @decoded");
    std::vector<float> samples = floats("decoded");
    std::filesystem::remove(path("decoded"));
    return samples;
  }

  const Recording original = make_recording(48000, {48000, 2});
  const std::string picture = "-f lavfi -i testsrc=size=32x32:rate=25:duration=1 ";
};

}  // namespace quell
