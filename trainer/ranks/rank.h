#pragma once

#include <memory>

#include "trainer/devices.h"
#include "trainer/ranks/ranks.h"

namespace quell {

/// This process, as one of those that a launcher has started, or on its own. As a reporter it passes on all that the
/// leader has to say, and only the warnings of the others.
class Rank final : public Reporter {
 public:
  /// Loads MPI if a launcher has started several processes, and waits for them. They are the ranks of one job
  /// if all give the same `output`, and each is on its own if all differ.
  explicit Rank(Reporter& reporter, const std::string& output = {});

  Ranks& ranks() const { return *ranks_; }
  /// Takes a card by the rank's place on its machine. Throws an Error unless all ranks get the same kind of device.
  std::unique_ptr<Device> open_device(const DeviceChoice& choice);
  /// The threads that `setting` gives or, if it was not given, this rank's share of the machine's cores.
  int threads(const Setting& setting, int value) const;

  void note(std::string_view message) override;
  void warn(std::string_view message) override;
  void progress(std::string_view task, int64_t done, int64_t total, std::string_view detail) override;

 private:
  Reporter& reporter_;
  std::unique_ptr<Ranks> ranks_;
};

}  // namespace quell
