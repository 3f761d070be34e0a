#pragma once

#include <memory>

#include "enhance/bindings/quell.h"

namespace quell {

struct HandleDeleter {
  void operator()(QuellModel* model) const { quell_model_free(model); }
  void operator()(QuellStream* stream) const { quell_stream_free(stream); }
};

// Owners of the C API's objects, for our own clients of it.
using ModelHandle = std::unique_ptr<QuellModel, HandleDeleter>;
using StreamHandle = std::unique_ptr<QuellStream, HandleDeleter>;

}  // namespace quell
