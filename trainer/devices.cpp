#include "trainer/devices.h"

#include <dlfcn.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "io/module.h"
#include "nnet/cpu/instruction_set.h"
#include "trainer/cpu/cpu_training_backend.h"

namespace quell {
namespace {

class CpuDevice final : public Device {
 public:
  std::string name() const override { return "cpu"; }
  std::string description() const override {
    return fmt::format("{} cores with {}", available_cores(), choose_instruction_set());
  }
  // Emulated bf16 is 40 times slower than fp32.
  bool supports(Precision precision) const override { return precision == Precision::fp32; }
  double memory_mib() const override { return INFINITY; }

  std::unique_ptr<Backend> open_backend(int threads) const override { return std::make_unique<CpuBackend>(threads); }
  std::unique_ptr<TrainingBackend> open_training_backend(int threads) const override {
    return std::make_unique<CpuTrainingBackend>(threads);
  }
};

std::unique_ptr<Device> open_gpu(std::optional<int> asked, int local_rank) {
  const DeviceModule& module = cuda_module();
  const int count = module.count();
  const int index = asked.value_or(local_rank % std::max(count, 1));
  if (index >= count) throw Error("there is no GPU {}: this machine has {}, counted from 0", index, count);
  return module.open(index);
}

DeviceChoice parse_choice(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "auto") return {DeviceChoice::Kind::automatic};
  if (word == "cpu") return {DeviceChoice::Kind::cpu};
  if (word == "cuda") return {DeviceChoice::Kind::cuda};
  constexpr std::string_view kPrefix = "cuda:";
  const int index = word.starts_with(kPrefix) ? to_number<int>(word.substr(kPrefix.size())).value_or(-1) : -1;
  if (index < 0) throw UsageError("device must be auto, cpu, cuda or cuda:N, not '{}'", text);
  return {DeviceChoice::Kind::cuda, index};
}

}  // namespace

std::unique_ptr<Device> open_cpu() { return std::make_unique<CpuDevice>(); }

const DeviceModule& cuda_module() {
  // Asking for the driver costs a millisecond; loading cuBLAS only to learn that there is none costs a hundred.
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) throw Error("no NVIDIA driver is installed");
  return *load_module<DeviceModuleEntry>("CUDA", kDeviceModuleEntry, RTLD_NOW);
}

Precision choose_precision(const Device& device, std::optional<Precision> asked, Reporter& reporter) {
  if (device.supports(Precision::bf16)) return asked.value_or(Precision::bf16);
  if (asked == Precision::bf16) reporter.warn(fmt::format("{} has no bf16, so training is in fp32", device.name()));
  return Precision::fp32;
}

void DeviceChoice::declare(Settings& settings) {
  settings.add({.name = "device",
                .value_name = "auto|cpu|cuda[:N]",
                .help = "where to compute; auto takes a GPU if there is one",
                .parse = [this](std::string_view text) { *this = parse_choice(text); },
                .print = [this]() -> std::string {
                  if (kind == Kind::cuda) return index ? fmt::format("cuda:{}", *index) : "cuda";
                  return kind == Kind::cpu ? "cpu" : "auto";
                }});
}

std::unique_ptr<Device> DeviceChoice::open(Reporter& reporter, int local_rank) const {
  if (kind == Kind::cpu) return open_cpu();
  try {
    return open_gpu(index, local_rank);
  } catch (const Error& error) {
    if (kind == Kind::cuda) throw Error("--device cuda: no GPU can be used: {}", error.what());
    reporter.note(fmt::format("Using the CPU: {}.", error.what()));
    return open_cpu();
  }
}

}  // namespace quell
