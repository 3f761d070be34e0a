#include "base/version.h"

namespace quell {

std::string_view version() { return QUELL_VERSION; }

}  // namespace quell
