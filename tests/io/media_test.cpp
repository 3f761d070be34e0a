// Files that the ffmpeg program makes or checks.

#include <fmt/format.h>

#include "base/thread_pool.h"
#include "tests/io/media_fixture.h"
#include "tests/support/damage.h"

namespace quell {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST_F(WithFfmpeg, ReadsItsPlainFiles) {
  const std::vector<std::string> names{"a.wav", "b.wav",  "c.wav",  "d.wav", "e.wav",
                                       "f.wav", "g.aiff", "h.flac", "i.ogg", "j.mp3"};
  ffmpeg(
      "-i @in.wav -c:a pcm_s24le @a.wav -c:a pcm_f32le -rf64 always @b.wav -write_bext 1 @c.wav -c:a pcm_mulaw @d.wav "
      "-c:a pcm_alaw @e.wav -c:a pcm_s64le @f.wav @g.aiff @h.flac @i.ogg @j.mp3");
  for (const std::string& name : names) {
    const std::vector<float> wanted = decoded(name);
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
    const std::vector<float> again = decoded("y" + name);
    ASSERT_EQ(again.size(), got.samples.size()) << name;
    EXPECT_GT(fidelity(got.samples, again), 15) << name;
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

TEST_F(WithFfmpeg, ReadsAllOfAnMp3WhateverItsHeaderSays) {
  write("loud-start.wav", {{44100}, white_noise(4410, 0.2, 1)});
  ffmpeg("-i @loud-start.wav -af apad=whole_dur=2 -q:a 2 -write_xing 0 @x.mp3");
  ffmpeg("-i @in.wav @one.mp3");
  put("two.mp3", bytes("one.mp3") + bytes("one.mp3"));
  for (const std::string name : {"x.mp3", "two.mp3"}) {
    EXPECT_LT(max_difference(read(name).samples, decoded(name)), 1e-4) << name;
    log.take();  // libav may complain of the tag between the parts.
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
  for (const auto& [name, options] : {std::pair<std::string, std::string>{"x.mp4", "-i @in.wav -c:v mpeg4"},
                                      {"x.mov", "-itsoffset 0.3 -i @in.wav -c:v mpeg4 -c:a pcm_s24le"},
                                      {"late.mp4", "-itsoffset 0.3 -i @in.wav -c:v mpeg4"},
                                      {"x.3gp", "-i @in.wav -s 176x144 -c:v h263 -c:a aac"},
                                      {"x.wmv", "-i @in.wav"},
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
    EXPECT_NEAR(delay("y" + name), delay(name), 0.002) << name;
  }
  write("sound.m4a", read("x.mp4"));
  EXPECT_EQ(probe("sound.m4a", "-show_entries stream=codec_type"), "audio");
  EXPECT_THAT(log.take(), HasSubstr("sound.m4a: is written without a track of video"));
  write("other.webm", read("x.mp4"));
  EXPECT_THAT(log.take(), HasSubstr("other.webm: is written without a track of video"));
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

TEST_F(WithFfmpeg, APlaylistBringsInNoOtherFile) {
  ffmpeg("-i @in.wav @private.mp3");
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  for (const std::string name : {"x.wav", "x.m3u8", "x.ffconcat"}) {
    for (const char* text : {"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nprivate.mp3\n#EXT-X-ENDLIST\n",
                             "ffconcat version 1.0\nfile private.mp3\n"}) {
      put(name, text);
      EXPECT_THAT([&] { read(name); }, fails_with(name));
    }
  }
  std::filesystem::current_path(before);
}

TEST_F(WithFfmpeg, DamageIsNamedAndWhatFollowsKeepsItsPlace) {
  write("long.wav", make_recording(6 * 16000));
  ffmpeg("-i @long.wav @x.flac @x.ogg @x.opus @x.m4a -cluster_time_limit 500 -c:a flac @x.mka");
  for (const std::string name : {"x.flac", "x.ogg", "x.opus", "x.m4a", "x.mka"}) {
    const std::vector<float> whole = read(name).samples;
    std::string damaged = bytes(name);
    put(name, damaged.replace(damaged.size() / 2, 1500, 1500, '\0'));
    const std::vector<float> got = read(name).samples;
    EXPECT_THAT(log.take(), HasSubstr(name + ": cut short or damaged"));
    ASSERT_NEAR(got.size(), whole.size(), name == "x.flac" ? 0 : 320) << name;
    EXPECT_GT(fidelity(std::span(whole).last(8000), std::span(got).last(8000)), 20) << name;
    EXPECT_EQ(enhance(fmt::format("@{0} @{0} --overwrite", name)).status, 1);
    EXPECT_TRUE(bytes(name) == damaged);
  }
}

TEST_F(WithFfmpeg, ACutIsNamedInEachContainer) {
  write("long.wav", make_recording(6 * 16000));
  for (const std::string name : {"x.flv", "x.avi", "x.wma", "x.mka", "x.webm", "x.wv", "x.aac", "x.ac3"}) {
    ffmpeg("-i @long.wav -ar 44100 " + std::string(name == "x.webm" ? "-c:a libvorbis @" : "@") + name);
    const size_t whole = read(name).samples.size();
    EXPECT_EQ(log.take(), "") << name;
    put(name, bytes(name).substr(0, bytes(name).size() * 3 / 5 + 7));
    EXPECT_GT(read(name).samples.size(), whole / 3) << name;
    EXPECT_THAT(log.take(), HasSubstr(name + ": cut short or damaged"));
  }
}

TEST_F(WithFfmpeg, APauseInAPhoneCallKeepsItsLength) {
  const std::string sound = '\x3c' + std::string(31, 'a');
  put("x.amr",
      "#!AMR\n" + sound + '\x44' + std::string(5, '\0') + std::string(40, '\x7c') + sound + std::string(7, '\x7c'));
  EXPECT_EQ(read("x.amr").samples.size(), 50 * 160);
}

TEST_F(WithFfmpeg, InAFolderAFormatThatIsOnlyReadBecomesWav) {
  std::filesystem::create_directory(path("in"));
  ffmpeg("-i @in.wav @in/a.tta");
  EXPECT_EQ(enhance("@in @out --limit=0").status, 0);
  EXPECT_TRUE(read("out/a.wav").samples == read("in.wav").samples);

  const RunResult in_place = enhance("@in @in --overwrite");
  EXPECT_EQ(in_place.status, 1);
  EXPECT_THAT(in_place.err, HasSubstr("a.tta: Quell does not write its format"));

  ffmpeg("-i @in.wav -t 0.5 @in/a.wav");
  EXPECT_EQ(enhance("@in @second --limit=0").status, 1);
  EXPECT_TRUE(read("second/a.wav").samples == read("in/a.wav").samples);
}

TEST_F(WithFfmpeg, OnlyTheSoundChanges) {
  put("x.srt", "1\n00:00:00,200 --> 00:00:00,700\nHello\n");
  put("x.txt",
      ";FFMETADATA1\ntitle=Süß\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=400\ntitle=One\n"
      "[CHAPTER]\nTIMEBASE=1/1000\nSTART=400\nEND=1000\ntitle=Two\n");
  ffmpeg(picture + "-frames:v 1 @cover.png");
  const std::string film = "-map 0 -map 0 -map 1 -map 2 -c:v mpeg4 -bf 2 -map_metadata 3 -metadata:s:a:0 language=fra ";
  const std::string album = "-map 0 -map 4 -c:v copy -disposition:v attached_pic -map_metadata 3 ";
  ffmpeg("-i @in.wav " + picture + "-i @x.srt -i @x.txt -i @cover.png " + film +
         "-c:a flac -attach @x.txt -metadata:s:t mimetype=text/plain -metadata PLACE=Leeds @x.mkv " + film +
         "-c:s mov_text -metadata:s:v rotate=90 @x.mp4 " + film +
         "-c:s mov_text -c:a pcm_s24be -timecode 10:20:30:04 -movflags use_metadata_tags -metadata "
         "com.apple.quicktime.model=Phone @x.mov " +
         album + "@x.m4a " + album + "@x.mp3 " + album + "-metadata PERFORMER=Ada @x.flac " + album +
         "-write_id3v2 1 @x.aiff -map 0 -map 1 -map_chapters -1 -c:a libvorbis @x.ogv");
  const auto all_else = [&](const std::string& name) {
    const std::string facts =
        probe(name,
              "-of default -show_chapters -show_data_hash md5 -show_entries "
              "stream=index,codec_name:stream_side_data=rotation:"
              "stream_tags=language,timecode,filename:format_tags=title,place,performer,com.apple.quicktime.model");
    const auto lines = split(facts, '\n');  // Tags have no order.
    return std::pair(std::multiset<std::string>(lines.begin(), lines.end()),
                     probe(name, "-select_streams v -show_data_hash md5 -show_entries packet=data_hash,pts_time"));
  };
  for (const std::string name : {"x.mkv", "x.mp4", "x.mov", "x.m4a", "x.mp3", "x.flac", "x.aiff", "x.ogv"}) {
    const auto before = all_else(name);
    const std::string old = bytes(name);
    const RunResult result = enhance(fmt::format("@{0} @{0} --overwrite", name));
    EXPECT_EQ(result.err, "");
    EXPECT_FALSE(bytes(name) == old) << name;
    EXPECT_EQ(all_else(name), before) << name;
  }
  for (const std::string name : {"y.opus", "y.mka", "y.m4a"}) {
    enhance("@x.flac @" + name);
    EXPECT_THAT(read(name).format.contents, testing::Contains("a cover")) << name;
  }
}

TEST_F(WithFfmpeg, WhatCannotBeHeldIsNamedAndInPlaceRefused) {
  put("notes", "Who said what");
  ffmpeg(
      "-i @in.wav -c:a libopus -attach @notes -metadata:s:t mimetype=text/plain -metadata PLACE=Leeds -f matroska "
      "@x.webm");
  EXPECT_THAT(enhance("@x.webm @y.wav").err, AllOf(HasSubstr("an attachment"), HasSubstr("the tag place")));
  const std::string before = bytes("x.webm");
  const RunResult result = enhance("@x.webm @x.webm --overwrite");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("would lose an attachment"));
  EXPECT_TRUE(bytes("x.webm") == before);
}

TEST_F(WithFfmpeg, BlocksThatLibavDoesNotReadAreNotLostWithoutAWord) {
  using namespace std::string_literals;
  ffmpeg("-i @in.wav @x.flac @x.w64");
  constexpr size_t kAfterStreamInfo = 42;
  put("x.flac", bytes("x.flac").insert(kAfterStreamInfo, "\2\0\0\x08riffdata"s));
  put("x.w64",
      bytes("x.w64") + "\x56\x62\xf7\xab\x2d\x39\xd2\x11\x86\xc7\0\xc0\x4f\x8e\xdb\x8a\x20"s + std::string(15, '\0'));
  for (const auto& [name, lost] : {std::pair{"x.flac"s, "the application blocks"s}, {"x.w64", "the markers"}}) {
    EXPECT_THAT(enhance(fmt::format("@{0} @other-{0}", name)).err, HasSubstr("is written without " + lost));
    EXPECT_THAT(enhance(fmt::format("@{0} @{0} --overwrite", name)).err, HasSubstr("would lose " + lost));
  }
}

TEST_F(WithFfmpeg, ATagInLatin1BecomesUtf8) {
  ffmpeg(
      "-i @in.wav -metadata artist=Ren\xe9"
      "e @x.wav");
  write("x.flac", read("x.wav"));
  EXPECT_EQ(probe("x.flac", "-show_entries format_tags=artist"), "Renée");
}

TEST_F(WithFfmpeg, TheChosenTracksAreEnhancedAndTheOthersCopied) {
  ffmpeg("-i @in.wav -map 0 -map 0 -c:a flac -ar:a:1 16000 @x.mka");
  for (const std::string track : {"1", "2", "all"}) {
    ASSERT_EQ(enhance("@x.mka @y.mka --overwrite --track " + track).err, "");
    for (const std::string index : {"1", "2"}) {
      const std::string map = index == "1" ? "-map 0:0" : "-map 0:1";
      ASSERT_EQ(enhance("@x.mka @one.flac --overwrite --track " + index).status, 0);
      EXPECT_EQ(max_difference(decoded("y.mka", map),
                               track == index || track == "all" ? decoded("one.flac") : decoded("x.mka", map)),
                0)
          << track << index;
    }
  }
  EXPECT_THAT(enhance("@x.mka @z.mka --track 3").err, HasSubstr("has no sound track 3"));
  EXPECT_EQ(enhance("@x.mka @z.flac --track all").status, 1);
}

TEST_F(WithFfmpeg, TheBitRateCanBeChosen) {
  ASSERT_EQ(enhance("@in.wav @x.mp3 --bitrate 64").err, "");
  EXPECT_EQ(probe("x.mp3", "-show_entries stream=bit_rate"), "64000");
  EXPECT_THAT(enhance("@in.wav @x.flac --bitrate 64").err, HasSubstr("no effect"));
}

TEST_F(WithFfmpeg, ALossyCodecKeepsTimeAndTheOrderOfChannels) {
  for (const auto& [name, channels] : {std::pair<std::string, int>{"a.ogg", 6},
                                       {"b.opus", 6},
                                       {"c.opus", 3},
                                       {"d.m4a", 4},
                                       {"e.m4a", 6},
                                       {"f.m4a", 8},
                                       {"g.webm", 5},
                                       {"h.mp3", 2},
                                       {"i.wma", 2},
                                       {"j.opus", 9},
                                       {"k.opus", 7},
                                       {"l.opus", 4},
                                       {"m.opus", 8}}) {
    Recording tones{{48000, channels}};
    for (int i = 0; i < 24000 * channels; ++i)
      tones.samples.push_back(
          0.1F * std::sin((0.003F + 0.0013F * (i % channels)) * (i / channels)));  // NOLINT(bugprone-integer-division)
    write(name, tones);
    const auto middle = [&](const std::vector<float>& samples) {
      return std::span(samples).subspan(4000 * channels, 16000 * channels);
    };
    for (const std::vector<float>& got : {read(name).samples, decoded(name)})
      EXPECT_GT(fidelity(middle(tones.samples), middle(got)), 15) << name;
  }
}

// Each seed makes other rates, channel counts and samples. ffmpeg writes the input and reads the output.
TEST_F(WithFfmpeg, EverySampleTypeInEveryContainerPassesUnchanged) {
  const std::string little = "pcm_s16le pcm_s24le pcm_s32le pcm_f32le pcm_f64le ",
                    big = "pcm_s16be pcm_s24be pcm_s32be pcm_f32be pcm_f64be ";
  const std::string g711 = "pcm_mulaw pcm_alaw ", two = "flac:s16 flac:s32 ";
  const std::vector<std::pair<std::string, std::string>> kinds{
      {"wav", little + g711 + "pcm_u8 pcm_s64le"},
      {"rf64", little + "pcm_u8"},
      {"w64", little + g711 + "pcm_u8"},
      {"aiff", big + g711 + "pcm_s8 pcm_u8 pcm_s16le"},
      {"au", big + g711 + "pcm_s8"},
      {"caf", little + big + g711 + "pcm_s8 alac:s16p alac:s32p"},
      {"mov", little + big + g711 + "pcm_s8 pcm_u8 alac:s16p"},
      {"mka", little + two + "pcm_u8 pcm_s16be pcm_s24be alac:s16p wavpack:s16p"},
      {"avi", little + g711 + "pcm_u8"},
      {"flac", two},
      {"oga", two},
      {"m4a", "alac:s16p alac:s32p"},
      {"mp4", two + "alac:s32p"},
      {"wv", "wavpack:u8p wavpack:s16p wavpack:s32p wavpack:fltp"}};
  const std::vector<std::string> others{"wav", "aiff", "au", "caf", "w64", "sph", "mka", "mov", "wv"};
  Random random(1, RandomUse::synthetic_data);
  std::string inputs;
  for (const auto& [extension, codecs] : kinds) {
    SCOPED_TRACE(extension);
    std::string making, reading, decoding;
    std::vector<std::string> names;
    for (const std::string_view choice : split(trimmed(codecs), ' ')) {
      const auto parts = split(choice, ':');
      const std::string name = fmt::format("{}.{}", fmt::join(parts, "-"), extension),
                        source = fmt::format("source{}.wav", names.size());
      const int rate = 4001 + 2 * static_cast<int>(random.below(25000)),
                channels = 1 + static_cast<int>(random.below(parts[0] == "alac" ? 2 : 7));
      Recording noise{{rate, channels, SampleType::float32},
                      white_noise(8 * channels * (30 + random.below(300)), 0.15, random.bits())};
      noise.samples[0] = -1;
      write(source, noise);
      inputs += " -i @" + source;
      making += fmt::format(" -map {} -c:a {} {}{} -strict -2 {} @{}/{}", names.size(), parts[0],
                            parts.size() > 1 ? "-sample_fmt " : "", parts.size() > 1 ? parts[1] : "",
                            extension == "rf64" ? "-f wav -rf64 always" : "", extension, name);
      names.push_back(name);
    }
    create_directory(folder / extension);
    ffmpeg(std::exchange(inputs, "") + making);
    const RunResult result = enhance(fmt::format("@{0} @same --limit 0", extension));
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.err,
                testing::MatchesRegex("([^\n]*w64: is written without the speaker positions 0x[0-9a-f]+\n)*"));
    int index = 0;
    std::map<std::string, std::string> converted;
    for (const std::string& name : names) {
      const Recording got = read(fmt::format("{}/{}", extension, name));
      const std::string other = fmt::format("other/{}.{}", name, others[random.below(std::ssize(others))]);
      write(converted[name] = other, got);
      log.take();  // Some have no place for the speakers' positions.
      for (const auto& [file, suffix] :
           {std::pair{fmt::format("{}/{}", extension, name), "in"}, {"same/" + name, "same"}, {other, "other"}}) {
        reading += " -i @" + file;
        decoding += fmt::format(" -map {} -f f32le @{}.{}", index++, name, suffix);
      }
    }
    ffmpeg(reading + decoding);
    for (const std::string& name : names) {
      EXPECT_GT(floats(name + ".in").size(), 200) << name;
      EXPECT_EQ(max_difference(floats(name + ".same"), floats(name + ".in")), 0) << name;
      EXPECT_LE(max_difference(floats(name + ".other"), floats(name + ".in")), 0x1p-31)
          << name << " to " << converted[name];
    }
  }
}

using ManyThreads = AudioTest;

TEST_F(ManyThreads, EachGetsItsOwnCause) {
  write("good.flac", make_recording(100));
  put("bad.m4a", std::string(100, 'x'));
  ThreadPool(4).for_each(400, [&](int64_t index) {
    if (index % 2 == 0) {
      EXPECT_EQ(read("good.flac").samples.size(), 100);
    } else {
      EXPECT_THAT([&] { read("bad.m4a"); }, fails_with("moov atom not found"));
    }
  });
}

}  // namespace
}  // namespace quell
