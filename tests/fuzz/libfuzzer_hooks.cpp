// Makes quell_fuzz of libFuzzer. With --seeds=FOLDER it writes each parser's seeds there; with --parser=NAME it fuzzes.

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "io/output_file.h"
#include "tests/fuzz/parsers.h"

namespace quell {
namespace {

const Parser* chosen = nullptr;

void write_seeds(const std::filesystem::path& folder) {
  for (const Parser& parser : parsers()) {
    for (int number = 0; const std::string& seed : parser.seeds())
      write_file(folder / parser.name / fmt::format("seed-{}", number++), seed);
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer's declarations.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::string_view first = *count > 1 ? (*arguments)[1] : "";
  const std::string_view value = first.substr(first.find('=') + 1);
  if (first.starts_with("--seeds=")) {
    write_seeds(value);
    std::exit(0);
  }
  const auto found = std::ranges::find(parsers(), value, &Parser::name);
  if (!first.starts_with("--parser=") || found == parsers().end()) {
    fmt::print(stderr, "The first argument must be --seeds=FOLDER or --parser=NAME, not '{}'\n", first);
    std::exit(2);
  }
  chosen = &*found;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  try {
    chosen->parse({reinterpret_cast<const char*>(bytes), size});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)

}  // namespace quell
