#include "enhance/built_in_model.h"

#include "base/error.h"

// The assembler takes the file in at once; as an array literal it would keep the compiler busy for seconds.
#ifdef QUELL_BUILT_IN_MODEL
#define QUELL_MODEL_BYTES ".incbin \"" QUELL_BUILT_IN_MODEL "\" /* " QUELL_MODEL_HASH " */\n"
#else
#define QUELL_MODEL_BYTES ""
#endif
asm(".pushsection .rodata\n"
    "quell_model_bytes:\n" QUELL_MODEL_BYTES
    "1: .balign 8\n"
    "quell_model_size: .quad 1b - quell_model_bytes\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char quell_model_bytes[];
extern "C" [[gnu::visibility("hidden")]] const uint64_t quell_model_size;

namespace quell {

bool has_built_in_model() { return quell_model_size > 0; }

ModelFile built_in_model() {
  if (!has_built_in_model())
    throw Error("this Quell was built without models/default.safetensors, so name a model file");
  return decode_model({quell_model_bytes, quell_model_size});
}

ModelFile open_model(const std::filesystem::path& path) {
  return path == kBuiltInModelName ? built_in_model() : load_model(path);
}

}  // namespace quell
