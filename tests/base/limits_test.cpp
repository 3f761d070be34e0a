#include "base/limits.h"

#include "base/read_file.h"
#include "cli/ini_file.h"
#include "io/audio_writer.h"
#include "io/norm_file.h"
#include "io/output_file.h"
#include "io/sources.h"
#include "nnet/file/model_file.h"
#include "nnet/file/safetensors.h"
#include "nnet/file/tensor_file.h"
#include "tests/support/errors.h"
#include "tests/support/feature_bytes.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/wav_bytes.h"
#include "trainer/bptrain/wts_file.h"
#include "trainer/run/checkpoint.h"

namespace quell {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

std::string repeated(const std::string& piece, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece;
  return text;
}

std::string with_size(const std::string& header) { return stored<uint64_t>({header.size()}) + header; }

class Limits : public testing::Test {
 protected:
  fs::path file(const std::string& name, std::string_view bytes) const {
    write_file(folder / name, bytes);
    return folder / name;
  }
  /// Sparse, so it takes no room, but reading all of it would take minutes.
  fs::path huge_file(const std::string& name, std::string_view start = "") const {
    fs::resize_file(file(name, start), int64_t{1} << 40);
    return folder / name;
  }
  AudioFormat audio_format(const std::string& name, std::string_view bytes) {
    return AudioReader(file(name, bytes), quiet).format();
  }
  std::vector<Utterance> features(const std::string& name, std::string_view bytes) const {
    return drain(*open_features(file(name, bytes)));
  }

