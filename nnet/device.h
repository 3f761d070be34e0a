#pragma once

#include <memory>
#include <string>

#include "nnet/backend.h"

namespace quell {

class TrainingBackend;

/// The CPU or one GPU. Any thread may call it; each opens a back end of its own.
class Device {
 public:
  virtual ~Device() = default;

  /// As --device takes it, such as "cuda:0".
  virtual std::string name() const = 0;
  /// The hardware, for people.
  virtual std::string description() const = 0;
  virtual bool supports(Precision precision) const = 0;
  /// Of its own; infinite for the CPU.
  virtual double memory_mib() const = 0;

  /// `threads` is how many CPU threads the back end may keep busy.
  virtual std::unique_ptr<Backend> open_backend(int threads) const = 0;
  virtual std::unique_ptr<TrainingBackend> open_training_backend(int threads) const = 0;
};

/// What a loadable back end offers, through the C function that `kDeviceModuleEntry` names.
class DeviceModule {
 public:
  /// Throws an Error that says why, if there is no device.
  virtual int count() const = 0;
  virtual std::unique_ptr<Device> open(int index) const = 0;

 protected:
  ~DeviceModule() = default;
};

/// Takes the caller's version, and gives null unless the module has the same.
using DeviceModuleEntry = const DeviceModule* (*)(const char* version);
inline constexpr const char* kDeviceModuleEntry = "quell_device_module";

}  // namespace quell
