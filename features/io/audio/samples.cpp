#include "features/io/audio/samples.h"

#include <array>
#include <cmath>
#include <functional>

#include "features/io/byte_order.h"

namespace quell {
namespace {

constexpr std::endian kOrder = std::endian::little;

/// One of the two telephone codes of G.711: a sign, then 128 magnitudes in eight segments of doubling step size.
struct Companding {
  std::array<float, 128> magnitudes;
  uint8_t inverted_bits;  // After these are flipped, a set top bit means a positive sample.

  float expand(uint8_t code) const {
    code ^= inverted_bits;
    return code >= 128 ? magnitudes[code - 128] : -magnitudes[code];
  }

  uint8_t compress(float sample) const {
    const float size = std::abs(sample);
    const float* above = std::lower_bound(magnitudes.begin() + 1, magnitudes.end() - 1, size);
    const auto index = above - magnitudes.begin() - (size - above[-1] < *above - size ? 1 : 0);
    return (index + (std::signbit(sample) ? 0 : 128)) ^ inverted_bits;
  }
};

constexpr Companding make_companding(uint8_t inverted_bits, int (*magnitude)(int segment, int step)) {
  Companding law{.inverted_bits = inverted_bits};
  for (int i = 0; i < 128; ++i) law.magnitudes[i] = static_cast<float>(magnitude(i / 16, i % 16)) / 32768;
  return law;
}

constexpr Companding kMuLaw =
    make_companding(0x7f, [](int segment, int step) { return ((8 * step + 132) << segment) - 132; });
constexpr Companding kALaw = make_companding(
    0x55, [](int segment, int step) { return segment == 0 ? 16 * step + 8 : (8 * step + 132) << segment; });

template <class Stored, class Convert>
void decode_each(std::string_view bytes, std::span<float> samples, Convert convert) {
  for (size_t i = 0; i < samples.size(); ++i)
    samples[i] = static_cast<float>(convert(load<Stored>(&bytes[i * sizeof(Stored)], kOrder)));
}

template <class Stored, class Convert>
void encode_each(std::span<const float> samples, char* bytes, Convert convert) {
  for (size_t i = 0; i < samples.size(); ++i)
    store(static_cast<Stored>(convert(samples[i])), kOrder, bytes + i * sizeof(Stored));
}

}  // namespace

int bytes_of(SampleType type) {
  using enum SampleType;
  if (type == int64 || type == float64) return 8;
  if (type == int32 || type == float32) return 4;
  if (type == int24) return 3;
  return type == int16 ? 2 : 1;
}

void decode_samples(std::string_view bytes, SampleType type, std::span<float> samples) {
  switch (type) {
    case SampleType::int8:
      return decode_each<uint8_t>(bytes, samples, [](int step) { return (step - 128) * 0x1p-7F; });
    case SampleType::int16:
      return decode_each<int16_t>(bytes, samples, [](int step) { return step * 0x1p-15F; });
    case SampleType::int24:
      for (size_t i = 0; i < samples.size(); ++i)
        samples[i] = (load<uint8_t>(&bytes[3 * i], kOrder) + 256 * load<int16_t>(&bytes[3 * i + 1], kOrder)) * 0x1p-23F;
      return;
    case SampleType::int32:
      return decode_each<int32_t>(bytes, samples, [](int32_t step) { return step * 0x1p-31F; });
    case SampleType::int64:
      return decode_each<int64_t>(bytes, samples, [](int64_t step) { return step * 0x1p-63F; });
    case SampleType::float32:
      return decode_each<float>(bytes, samples, std::identity());
    case SampleType::float64:
      return decode_each<double>(bytes, samples, std::identity());
    case SampleType::mu_law:
      return decode_each<uint8_t>(bytes, samples, [](uint8_t code) { return kMuLaw.expand(code); });
    case SampleType::a_law:
      return decode_each<uint8_t>(bytes, samples, [](uint8_t code) { return kALaw.expand(code); });
  }
}

void encode_samples(std::span<const float> samples, SampleType type, std::string& bytes) {
  bytes.resize(samples.size() * bytes_of(type));
  char* place = bytes.data();
  switch (type) {
    case SampleType::int8:
      return encode_each<uint8_t>(samples, place, [](float sample) { return quantise(sample, 8) + 128; });
    case SampleType::int16:
      return encode_each<int16_t>(samples, place, [](float sample) { return quantise(sample, 16); });
    case SampleType::int24:
      for (size_t i = 0; i < samples.size(); ++i) {
        const int32_t step = quantise(samples[i], 24);
        store(static_cast<uint8_t>(step), kOrder, place + 3 * i);
        store(static_cast<int16_t>(step >> 8), kOrder, place + 3 * i + 1);
      }
      return;
    case SampleType::int32:
      return encode_each<int32_t>(samples, place, [](float sample) { return quantise(sample, 32); });
    case SampleType::int64:
      return encode_each<int64_t>(samples, place, [](float sample) { return int64_t{quantise(sample, 32)} << 32; });
    case SampleType::float32:
      return encode_each<float>(samples, place, std::identity());
    case SampleType::float64:
      return encode_each<double>(samples, place, std::identity());
    case SampleType::mu_law:
      return encode_each<uint8_t>(samples, place, [](float sample) { return kMuLaw.compress(sample); });
    case SampleType::a_law:
      return encode_each<uint8_t>(samples, place, [](float sample) { return kALaw.compress(sample); });
  }
}

int64_t zero_non_finite(std::span<float> samples) {
  int64_t count = 0;
  for (float& sample : samples) {
    const bool is_finite = std::isfinite(sample);
    count += is_finite ? 0 : 1;
    sample = is_finite ? sample : 0;
  }
  return count;
}

int64_t clip(std::span<float> samples) {
  const auto count = std::ranges::count_if(samples, [](float sample) { return std::abs(sample) > 1; });
  if (count == 0) return 0;
  for (float& sample : samples) sample = std::clamp(sample, -1.0F, 1.0F);
  return count;
}

}  // namespace quell
