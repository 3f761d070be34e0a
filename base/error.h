#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>
#include <utility>

namespace quell {

/// A job that cannot be done. The message is written for the user: what failed, and why.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A fault of one file, reported as "path: cause".
class FileError : public Error {
 public:
  template <class... Args>
  FileError(const std::filesystem::path& path, fmt::format_string<Args...> format, Args&&... args)
      : Error("{}: {}", path.string(), fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A wrong call: a bad option, or options that contradict each other.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace quell
