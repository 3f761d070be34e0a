// The one entry point of the CUDA module, and the devices that it opens.

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/settings.h"
#include "base/version.h"
#include "gpu/check.h"
#include "gpu/cuda_backend.h"
#include "gpu/kernels/kernels.h"
#include "nnet/device.h"

namespace quell::gpu {
namespace {

/// Lets a large card stand in for a small one.
int capped(int value, const std::string& variable, Range range) {
  int cap = value;
  Settings settings;
  const Setting& setting = settings.add(variable, cap, range, "");
  if (const char* text = std::getenv(variable.c_str())) setting.parse(text);
  return std::min(value, cap);
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int index) {
    QUELL_CHECKED(cudaGetDeviceProperties, &properties_, index);
    const int shared_kib =
        capped(static_cast<int>(properties_.sharedMemPerBlockOptin >> 10), "QUELL_MAX_SHARED_KIB", {48, 1024});
    card_ = {index, 10 * properties_.major + properties_.minor,
             capped(properties_.multiProcessorCount, "QUELL_MAX_MULTIPROCESSORS", {1, 1024}),
             static_cast<size_t>(shared_kib) << 10};
    QUELL_CHECKED(cudaSetDevice, index);
    if (!has_kernels_for_current_card()) {
      throw Error("this build has no kernels for the {}; build it with -DCMAKE_CUDA_ARCHITECTURES={}", properties_.name,
                  card_.capability);
    }
  }

  std::string name() const override { return fmt::format("cuda:{}", card_.index); }

  std::string description() const override {
    return fmt::format("{}, {} GiB, compute capability {}.{}", properties_.name, properties_.totalGlobalMem >> 30,
                       properties_.major, properties_.minor);
  }

  bool supports(Precision precision) const override { return precision == Precision::fp32 || card_.capability >= 80; }
  double memory_mib() const override { return static_cast<double>(properties_.totalGlobalMem >> 20); }

  std::unique_ptr<Backend> open_backend(int /*threads*/) const override {
    return std::make_unique<CudaBackend>(card_, 0);
  }

  std::unique_ptr<TrainingBackend> open_training_backend(int /*threads*/) const override {
    constexpr int kSideStreams = 5;
    return std::make_unique<CudaBackend>(card_, kSideStreams);
  }

 private:
  cudaDeviceProp properties_{};
  Card card_;
};

class CudaModule final : public DeviceModule {
 public:
  int count() const override {
    int cards = 0;
    const cudaError_t status = cudaGetDeviceCount(&cards);
    if (status != cudaSuccess) throw Error("{}", cudaGetErrorString(status));
    return cards;
  }

  std::unique_ptr<Device> open(int index) const override { return std::make_unique<CudaDevice>(index); }
};

constexpr CudaModule kModule;

}  // namespace
}  // namespace quell::gpu

extern "C" [[gnu::visibility("default")]] const quell::DeviceModule* quell_device_module(const char* version) {
  return version == quell::version() ? &quell::gpu::kModule : nullptr;
}
