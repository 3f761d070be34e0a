#include <sys/stat.h>

#include <fstream>
#include <future>
#include <thread>

#include "io/audio/sample_chunks.h"
#include "tests/io/audio_fixture.h"
#include "tests/support/damage.h"
#include "tests/support/wav_bytes.h"

namespace quell {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using enum SampleType;

using AudioFile = AudioTest;
using AudioPipe = AudioTest;

std::string with_data_size(std::string wav, uint32_t size) {
  std::memcpy(&wav[wav.find("data") + 4], &size, sizeof size);
  return wav;
}

TEST_F(AudioFile, EverySixteenBitValueComesBackUnchanged) {
  Recording all;
  for (int step = -32768; step < 32768; ++step) all.samples.push_back(static_cast<float>(step) / 32768);
  for (const char* name : {"x.wav", "x.flac", "x.aiff", "x.au", "x.caf", "x.sph", "x.w64"}) {
    write(name, all);
    EXPECT_EQ(max_difference(read(name).samples, all.samples), 0) << name;
  }
  EXPECT_EQ(bytes("x.wav").size(), 44 + 2 * all.samples.size());
}

TEST_F(AudioFile, KeepsTheSampleTypeOrTheNearest) {
  const std::vector<std::tuple<SampleType, SampleType, double>> types{
      {int8, int16, 0x1p-8}, {int24, int24, 0x1p-24}, {int32, int24, 0x1p-32}, {float32, int24, 0},
      {float64, int24, 0},   {mu_law, int16, 0.016},  {a_law, int16, 0.016}};
  for (const auto& [type, in_flac, error] : types) {
    const Recording wanted{{44100, 3, type}, white_noise(3 * 1001, 0.1, 3)};
    for (const std::string name : {"x.wav", "x.aiff", "x.flac"}) {
      write(name, wanted);
      const Recording got = read(name);
      EXPECT_EQ(got.format.sample_type, name == "x.flac" ? in_flac : type) << name;
      EXPECT_EQ(std::pair(got.format.rate, got.format.channels), std::pair(44100, 3));
      EXPECT_LE(max_difference(got.samples, wanted.samples), name == "x.flac" ? std::max(error, 0x1p-24) : error)
          << name;
      write("again-" + name, got);
      EXPECT_EQ(read("again-" + name).samples, got.samples) << name;
    }
  }
}

TEST_F(AudioFile, AnyLengthComesBackWhole) {
  for (const std::string name : {"x.wav", "x.flac", "x.aiff", "x.ogg", "x.opus", "x.mp3"}) {
    for (const size_t frames : {0, 1, 255, 5770, 51761}) {
      if ((name == "x.opus" || name == "x.ogg" || name == "x.mp3") && frames == 0) {
        EXPECT_THAT([&] { write(name, {}); }, fails_with("no samples"));
        continue;
      }
      write(name, make_recording(frames));
      EXPECT_EQ(read(name).samples.size(), frames) << name;
    }
    EXPECT_GT(fidelity(make_recording(51761).samples, read(name).samples), 15) << name;
  }
}

TEST_F(AudioFile, ClipsAndCountsWhatIsTooLoud) {
  for (const char* name : {"x.wav", "x.flac"}) {
    write(name, {{}, {1.5, -2, 1, -1, 0.5}});
    EXPECT_THAT(log.take(), HasSubstr("2 samples were clipped"));
    EXPECT_THAT(read(name).samples, ElementsAre(32767.0 / 32768, -1, 32767.0 / 32768, -1, 0.5));
  }
  write("float.wav", {{.sample_type = float32}, {1.5}});
  EXPECT_THAT(read("float.wav").samples, ElementsAre(1.5));
}

TEST_F(AudioFile, NonFiniteSamplesBecomeZero) {
  const std::vector<float> samples{0.25, NAN, INFINITY};
  put("x.wav",
      wav_header({.sample_type = float32}, 12) + std::string(reinterpret_cast<const char*>(samples.data()), 12));
  EXPECT_THAT(read("x.wav").samples, ElementsAre(0.25, 0, 0));
  EXPECT_THAT(log.take(), HasSubstr("NaN"));

  Recording wild = make_recording(8000);
  wild.samples[100] = NAN;
  wild.samples[200] = 1e30;
  write("x.mp3", wild);
  EXPECT_THAT(log.take(), testing::AllOf(HasSubstr("1 sample was NaN"), HasSubstr("1 sample was clipped")));
  EXPECT_EQ(read("x.mp3").samples.size(), 8000);
}

TEST_F(AudioFile, VorbisTakesAHugeBlock) {
  write("x.ogg", {{}, std::vector<float>(2200000)});
  EXPECT_EQ(read("x.ogg").samples.size(), 2200000);
}

TEST_F(AudioFile, ARateThatACodecLacksIsResampled) {
  write("x.opus", make_recording(44100, {44100}));
  write("x.mp3", make_recording(96000, {96000}));
  for (const char* name : {"x.opus", "x.mp3"}) {
    const Recording got = read(name);
    EXPECT_EQ(got.format.rate, 48000);
    EXPECT_EQ(got.samples.size(), 48000);
  }
}

TEST_F(AudioFile, KeepsTheBitRate) {
  for (const auto& [rate, bit_rate] :
       {std::pair(44100, 192000), {48000, 320000}, {32000, 32000}, {22050, 144000}, {8000, 24000}}) {
    write("x.mp3", make_recording(rate / 4, {.rate = rate, .codec = "mp3", .bit_rate = bit_rate}));
    EXPECT_EQ(read("x.mp3").format.bit_rate, bit_rate);
  }
  for (const int nominal : {80000, 224000}) {
    write("x.ogg", make_recording(4000, {.rate = 44100, .channels = 2, .codec = "vorbis", .bit_rate = nominal}));
    EXPECT_EQ(read("x.ogg").format.bit_rate, nominal);
  }
  write("voice.ogg", make_recording(64000, {.codec = "opus", .bit_rate = 24000}));
  EXPECT_EQ(read("voice.ogg").format.codec, "opus");
  EXPECT_NEAR(read("voice.ogg").format.bit_rate, 24000, 5000);
}

TEST_F(AudioFile, KeepsTags) {
  Recording recording = make_recording(4000);
  recording.format.tags = {{"title", "Süße 日本語 \"take\""}, {"artist", "A"}, {"album", "B"},
                           {"comment", "two\nlines"},         {"track", "3"},  {"date", "2021"}};
  for (const char* name : {"x.wav", "x.flac", "x.ogg", "x.opus", "x.mp3"}) {
    write(name, recording);
    AudioInput input(path(name));
    EXPECT_EQ(libav().open(input, {}, 0)->format.tags, recording.format.tags) << name;
  }
}

TEST_F(AudioFile, KeepsChunksFromBothSidesOfTheSamplesButNotThePeak) {
  const std::string bext = riff_chunk("bext", std::string(603, 'b')), ixml = riff_chunk("iXML", "<take/>");
  const std::string whole = wav_header({.sample_type = int24}, 3003).insert(12, bext) + std::string(3003, '\x81');
  const std::string peak(16, '\1');
  put("x.wav", whole + '\0' + riff_chunk("PEAK", peak) + ixml);
  write("y.wav", read("x.wav"));
  EXPECT_TRUE(bytes("y.wav") == whole + '\0' + riff_chunk("JUNK", peak) + ixml);
  write("y.flac", read("x.wav"));
  EXPECT_THAT(log.take(), HasSubstr("the iXML chunk"));

  put("stale.wav", with_data_size(whole, 0));
  write("y.wav", read("stale.wav"));
  EXPECT_THAT(log.take(), HasSubstr("too short a length"));
  EXPECT_TRUE(bytes("y.wav").substr(8) == whole.substr(8) + '\0');
}

TEST_F(AudioFile, FloatFilesHoldNoTimeOfDay) {
  for (const char* name : {"x.wav", "x.aiff", "x.caf"}) {
    write(name, make_recording(100, {.sample_type = float32}));
    EXPECT_THAT(lower_case(bytes(name)), testing::Not(HasSubstr("peak"))) << name;
  }
}

TEST_F(AudioFile, AWavThatOutgrowsItsHeaderBecomesRf64) {
  const Recording recording = make_recording(800000);
  write("small.wav", recording);
  OutputFile file(path("x.wav"));
  file.append(bytes("small.wav"));
  set_wav_sizes(file, 44, 1600000, 800000, 1500000);
  file.commit();
  EXPECT_THAT(bytes("x.wav"), testing::StartsWith("RF64"));
  EXPECT_EQ(max_difference(read("x.wav").samples, recording.samples), 0);

  put("huge.wav", bytes("x.wav").replace(28, 8, stored<int64_t>({int64_t{5} << 30})));
  AudioInput huge(path("huge.wav"));
  EXPECT_EQ(SampleChunks(huge).end, 80 + (int64_t{5} << 30));
}

TEST_F(AudioFile, ReadsAllOfAWavWhoseRecorderDied) {
  for (const SampleType type : {int8, int16, int24, float32, mu_law}) {
    write("x.wav", make_recording(9000, {16000, 2, type}));
    for (const uint32_t size : {0, 1001, 12000}) {
      put("stale.wav", with_data_size(bytes("x.wav"), size));
      EXPECT_EQ(read("stale.wav").samples, read("x.wav").samples);
      EXPECT_THAT(log.take(), HasSubstr("stale.wav: its header gives too short a length"));
    }
  }
}

TEST_F(AudioFile, WhatFollowsTheSamplesIsNotSound) {
  const Recording recording = make_recording(3000);
  write("x.wav", recording);
  for (const std::string& trailer :
       {std::string(468, '\0'), "TAG" + std::string(125, 't'), riff_chunk("LIST", "INFOcut off").substr(0, 14)}) {
    put("y.wav", bytes("x.wav") + trailer);
    EXPECT_EQ(read("y.wav").samples, recording.samples);
  }
}

TEST_F(AudioFile, ReadsEveryPartOfJoinedFiles) {
  for (const std::string name : {"x.opus", "x.ogg", "x.wav"}) {
    std::string joined;
    std::vector<float> wanted;
    for (const int frames : {20000, 300, 5000}) {
      write(name, make_recording(frames));
      joined += bytes(name);
      std::ranges::copy(read(name).samples, std::back_inserter(wanted));
    }
    put(name, joined);
    EXPECT_EQ(max_difference(read(name).samples, wanted), 0) << name;
  }
}

TEST_F(AudioFile, AFileCutShortGivesWhatIsThere) {
  for (const std::string name :
       {"x.wav", "x.flac", "x.aiff", "x.au", "x.caf", "x.sph", "x.w64", "x.ogg", "x.opus", "x.mp3"}) {
    write(name, make_recording(96000));
    std::vector<float> whole = read(name).samples;
    put(name, bytes(name).substr(0, bytes(name).size() * 2 / 3));
    std::vector<float> got = read(name).samples;
    EXPECT_THAT(log.take(), HasSubstr(name + ": cut short"));
    if (name == "x.opus") got.resize(got.size() - 200);  // It is resampled from 48 kHz, and the filter sees the cut.
    EXPECT_GT(got.size(), 30000) << name;
    whole.resize(got.size());
    EXPECT_LT(max_difference(got, whole), 1e-6) << name;
  }
}

TEST_F(AudioFile, RefusesWhatCannotBeAudio) {
  EXPECT_THAT([&] { read("none.wav"); }, fails_with("none.wav", "No such file"));
  EXPECT_THAT([&] { read("."); }, fails_with("Is a directory"));
  put("x.wav", "");
  EXPECT_THAT([&] { read("x.wav"); }, fails_with("x.wav: is empty"));
  put("x.wav", wav_header({}, 0).substr(0, 36));
  EXPECT_THAT([&] { read("x.wav"); }, fails_with("no data chunk"));
  EXPECT_THAT([&] { write("y.txt", {}); }, fails_with("y.txt", ".wav"));
  EXPECT_THAT([&] { write("y.mp3", {{.channels = 6}}); }, fails_with("y.mp3", "6 channels"));
  EXPECT_THAT(folder.files(), ElementsAre("x.wav"));
}

TEST_F(AudioFile, AVorbisFileCutInItsHeaderIsAnError) {
  write("x.ogg", make_recording(1000));
  put("x.ogg", bytes("x.ogg").substr(0, 1000));
  EXPECT_THAT([&] { read("x.ogg"); }, fails_with<FileError>("x.ogg"));
}

TEST_F(AudioFile, AFullDiskIsAnErrorAndLeavesTheOldFile) {
  const Recording recording = make_recording(16000);
  for (const std::string name : {"x.wav", "x.flac", "x.ogg", "x.opus", "x.mp3"}) {
    write(name, recording);
    const std::string old = bytes(name);
    for (const size_t room : {size_t{10}, old.size() / 2, old.size() - 1}) {
      const FullDisk full(room);
      EXPECT_THROW(write(name, recording), FileError) << name << " in " << room;
    }
    EXPECT_EQ(bytes(name), old);
  }
  EXPECT_EQ(folder.files().size(), 5);
}

TEST_F(AudioFile, AFileCanBeReplacedWhileItIsRead) {
  using std::filesystem::perms;
  const Recording recording = make_recording(100000);
  write("x.wav", recording);
  permissions(folder / "x.wav", perms::owner_read | perms::owner_write);
  create_symlink(folder / "x.wav", folder / "link.wav");
  AudioReader reader(path("x.wav"), log);
  AudioWriter writer(path("link.wav"), {.sample_type = int24}, log);
  std::vector<float> block(500);
  while (const size_t count = reader.read(block).size()) writer.write(std::span(block).first(count));
  writer.commit();
  EXPECT_EQ(read("x.wav").samples, recording.samples);
  EXPECT_EQ(read("x.wav").format.sample_type, int24);
  EXPECT_EQ(status(folder / "x.wav").permissions(), perms::owner_read | perms::owner_write);
}

TEST_F(AudioFile, MonoIsTheMeanAtTheRateAsked) {
  write("x.wav", {{8000, 2}, {0.5, 0.25, -0.5, 0}});
  EXPECT_THAT(read_mono(path("x.wav"), log).samples, ElementsAre(0.375, -0.25));
  EXPECT_EQ(read_mono(path("x.wav"), log, 16000).samples.size(), 4);
}

TEST_F(AudioFile, OpposedChannelsAreNotSilence) {
  write("x.wav", {{8000, 2}, {0.5, -0.5, -0.25, 0.25}});
  EXPECT_THAT(read_mono(path("x.wav"), log).samples, ElementsAre(0.5, -0.25));
  EXPECT_THAT(log.take(), HasSubstr("x.wav: its channels cancel"));
}

TEST_F(AudioFile, AnExcerptIsThatPartOfTheWhole) {
  for (const std::string name : {"x.wav", "x.flac", "x.ogg"}) {
    write(name, make_recording(48000));
    const std::vector<float> whole = read(name).samples;
    for (const auto& [first, last] : {std::pair{0, 100}, {17001, 30000}, {47000, 50000}}) {
      const auto part = read_mono(path(name), log, 0, {.start = first / 16000.0, .end = last / 16000.0}).samples;
      EXPECT_EQ(max_difference(part, std::span(whole).subspan(first, std::min(last, 48000) - first)), 0) << name;
    }
    EXPECT_THAT([&] { read_mono(path(name), log, 0, {.start = 2, .end = 4}); }, fails_with(name, "before a segment"));
    EXPECT_THAT([&] { read_mono(path(name), log, 0, {.start = 4}); }, fails_with(name, "before a segment"));
  }
}

TEST(SampleStore, GivesAnyPartOfALongSignalWithZerosAroundIt) {
  const std::vector<float> all = white_noise(1200000, 1, 1);
  SampleStore store;
  for (size_t start = 0; start < all.size(); start += 1000) store.append(std::span(all).subspan(start, 1000));
  Random random(1, RandomUse::synthetic_data);
  for (int trial = 0; trial < 50; ++trial) {
    const int64_t start = random.below(1500000) - 150000;
    std::vector<float> wanted(random.below(100000));
    for (int64_t i = std::max<int64_t>(start, 0); i < std::min(start + std::ssize(wanted), std::ssize(all)); ++i)
      wanted[i - start] = all[i];
    EXPECT_EQ(max_difference(store.at(start, std::ssize(wanted)), wanted), 0) << start;
  }
}

TEST_F(AudioPipe, EachWriteCanBeReadAtOnce) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  for (const std::optional<RawFormat>& raw : {std::optional<RawFormat>(), {{int16, 8000, 2}}, {{float32, 8000, 2}}}) {
    // Opening either end waits for the other.
    auto opening =
        std::async([&] { return std::make_unique<AudioWriter>(path("pipe"), AudioFormat{8000, 2}, log, raw); });
    AudioReader reader(path("pipe"), log, raw);
    std::unique_ptr<AudioWriter> writer = opening.get();
    EXPECT_EQ(reader.format().rate, 8000);
    std::vector<float> block(1000);
    for (const float sample : {0.5F, -0.25F}) {
      writer->write(std::vector{sample, 0.0F});
      EXPECT_THAT(reader.read(block), ElementsAre(sample, 0));
    }
    writer->commit();
    writer.reset();
    EXPECT_TRUE(reader.read(block).empty());
  }
}

