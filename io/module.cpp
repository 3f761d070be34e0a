#include "io/module.h"

#include <filesystem>

#include "base/text.h"

namespace quell {

void* find_in_module(std::string_view name, const char* entry, int flags) {
  const auto path =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename(fmt::format("libquell_{}.so", lower_case(name)));
  if (!std::filesystem::exists(path)) throw Error("this Quell has no {} module: there is no {}", name, path.string());
  void* const library = dlopen(path.c_str(), flags);
  void* const address = library == nullptr ? nullptr : dlsym(library, entry);
  if (address == nullptr) throw Error("the {} module cannot be loaded: {}", name, dlerror());
  return address;
}

}  // namespace quell
