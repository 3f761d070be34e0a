// Files that ffmpeg makes or checks, and what happens without it.

#include "base/thread_pool.h"
#include "features/io/audio/process.h"
#include "tests/features/io/audio_fixture.h"
#include "tests/support/damage.h"

namespace quell {
namespace {

using testing::HasSubstr;

/// While it lives, no program can be found.
class NoPrograms {
 public:
  NoPrograms() { setenv("PATH", "/nonexistent", 1); }
  ~NoPrograms() { setenv("PATH", before_.c_str(), 1); }

 private:
  std::string before_ = std::getenv("PATH");
};

class WithFfmpeg : public AudioTest {
 protected:
  void SetUp() override {
    try {
      const Process found({"ffprobe", "-version"});
    } catch (const MissingProgram&) {
      GTEST_SKIP() << "ffmpeg is not installed";
    }
    write("in.wav", original);
  }

  /// Runs words with blanks between them; "@name" is a file of the test. Gives the standard output.
  std::string run(const std::string& program, const std::string& arguments) {
    std::vector<std::string> words{program, "-v", "error"};
    for (const std::string_view word : split(arguments, ' ')) {
      if (!word.empty()) words.push_back(word.starts_with('@') ? path(std::string(word.substr(1))) : std::string(word));
    }
    const RunResult result = run_process(words);
    EXPECT_EQ(result.status, 0) << arguments << ": " << result;
    return result.out;
  }
  std::string ffmpeg(const std::string& arguments) { return run("ffmpeg", "-y " + arguments); }
  std::string probe(const std::string& name, const std::string& arguments) {
    return std::string(trimmed(run("ffprobe", "-of default=nw=1:nk=1 " + arguments + " @" + name)));
  }

  /// What ffmpeg alone makes of a file.
  std::vector<float> decoded(const std::string& name, const std::string& options = "") {
    const std::string raw = ffmpeg("-i @" + name + " " + options + " -f f32le -");
    std::vector<float> samples(raw.size() / sizeof(float));
    std::memcpy(samples.data(), raw.data(), raw.size());
    return samples;
  }

