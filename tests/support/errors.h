#pragma once

#include <gmock/gmock.h>

#include "base/error.h"

namespace quell {

/// Matches a callable that throws `Kind` with every one of `parts` in its message.
template <class Kind = Error, class... Parts>
auto fails_with(const Parts&... parts) {
  return testing::ThrowsMessage<Kind>(testing::AllOf(testing::HasSubstr(parts)...));
}

}  // namespace quell
