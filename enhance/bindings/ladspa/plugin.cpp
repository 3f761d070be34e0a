// A LADSPA plug-in over the C API, mono and stereo.

#include <ladspa.h>

#include <array>
#include <new>

#include "enhance/bindings/plugin_stream.h"
#include "enhance/enhancer.h"

namespace quell {
namespace {

/// Where each port is. The inputs and then the outputs follow the controls.
enum Port { limit_port, latency_port, first_audio_port };

constexpr int kMostPorts = first_audio_port + 2 * PluginStream::kMostChannels;

/// LADSPA can only give a default as a place in the range.
constexpr LADSPA_PortRangeHint limit_hint() {
  constexpr int kBounded = LADSPA_HINT_BOUNDED_BELOW | LADSPA_HINT_BOUNDED_ABOVE;
  constexpr float kMost = PluginStream::kMostLimitDb;
  if (kDefaultLimitDb >= kMost) return {kBounded | LADSPA_HINT_DEFAULT_MAXIMUM, 0, kMost};
  return {kBounded | LADSPA_HINT_DEFAULT_MIDDLE, 0, static_cast<float>(2 * kDefaultLimitDb)};
}

struct Instance {
  void connect(size_t port, float* data) {
    if (port < first_audio_port) {
      controls[port] = data;
    } else {
      stream.connect(port - first_audio_port, data);
    }
  }

  void activate() {
    stream.reset();
    report_latency();
  }

  void report_latency() const {
    if (controls[latency_port] != nullptr) *controls[latency_port] = stream.latency();
  }

  void run(size_t frames) {
    if (controls[limit_port] != nullptr) stream.set_limit(*controls[limit_port]);
    report_latency();
    stream.run(frames);
  }

  PluginStream stream;
  std::array<float*, first_audio_port> controls{};
};

Instance* instance_of(LADSPA_Handle handle) { return static_cast<Instance*>(handle); }

LADSPA_Handle instantiate(const LADSPA_Descriptor* descriptor, unsigned long rate) {
  const size_t channels = (descriptor->PortCount - first_audio_port) / 2;
  auto stream = PluginStream::open("QUELL_LADSPA_MODEL", static_cast<double>(rate), channels);
  return stream ? new (std::nothrow) Instance{std::move(*stream)} : nullptr;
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
                             float* data) { instance_of(handle)->connect(port, data); },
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