  const Recording original = make_recording(48000, {48000, 2});
};

TEST_F(WithFfmpeg, ReadsItsPlainFilesWithoutIt) {
  const std::vector<std::string> names{"a.wav", "b.wav",  "c.wav",  "d.wav", "e.wav",
                                       "f.wav", "g.aiff", "h.flac", "i.ogg", "j.mp3"};
  ffmpeg(
      "-i @in.wav -c:a pcm_s24le @a.wav -c:a pcm_f32le -rf64 always @b.wav -write_bext 1 @c.wav -c:a pcm_mulaw @d.wav "
      "-c:a pcm_alaw @e.wav -c:a pcm_s64le @f.wav @g.aiff @h.flac @i.ogg @j.mp3");
  for (const std::string& name : names) {
    const std::vector<float> wanted = decoded(name);
    const NoPrograms none;
    const std::vector<float> got = read(name).samples;
    EXPECT_EQ(got.size(), original.samples.size()) << name;
    EXPECT_GT(fidelity(std::span(wanted).first(90000), got), 80) << name;
  }
}

TEST_F(WithFfmpeg, ItReadsWhatWeWrite) {
  using enum SampleType;
  for (const SampleType type : {int8, int24, int32, int64, float32, float64, mu_law, a_law}) {
    write("x.wav", make_recording(1001, {8000, type == int24 ? 3 : 1, type}));
    EXPECT_EQ(decoded("x.wav"), read("x.wav").samples);
  }
  Recording tagged = original;
  tagged.format.tags = {{"title", "Take"}};
  for (const char* name : {"x.flac", "x.mp3", "x.ogg", "x.opus", "x.aiff", "x.au", "x.caf", "x.sph", "x.w64"}) {
    write(name, tagged);
    EXPECT_GT(fidelity(original.samples, decoded(name)), 15) << name;
  }
}

TEST_F(WithFfmpeg, ReadsWhatItWroteToAPipe) {
  for (const std::string kind : {"wav", "flac"}) {
    put("x." + kind, ffmpeg("-i @in.wav -f " + kind + " -"));
    EXPECT_EQ(max_difference(read("x." + kind).samples, original.samples), 0) << kind;
  }
}

TEST_F(WithFfmpeg, PhoneFilesAreReadAndWritten) {
  ffmpeg("-i @in.wav @x.m4a @x.aac @x.webm @x.mp4 @x.mov");
  for (const std::string name : {"x.m4a", "x.aac", "x.webm", "x.mp4", "x.mov"}) {
    const Recording got = read(name);
    EXPECT_EQ(max_difference(got.samples, decoded(name)), 0) << name;
    write("y" + name, got);
    // Bare AAC cannot mark the 1,024 frames that prime its decoder.
    const size_t lag = name == "x.aac" ? 2 * 1024 : 0;
    const std::vector<float> again = decoded("y" + name);
    ASSERT_EQ(again.size(), got.samples.size() + lag) << name;
    EXPECT_GT(fidelity(got.samples, std::span(again).subspan(lag)), 15) << name;
  }
}

TEST_F(WithFfmpeg, ALosslessM4aStaysLosslessAndKeepsItsTags) {
  ffmpeg(
      "-i @in.wav -c:a alac -metadata title=Süß -metadata album_artist=Band -metadata "
      "creation_time=2020-01-02T03:04:05Z @x.m4a");
  write("y.m4a", read("x.m4a"));
  const Recording got = read("y.m4a");
  EXPECT_EQ(max_difference(got.samples, original.samples), 0);
  EXPECT_EQ(got.format.sample_type, SampleType::int16);
  EXPECT_THAT(got.format.tags,
              testing::IsSupersetOf(std::map<std::string, std::string>{
                  {"title", "Süß"}, {"album_artist", "Band"}, {"creation_time", "2020-01-02T03:04:05.000000Z"}}));
}

TEST_F(WithFfmpeg, KeepsAnMp3sBitRateAndTagsAndABroadcastWavsTimecode) {
  ffmpeg(
      "-i @in.wav -b:a 192k -metadata title=Süß -metadata composer=C @x.mp3 "
      "-write_bext 1 -metadata time_reference=172800000 -metadata title=Take @x.wav");
  write("y.mp3", read("x.mp3"));
  EXPECT_EQ(probe("y.mp3", "-show_entries stream=bit_rate:format_tags=title,composer"), "192000\nSüß\nC");
  write("y.wav", read("x.wav"));
  EXPECT_EQ(probe("y.wav", "-show_entries format_tags=time_reference,title"), "172800000\nTake");
}

TEST_F(WithFfmpeg, ItTakesOverWhereLibsndfileStops) {
  write("loud-start.wav", {{44100}, white_noise(4410, 0.2, 1)});
  ffmpeg("-i @loud-start.wav -af apad=whole_dur=2 -q:a 2 -write_xing 0 @x.mp3");
  ffmpeg("-i @in.wav @one.mp3");
  put("two.mp3", bytes("one.mp3") + bytes("one.mp3"));
  for (const std::string name : {"x.mp3", "two.mp3"}) {
    EXPECT_LT(max_difference(read(name).samples, decoded(name)), 1e-4) << name;
    log.take();  // ffmpeg may complain of the tag between the parts.
    const NoPrograms none;
    EXPECT_THAT([&] { read(name); }, fails_with(name, "audio unread", "ffmpeg -i"));
  }
}

TEST_F(WithFfmpeg, ReadsAllOfACompressedWavWhoseRecorderDied) {
  ffmpeg("-i @in.wav -c:a adpcm_ima_wav @x.wav");
  std::string wav = bytes("x.wav");
  put("stale.wav", wav.replace(wav.find("data") + 4, 4, 4, '\0'));
  EXPECT_EQ(read("stale.wav").samples.size(), read("x.wav").samples.size());
  EXPECT_THAT(log.take(), HasSubstr("too short a length"));
}

TEST_F(WithFfmpeg, CopiesThePictureAndKeepsTheSoundInItsPlace) {
  const std::string picture = "-f lavfi -i testsrc=size=32x32:rate=10:duration=1.5 ";
  for (const auto& [name, options] : {std::pair<std::string, std::string>{"x.mp4", "-i @in.wav -c:v mpeg4"},
                                      {"x.mov", "-itsoffset 0.3 -i @in.wav -c:v mpeg4 -c:a pcm_s24le"},
                                      {"late.mp4", "-itsoffset 0.3 -i @in.wav -c:v mpeg4"},
                                      {"x.webm", "-i @in.wav -c:v libvpx"}}) {
    ffmpeg(fmt::format("{}{} @{}", picture, options, name));
    write("y" + name, read(name));
    const auto packets = [&](const std::string& file) {
      return probe(file, "-select_streams v -show_data_hash md5 -show_entries packet=data_hash");
    };
    EXPECT_EQ(packets("y" + name), packets(name));
    // The time from the first picture to the first loud sample.
    const auto delay = [&](const std::string& file) {
      const auto first = [&](const std::string& track) {
        return std::stod(probe(file, "-show_entries frame=pts_time -select_streams " + track));
      };
      const std::vector<float> sound = decoded(file);
      const auto onset = std::ranges::find_if(sound, [](float sample) { return std::abs(sample) > 0.05; });
      return first("a") + static_cast<double>(onset - sound.begin()) / 96000 - first("v");
    };
    // ffmpeg 5 writes every WebM file with the sound early by the 6.5 ms that prime Opus.
    EXPECT_NEAR(delay("y" + name), delay(name), name == "x.webm" ? 0.008 : 0.002) << name;
  }
  write("sound.m4a", read("x.mp4"));
  EXPECT_EQ(probe("sound.m4a", "-show_entries stream=codec_type"), "audio");
  EXPECT_THAT([&] { write("other.webm", read("x.mp4")); }, fails_with("other.webm", "ffmpeg says", "VP8"));
}

TEST_F(WithFfmpeg, ANameIsOnlyAName) {
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  for (const std::string name : {"take:1.m4a", "-y.m4a", "it's \"a\" $(touch b) 100%d.m4a"}) {
    write_mono(name, {16000, std::vector<float>(2048)}, log);
    const AudioFormat format = AudioReader(name, log).format();
    AudioWriter again(name, format, log);
    again.write(std::vector<float>(4096));
    again.commit();
    EXPECT_EQ(read_mono(name, log).samples.size(), 4096) << name;
  }
  std::filesystem::current_path(before);
  EXPECT_EQ(folder.files().size(), 4);
}

TEST_F(WithFfmpeg, RelaysItsErrors) {
  ffmpeg("-i @in.wav @x.m4a -movflags faststart @early.m4a");
  put("cut.m4a", bytes("x.m4a").substr(0, 3000));
  EXPECT_THAT([&] { read("cut.m4a"); }, fails_with("cut.m4a", "moov atom not found"));
  put("cut.m4a", bytes("early.m4a").substr(0, bytes("early.m4a").size() / 2));
  EXPECT_GT(read("cut.m4a").samples.size(), 10000);
  EXPECT_THAT(log.take(), HasSubstr("cut.m4a: cut short"));
  ffmpeg("-f lavfi -i testsrc=size=32x32:duration=0.1 -c:v mpeg4 @mute.mp4");
  EXPECT_THAT([&] { read("mute.mp4"); }, fails_with("mute.mp4: has no sound track"));
}

TEST_F(WithFfmpeg, AFullDiskIsAnErrorAndLeavesTheOldFile) {
  for (const std::string name : {"x.m4a", "x.webm"}) {
    write(name, original);
    const std::string old = bytes(name);
    const FullDisk full(old.size() - 1);
    EXPECT_THAT([&] { write(name, original); }, fails_with(name, "File too large"));
    EXPECT_EQ(bytes(name), old);
  }
  EXPECT_EQ(folder.files().size(), 3);
}

using WithoutFfmpeg = AudioTest;

TEST_F(WithoutFfmpeg, TheErrorGivesTheConvertingCommand) {
  const NoPrograms none;
  put("it's.m4a", std::string(100, 'x'));
  const std::string stem = "'file:" + path("it") + "'\\''s";
  EXPECT_THAT([&] { read("it's.m4a"); }, fails_with("not installed", "ffmpeg -i " + stem + ".m4a' " + stem + ".wav'"));
  EXPECT_THAT([&] { write("it's.mp4", {}); },
              fails_with("not installed", "ffmpeg -i " + stem + ".wav' " + stem + ".mp4'"));
  EXPECT_EQ(folder.files().size(), 1);
}

TEST_F(WithoutFfmpeg, EachThreadGetsItsOwnCause) {
  const NoPrograms none;
  write("good.flac", make_recording(100));
  put("bad.flac", std::string(100, 'x'));
  ThreadPool(4).for_each(400, [&](int64_t index) {
    if (index % 2 == 0) {
      EXPECT_EQ(read("good.flac").samples.size(), 100);
    } else {
      EXPECT_THAT([&] { read("bad.flac"); }, fails_with("Format not recognised"));
    }
  });
}

}  // namespace
}  // namespace quell
