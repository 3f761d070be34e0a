#include "nnet/file/model_file.h"

#include <limits>

#include "base/random.h"
#include "nnet/file/safetensors.h"
#include "nnet/file/tensor_file.h"
#include "nnet/graph/graph.h"
#include "tests/support/errors.h"
#include "tests/support/random_model.h"

namespace quell {
namespace {

Model tiny_model() {
  return random_dense_model({.hidden = {2, 1}, .activation = Activation::sigmoid, .context = 2, .lookahead = 1});
}

std::string with_header(std::string_view header) {
  const uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size).append(header);
}

TEST(ModelFile, KeepsWeightsAndSettings) {
  const Model model = tiny_model();
  int seed = 42;
  Settings training;
  training.add("seed", seed, {0, 100}, "");
  const ModelFile file = decode_model(encode_model(model, training));
  EXPECT_TRUE(file.model.weights == model.weights);
  EXPECT_EQ(file.model.config.framing(), model.config.framing());
  EXPECT_EQ(file.model.config.dense.hidden, (std::vector{2, 1}));
  EXPECT_EQ(file.model.config.dense.activation, Activation::sigmoid);
  EXPECT_EQ(file.model.config.dense.lookahead, 1);
  EXPECT_EQ(file.model.config.graph().parameter_count(), 3 * 129 * 2 + 2 + 2 + 1 + 129 + 129);
  EXPECT_THAT(file.configuration, testing::HasSubstr(R"("training":{"seed":42})"));
}

TEST(ModelFile, InFloat16HasTheNearestWeightsInHalfTheBytes) {
  Model model = random_band_model({.width = 16, .depth = 1});
  int seed = 42;
  Settings training;
  training.add("seed", seed, {0, 100}, "");
  const std::string whole = encode_model(model, training);
  const std::string half = encode_model_in_float16(decode_model(whole));
  EXPECT_NEAR(whole.size() - half.size(), 2 * model.config.graph().parameter_count(), 40);
  const ModelFile file = decode_model(half);
  EXPECT_EQ(file.configuration, decode_model(whole).configuration);
  for (const auto& [name, array] : model.weights.arrays()) {
    const std::vector<float>& rounded = file.model.weights.get(name, array.shape).values;
    for (size_t i = 0; i < rounded.size(); ++i)
      ASSERT_NEAR(rounded[i], array.values[i], 0x1p-11 * std::abs(array.values[i]) + 0x1p-25) << name;
  }
  model.weights.set_vector("first.bias", std::vector(16, 7e4F));
  EXPECT_THAT([&] { encode_model_in_float16(decode_model(encode_model(model))); }, fails_with("first.bias"));
}

TEST(ModelFile, AnyCutIsAnError) {
  const std::string bytes = encode_model(tiny_model());
  for (size_t size = 0; size < bytes.size(); size += 13)
    EXPECT_THROW(decode_model(bytes.substr(0, size)), Error) << size;
  EXPECT_THAT([&] { decode_model(bytes.substr(0, bytes.size() - 1)); }, fails_with("cut off"));
  EXPECT_THAT([&] { decode_model(bytes + "x"); }, fails_with("1 bytes that belong to no tensor"));
}

TEST(ModelFile, AnyFlippedBitIsAnError) {
  const std::string bytes = encode_model(tiny_model());
  Random random(1, RandomUse::synthetic_data);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string damaged = bytes;
    const int64_t place = random.below(trial % 2 == 0 ? 1100 : std::ssize(bytes));
    damaged[place] = static_cast<char>(damaged[place] ^ 1 << random.below(8));
    EXPECT_THROW(decode_model(damaged), Error) << place;
  }
}

TEST(ModelFile, ANewerFormatIsRefusedByName) {
  auto [weights, metadata] = decode_safetensors(encode_model(tiny_model()));
  metadata["format_version"] = "99";
  std::string newer = encode_safetensors(weights, metadata);
  EXPECT_THAT([&] { decode_model(newer); }, fails_with("format version 99", "newer"));
  newer.replace(newer.find("F32"), 3, "I32");
  EXPECT_THAT([&] { decode_model(newer); }, fails_with("format version 99", "newer"));
}

TEST(ModelFile, HeadersThatLieAreRefusedBeforeAnyAllocation) {
  const auto refused = [](const std::string& header, const char* cause) {
    EXPECT_THAT([&] { decode_safetensors(with_header(header)); }, fails_with(cause));
  };
  refused(R"({"a":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,0]}})", "does not fit its shape");
  refused(R"({"a":{"dtype":"F32","shape":[1000000000000],"data_offsets":[0,4000000000000]}})", "cut off");
  refused(R"({"a":{"dtype":"F64","shape":[0],"data_offsets":[0,0]}})", "not float32");
  EXPECT_THAT([&] { decode_model(with_header("{}")); }, fails_with("not written by Quell"));
}

TEST(ModelFile, OneThatLeavesASettingToTheDefaultsIsRefusedByName) {
  const TensorFormat format{"quell-model", kModelFormatVersion, "config", 1};
  TensorFile file = decode_tensor_file(format, encode_model(random_band_model()));
  file.description.erase(file.description.find(R"("depth":3,)"), 10);
  EXPECT_THAT([&] { decode_model(encode_tensor_file(format, file.description, file.tensors)); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("lacks the setting 'depth'")));
}

TEST(ModelFile, WeightsThatDoNotFitAreNeverWritten) {
  Model model = tiny_model();
  model.weights.set_vector("layers.1.bias", std::vector<float>(3));
  EXPECT_THAT([&] { encode_model(model); }, fails_with("layers.1.bias is 3, but the network needs 1"));
  model.weights.set_vector("layers.1.bias", std::vector{std::numeric_limits<float>::infinity()});
  EXPECT_THAT([&] { encode_model(model); }, fails_with("layers.1.bias", "not finite"));
}

}  // namespace
}  // namespace quell
