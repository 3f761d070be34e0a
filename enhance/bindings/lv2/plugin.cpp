// An LV2 plug-in over the C API, mono and stereo. quell.ttl describes it to the host.

#include <lv2/core/lv2.h>

#include <array>
#include <new>

#include "enhance/bindings/plugin_stream.h"

namespace quell {
namespace {

/// The indices in quell.ttl. The inputs and then the outputs follow the controls.
enum Port { limit_port, enabled_port, latency_port, first_audio_port };

struct Instance {
  void connect(size_t port, float* data) {
    if (port < first_audio_port) {
      controls[port] = data;
    } else {
      stream.connect(port - first_audio_port, data);
    }
  }

  void run(size_t frames) {
    // A bypass removes nothing. So it keeps the latency, and the overlap of frames fades it in and out.
    stream.set_limit(*controls[enabled_port] > 0 ? *controls[limit_port] : 0);
    *controls[latency_port] = stream.latency();
    stream.run(frames);
  }

  PluginStream stream;
  std::array<float*, first_audio_port> controls{};
};

Instance* instance_of(LV2_Handle handle) { return static_cast<Instance*>(handle); }

template <size_t Channels>
LV2_Handle instantiate(const LV2_Descriptor* /*descriptor*/, double rate, const char* /*bundle*/,
                       const LV2_Feature* const* /*features*/) {
  auto stream = PluginStream::open("QUELL_LV2_MODEL", rate, Channels);
  return stream ? new (std::nothrow) Instance{std::move(*stream)} : nullptr;
}

template <size_t Channels>
constexpr LV2_Descriptor describe(const char* uri) {
  return {.URI = uri,
          .instantiate = instantiate<Channels>,
          .connect_port = [](LV2_Handle handle, uint32_t port,
                             void* data) { instance_of(handle)->connect(port, static_cast<float*>(data)); },
          .activate = [](LV2_Handle handle) { instance_of(handle)->stream.reset(); },
          .run = [](LV2_Handle handle, uint32_t frames) { instance_of(handle)->run(frames); },
          .cleanup = [](LV2_Handle handle) { delete instance_of(handle); }};
}

constexpr std::array kDescriptors{describe<1>("urn:quell:mono"), describe<2>("urn:quell:stereo")};

}  // namespace
}  // namespace quell

LV2_SYMBOL_EXPORT const LV2_Descriptor* lv2_descriptor(uint32_t index) {
  return index < quell::kDescriptors.size() ? &quell::kDescriptors[index] : nullptr;
}
