#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <ostream>
#include <string>

#include "nnet/device.h"
#include "trainer/training_backend.h"

namespace quell {

struct DeviceCase {
  std::string device;  ///< "cpu" or "cuda".
  Precision precision = Precision::fp32;

  friend void PrintTo(const DeviceCase& value, std::ostream* stream) {
    *stream << value.device << (value.precision == Precision::fp32 ? "_fp32" : "_bf16");
  }
};

/// The fixture of tests that run on each device. Without a GPU the CUDA cases are skipped, or fail if
/// QUELL_REQUIRE_GPU is set.
class DeviceTest : public testing::TestWithParam<DeviceCase> {
 protected:
  static constexpr int kThreads = 2;

  void SetUp() override;

  const Device& device() const { return *device_; }
  TrainingBackend& backend() const { return *backend_; }
  static Precision precision() { return GetParam().precision; }
  /// For a result that is rounded to the case's precision once, as a share of the largest value.
  static double tolerance() { return precision() == Precision::fp32 ? 1e-5 : 5e-3; }

 private:
  std::unique_ptr<Device> device_;
  std::unique_ptr<TrainingBackend> backend_;
};

}  // namespace quell

#define QUELL_TEST_ON(suite, ...) \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::Values(__VA_ARGS__), testing::PrintToStringParamName())
#define QUELL_TEST_IN_FP32(suite) QUELL_TEST_ON(suite, DeviceCase{"cpu"}, DeviceCase{"cuda"})
#define QUELL_TEST_EVERYWHERE(suite) \
  QUELL_TEST_ON(suite, DeviceCase{"cpu"}, DeviceCase{"cuda"}, DeviceCase{"cuda", Precision::bf16})