TEST_F(AudioPipe, GoesOnPastFourGibibytes) {
  constexpr int64_t kBlockBytes = 1 << 20, kBlocks = 4097;
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  const std::jthread source([&] {
    std::ofstream pipe(path("pipe"));
    pipe << wav_header({.sample_type = float64}, std::nullopt);
    const std::string block(kBlockBytes, '\0');
    for (int i = 0; i < kBlocks; ++i) pipe << block;
  });
  AudioReader reader(path("pipe"), log);
  std::vector<float> block(1 << 14);
  int64_t total = 0;
  while (const size_t count = reader.read(block).size()) total += static_cast<int64_t>(count);
  EXPECT_EQ(total * 8, kBlocks * kBlockBytes);
}

TEST_F(AudioPipe, RawAppliesOnlyWhereTheNameGivesNoFormat) {
  const RawFormat raw{int16, 8000, 1};
  write("x.pcm", {{.sample_type = float32}, {0.5}}, raw);
  EXPECT_EQ(bytes("x.pcm"), "\0\x40"s);
  write("x.wav", read("x.pcm", raw), raw);
  EXPECT_THAT(read("x.wav", raw).samples, ElementsAre(0.5));
  EXPECT_EQ(read("x.wav").format.rate, 8000);
}

}  // namespace
}  // namespace quell
