#include "tests/support/device_test.h"

#include <cstdlib>

#include "base/error.h"
#include "trainer/devices.h"

namespace quell {

void DeviceTest::SetUp() {
  try {
    Reporter silent;
    device_ =
        DeviceChoice{GetParam().device == "cpu" ? DeviceChoice::Kind::cpu : DeviceChoice::Kind::cuda}.open(silent);
  } catch (const Error& error) {
    if (std::getenv("QUELL_REQUIRE_GPU") != nullptr) FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
  if (!device_->supports(precision())) GTEST_SKIP() << device_->description() << " lacks this precision";
  backend_ = device_->open_training_backend(kThreads);
}

}  // namespace quell