  ScratchFolder folder;
  Reporter quiet;
};

TEST_F(Limits, RateAndChannelsHoldForEveryReaderAndWriter) {
  const auto au_header = [](const AudioFormat& format) {
    return ".snd" + stored<int32_t>({24, 0, 3, format.rate, format.channels}, std::endian::big);
  };
  for (const AudioFormat& format : {AudioFormat{1000, 1}, {768000, 256}}) {
    EXPECT_EQ(audio_format("x.wav", wav_header(format, 0)).rate, format.rate);
    EXPECT_EQ(audio_format("x.au", au_header(format)).channels, format.channels);
  }
  const auto expect_refusals = [&](const AudioFormat& format, const char* cause) {
    EXPECT_THAT([&] { audio_format("x.wav", wav_header(format, 0)); }, fails_with("x.wav", cause, "limits"));
    EXPECT_THAT([&] { audio_format("x.au", au_header(format)); }, fails_with("x.au", cause, "limits"));
    EXPECT_THAT([&] { AudioWriter(folder / "y.wav", format, quiet).commit(); }, fails_with("y.wav", cause, "limits"));
  };
  expect_refusals({.rate = 999}, "999 Hz");
  expect_refusals({.rate = 768001}, "768001 Hz");
  expect_refusals({.channels = 257}, "257 channels");
}

TEST_F(Limits, ChunksOfAWavHeader) {
  const auto with_chunks = [](int count) {
    return wav_header({}, 0).insert(12, repeated(riff_chunk("JUNK", ""), count - 1));
  };
  EXPECT_EQ(audio_format("x.wav", with_chunks(1024)).rate, 16000);
  EXPECT_THAT([&] { audio_format("x.wav", with_chunks(1025)); }, fails_with("x.wav", "limit of 1024 chunks"));
}

TEST_F(Limits, WavMetadataOfAnySizeIsKept) {
  const std::string wav = wav_header({}, 0).insert(36, riff_chunk("iXML", std::string(17 * kMib, ' ')));
  AudioWriter(folder / "y.wav", audio_format("x.wav", wav), quiet).commit();
  EXPECT_TRUE(read_file(folder / "y.wav") == wav);
}

TEST_F(Limits, ColumnsKeysAndHeadersOfFeatureFiles) {
  const auto empty_npy = [](int cols, size_t header_bytes) {
    std::string header = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': (0, {})}}", cols);
    return npy(header.append(header_bytes - header.size(), ' '), "");
  };
  EXPECT_EQ(features("x.npy", empty_npy(1048576, 65535)).at(0).frames.cols(), 1048576);
  EXPECT_THAT([&] { features("x.npy", empty_npy(1048577, 128)); }, fails_with("x.npy", "columns", "limit of 1048576"));
  EXPECT_THAT([&] { features("x.npy", empty_npy(1, 65536)); }, fails_with("x.npy", "header", "limit of 65535"));

  const std::string key(4096, 'k');
  EXPECT_EQ(features("x.ark", key + " [ ]").at(0).key, key);
  EXPECT_THAT([&] { features("x.ark", key + "k [ ]"); }, fails_with("x.ark", "key", "limit of 4096"));
}

TEST_F(Limits, WhatCouldNotBeReadAgainIsNotWritten) {
  const auto write = [&](const char* name, const Utterance& utterance) {
    create_features(folder / name, {})->write(utterance);
  };
  EXPECT_THAT([&] { write("x.ark", {std::string(4097, 'k')}); }, fails_with("x.ark", "key", "limit of 4096"));
  EXPECT_THAT(([&] { write("x.htk", {"0", Matrix(1, 8192)}); }), fails_with("x.htk", "8191 columns"));

  Weights tensors;
  tensors.set_vector("values", std::vector<float>(kMib / sizeof(float)));
  EXPECT_THAT(([&] { encode_tensor_file({"quell-small", 1, "about", 1}, "{}", tensors); }),
              fails_with("limit of 1 MiB"));
}

TEST_F(Limits, LinesOfEveryTextFile) {
  const std::string longest = "key = " + std::string(kMib - 6, 'v');
  EXPECT_EQ(read_ini_file(file("x.ini", longest + "\r\n")).at(0).value.size(), kMib - 6);

  const std::string start = "\n" + longest + "v";
  const auto too_long = [](const char* name) { return fails_with(name, "line 2", "limit of 1048576 bytes"); };
  EXPECT_THAT([&] { read_ini_file(huge_file("x.ini", start)); }, too_long("x.ini"));
  EXPECT_THAT([&] { list_source(huge_file("x.txt", start)); }, too_long("x.txt"));
  EXPECT_THAT([&] { open_features(huge_file("x.scp", start)); }, too_long("x.scp"));
  EXPECT_THAT([&] { read_norm_file(huge_file("x.norm", start)); }, too_long("x.norm"));
  EXPECT_THAT([&] { list_source(huge_file("disk.img")); }, fails_with("disk.img", "not UTF-8 text"));
}

TEST_F(Limits, AnyLineEndCountsOnce) {
  EXPECT_THAT(read_lines(file("x.txt", "\xEF\xBB\xBF\r\r a \r\nb\n\nc")), ElementsAre("", "", "a", "b", "", "c"));
  // This one lies across two of the blocks in which the file is read.
  EXPECT_THAT(read_lines(file("x.txt", std::string(65535, ' ') + "\r\na")), ElementsAre("", "a"));
}

TEST_F(Limits, SizeOfAModelOrACheckpoint) {
  EXPECT_THAT([&] { load_model(huge_file("x.safetensors")); }, fails_with("x.safetensors", "limit of 2048 MiB"));
  EXPECT_THAT([&] { read_wts(huge_file("x.wts")); }, fails_with("x.wts", "limit of 2048 MiB"));
  EXPECT_THAT([&] { load_checkpoint(huge_file("x.safetensors")); }, fails_with("x.safetensors", "limit of 10240 MiB"));
  EXPECT_EQ(read_file(file("x", std::string(kMib, 'x')), 1).size(), kMib);
  EXPECT_THAT([] { read_file("/dev/zero", 1); }, fails_with("/dev/zero", "limit of 1 MiB"));
}

TEST_F(Limits, HeaderOfAModelOrACheckpoint) {
  const auto expect_refusals = [&](const std::string& bytes, const char* cause) {
    EXPECT_THAT([&] { load_model(file("x.safetensors", bytes)); }, fails_with("x.safetensors", cause));
    EXPECT_THAT([&] { load_checkpoint(file("x.safetensors", bytes)); }, fails_with("x.safetensors", cause));
  };
  expect_refusals(stored<uint64_t>({16 * kMib + 1}) + "{", "header is larger than the limit of 16 MiB");
  expect_refusals(stored<uint64_t>({16 * kMib}) + "{", "cut off");

  const auto nested = [](int depth) { return with_size(repeated(R"({"\"}]":)", depth) + "0" + repeated("}", depth)); };
  expect_refusals(nested(16), "not written by Quell");
  expect_refusals(nested(17), "nested deeper than the limit of 16");
  EXPECT_EQ(decode_safetensors(encode_safetensors({}, {{"text", repeated("[", 99)}})).metadata["text"].size(), 99);
}

TEST_F(Limits, ACountIsAWholeNumberThatFits) {
  for (const char* number : {"1e106", "-1", "0.5", "9223372036854775808", "true"}) {
    const auto refused = fails_with("where a count belongs");
    const auto tensor = [](const char* size, const char* end) {
      return with_size(fmt::format(R"({{"a":{{"dtype":"F32","shape":[{}],"data_offsets":[0,{}]}}}})", size, end));
    };
    EXPECT_THAT([&] { decode_safetensors(tensor(number, "0")); }, refused) << number;
    EXPECT_THAT([&] { decode_safetensors(tensor("0", number)); }, refused) << number;

    const TensorFormat format{"quell-checkpoint", kCheckpointFormatVersion, "run", 1};
    for (const std::string key : {"steps_per_epoch", "total_steps", "step", "unlogged_steps"}) {
      std::string run = decode_tensor_file(format, encode_checkpoint({})).description;
      run.replace(run.find('"' + key + "\":") + key.size() + 3, 1, number);
      EXPECT_THAT([&] { decode_checkpoint(encode_tensor_file(format, run, {})); }, refused) << run;
    }
  }
}

TEST_F(Limits, ANewerCheckpointIsRefusedByItsVersionWhateverItHolds) {
  const std::string newer = with_size(fmt::format(
      R"({{"__metadata__":{{"format":"quell-checkpoint","format_version":"{}"}},"weight":{{"dtype":"BF16"}}}})",
      kCheckpointFormatVersion + 1));
  EXPECT_THAT([&] { load_checkpoint(file("x.safetensors", newer)); },
              fails_with("x.safetensors", fmt::format("format version {}", kCheckpointFormatVersion + 1), "newer"));
}

}  // namespace
}  // namespace quell
