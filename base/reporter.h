#pragma once

#include <cstdint>
#include <string_view>

namespace quell {

/// Where long work tells the user how it is going. Any thread may call it. This base class says nothing.
class Reporter {
 public:
  virtual ~Reporter() = default;

  /// Something worth knowing, which --quiet hides.
  virtual void note(std::string_view /*message*/) {}
  /// Something that may make the result differ from what the user expects.
  virtual void warn(std::string_view /*message*/) {}
  /// `done` of `total` parts of `task` are finished; `done` equal to `total` ends the task. Cheap to call often.
  virtual void progress(std::string_view /*task*/, int64_t /*done*/, int64_t /*total*/, std::string_view /*detail*/) {}
};

}  // namespace quell
