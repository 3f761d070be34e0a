#pragma once

#include <dlfcn.h>

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/version.h"

namespace quell {

/// Loads libquell_NAME.so from beside the executable, for good, and gives the address of its symbol `entry`.
void* find_in_module(std::string_view name, const char* entry, int flags);

/// What a module offers. Its C function `entry` takes the program's version, and gives null unless it has the same.
/// `name` is as messages have it, such as "CUDA", and `flags` are dlopen's. Throws an Error that says what is wrong.
template <class Entry>
auto* load_module(std::string_view name, const char* entry, int flags) {
  auto* const offer = reinterpret_cast<Entry>(find_in_module(name, entry, flags))(std::string(version()).c_str());
  if (offer == nullptr) throw Error("the {} module belongs to another version of Quell", name);
  return offer;
}

}  // namespace quell
