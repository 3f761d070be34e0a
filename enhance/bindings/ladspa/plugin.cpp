// A LADSPA plug-in over the C API, mono and stereo.

#include <ladspa.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <new>

#include "enhance/bindings/handles.h"
#include "enhance/enhancer.h"

namespace quell {
namespace {

/// Where each port is. The inputs and then the outputs follow the controls.
enum Port { limit_port, latency_port, first_audio_port };

constexpr int kMostChannels = 2;
constexpr int kMostPorts = first_audio_port + 2 * kMostChannels;

/// LADSPA can only give a default as a place in the range. No ear tells a limit of 100 dB from none.
constexpr LADSPA_PortRangeHint limit_hint() {
  constexpr int kBounded = LADSPA_HINT_BOUNDED_BELOW | LADSPA_HINT_BOUNDED_ABOVE;
  constexpr float kNoLimitDb = 100;
  if (kDefaultLimitDb >= kNoLimitDb) return {kBounded | LADSPA_HINT_DEFAULT_MAXIMUM, 0, kNoLimitDb};
  return {kBounded | LADSPA_HINT_DEFAULT_MIDDLE, 0, static_cast<float>(2 * kDefaultLimitDb)};
}

struct Instance {
  void activate() const {
    quell_stream_reset(stream.get());
    report_latency();
  }

  void report_latency() const {
    if (ports[latency_port] != nullptr) *ports[latency_port] = static_cast<float>(quell_stream_delay(stream.get()));
  }

  /// Each part is read in full before it is written, since a host may give an input and an output the same buffer.
  void run(size_t frames) const {
    constexpr size_t kFramesInPart = 1024;
    if (ports[limit_port] != nullptr) quell_stream_set_limit(stream.get(), std::max(0.0F, *ports[limit_port]));
    report_latency();
    float* const* const inputs = &ports[first_audio_port];
    float* const* const outputs = inputs + channels;
    std::array<float, kFramesInPart * kMostChannels> part;
    for (size_t start = 0; start < frames; start += kFramesInPart) {
      const size_t count = std::min(frames - start, kFramesInPart);
      for (size_t i = 0; i < count * channels; ++i) part[i] = inputs[i % channels][start + i / channels];
      quell_stream_process(stream.get(), part.data(), part.data(), count);
      for (size_t i = 0; i < count * channels; ++i) outputs[i % channels][start + i / channels] = part[i];
    }
  }

  StreamHandle stream;
  size_t channels;
  std::array<float*, kMostPorts> ports{};
};

Instance* instance_of(LADSPA_Handle handle) { return static_cast<Instance*>(handle); }

LADSPA_Handle instantiate(const LADSPA_Descriptor* descriptor, unsigned long rate) {
  const size_t channels = (descriptor->PortCount - first_audio_port) / 2;
  // A port holds only a number, so the model's name has to come from the environment.
  const char* const path = std::getenv("QUELL_LADSPA_MODEL");
  QuellModel* opened = nullptr;
  QuellStatus status = path != nullptr ? quell_model_from_file(path, &opened) : quell_model_built_in(&opened);
  const ModelHandle model(opened);
  QuellStream* started = nullptr;
  const auto stated_rate = static_cast<int>(std::min<unsigned long>(rate, std::numeric_limits<int>::max()));
  if (status == QUELL_OK) status = quell_stream_new(model.get(), stated_rate, static_cast<int>(channels), &started);
  StreamHandle stream(started);
  if (status == QUELL_OK) return new (std::nothrow) Instance{std::move(stream), channels};
  // All that the host learns is that it failed.
  std::fprintf(stderr, "quell: %s\n", quell_last_error());
  return nullptr;
}

constexpr int kControlIn = LADSPA_PORT_CONTROL | LADSPA_PORT_INPUT;
constexpr int kControlOut = LADSPA_PORT_CONTROL | LADSPA_PORT_OUTPUT;
constexpr int kAudioIn = LADSPA_PORT_AUDIO | LADSPA_PORT_INPUT;
constexpr int kAudioOut = LADSPA_PORT_AUDIO | LADSPA_PORT_OUTPUT;

constexpr std::array kMonoPorts{kControlIn, kControlOut, kAudioIn, kAudioOut};
constexpr std::array kStereoPorts{kControlIn, kControlOut, kAudioIn, kAudioIn, kAudioOut, kAudioOut};
// Hosts look for the delay under the name "latency".
constexpr std::array kMonoNames{"Limit (dB)", "latency", "Input", "Output"};
constexpr std::array kStereoNames{"Limit (dB)", "latency", "Input L", "Input R", "Output L", "Output R"};
constexpr std::array<LADSPA_PortRangeHint, kMostPorts> kHints{limit_hint()};

template <size_t Ports>
constexpr LADSPA_Descriptor describe(unsigned long id, const char* label, const char* name,
                                     const std::array<int, Ports>& ports, const std::array<const char*, Ports>& names) {
  return {.UniqueID = id,
          .Label = label,
          .Properties = LADSPA_PROPERTY_HARD_RT_CAPABLE,
          .Name = name,
          .Maker = "The Quell authors",
          .Copyright = "MIT",
          .PortCount = Ports,
          .PortDescriptors = ports.data(),
          .PortNames = names.data(),
          .PortRangeHints = kHints.data(),
          .instantiate = instantiate,
          .connect_port = [](LADSPA_Handle handle, unsigned long port,
                             float* data) { instance_of(handle)->ports[port] = data; },
          .activate = [](LADSPA_Handle handle) { instance_of(handle)->activate(); },
          .run = [](LADSPA_Handle handle, unsigned long frames) { instance_of(handle)->run(frames); },
          .cleanup = [](LADSPA_Handle handle) { delete instance_of(handle); }};
}

// The numbers, which start with "QL", are not registered; hosts that go by file and label do not use them.
constexpr std::array kDescriptors{
    describe(0x514C01, "quell_mono", "Quell speech denoiser (mono)", kMonoPorts, kMonoNames),
    describe(0x514C02, "quell_stereo", "Quell speech denoiser (stereo)", kStereoPorts, kStereoNames)};

}  // namespace
}  // namespace quell

extern "C" [[gnu::visibility("default")]] const LADSPA_Descriptor* ladspa_descriptor(unsigned long index) {
  return index < quell::kDescriptors.size() ? &quell::kDescriptors[index] : nullptr;
}
