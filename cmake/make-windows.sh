#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=cmake/cross/common.sh
source "$(dirname "$0")/cross/common.sh"

read_arguments "Usage: cmake/make-windows.sh FOLDER [CMAKE_OPTION...]

Installs MinGW, builds the C library for 64-bit Windows in build-windows, and installs it in FOLDER." "$@"

install_packages g++-mingw-w64-x86-64-posix
build_library windows "$root/cmake/cross/mingw.cmake"
say "The library is $destination/bin/quell.dll"
