#include <gtest/gtest.h>

#include <cstdlib>

#include "io/audio_writer.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

TEST(ReleasedCalls, AndTheirIniFilesStillWork) {
  const char* const source = std::getenv("QUELL_SOURCE");
  if (source == nullptr) GTEST_SKIP() << "QUELL_SOURCE is not set";
  constexpr int kRate = 16000;
  const ScratchFolder folder;
  Reporter silent;
  const auto write = [&](const std::filesystem::path& name, const std::vector<float>& samples) {
    std::filesystem::create_directories(folder.path() / name.parent_path());
    write_mono(folder.path() / name, {kRate, samples}, silent);
  };
  write("speech/a.wav", synthetic_speech(2 * kRate, kRate, 1));
  write("speech/b.wav", synthetic_speech(kRate, kRate, 2));
  write("noise/a.wav", white_noise(3 * kRate, 0.05, 1));
  write("music/a.wav", white_noise(kRate, 0.05, 2));
  write("rooms/a.wav", {0.9F, 0, 0.3F, -0.1F});

  const std::filesystem::path calls = std::filesystem::absolute(source) / "tests/kept/1/calls.sh";
  const RunResult result = run_process({"env", "--chdir", folder.path(), calls, quell_path()});
  EXPECT_EQ(result.status, 0) << result;
}

}  // namespace
}  // namespace quell
