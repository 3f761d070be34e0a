#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=cmake/cross/common.sh
source "$(dirname "$0")/cross/common.sh"

read_arguments "Usage: cmake/make-arm.sh FOLDER [CMAKE_OPTION...]

Installs a cross compiler, builds the program, the library and the plug-ins for 64-bit Arm in build-arm, and installs
them in FOLDER. They are for the release of Debian that this machine has. On an Arm machine, build as on any other." "$@"

install_packages g++-aarch64-linux-gnu qemu-user pkg-config mmdebstrap

# Arm's packages are unpacked in a folder, since installing them could displace this machine's own. Quell starts its
# ranks with the machine's own MPI, so that is left out.
mapfile -t packages < <(printf '%s\n' "${build_packages[@]}" libgtest-dev libgmock-dev libstdc++-12-dev |
  grep -E -- '-(dev|sdk)$' | grep -v mpi)
sysroot=$cache/sysroot-aarch64
if [[ $(cat "$sysroot/packages" 2>/dev/null) != "${packages[*]}" ]]; then
  say "Unpacking Arm's libraries in $sysroot"
  rm -rf "$sysroot"
  mkdir -p "$sysroot"
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # The emulator looks here first for every path, so folders such as /tmp must be absent.
  mmdebstrap --quiet --variant=extract --architectures=arm64 --include="${packages[*]}" "$release" - |
    tar --extract --directory "$sysroot" ./lib ./usr/lib ./usr/include ./usr/share
  find "$sysroot" -type l -lname '/*' -printf '%p\0%l\0' |
    while read -r -d '' link && read -r -d '' target; do ln -sfn "$sysroot$target" "$link"; done
  echo "${packages[*]}" >"$sysroot/packages"
fi

build_and_install arm "$root/cmake/cross/aarch64.cmake" "-DCMAKE_SYSROOT=$sysroot" -DQUELL_CUDA=OFF
say "The program is $destination/bin/quell"
