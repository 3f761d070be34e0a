#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../recipes/common.sh"

usage="Usage: cmake/make-deb.sh FOLDER [CMAKE_OPTION...]

Installs what is missing, builds in build-deb, and leaves quell_VERSION_ARCHITECTURE.deb in FOLDER. The package is for
this release of Debian or Ubuntu, and has the CUDA module if there is a toolkit."

case ${1:-} in
  -h | --help) echo "$usage" && exit ;;
  "" | -*) echo "$usage" >&2 && exit 2 ;;
esac
! is_prebuilt || die "a package is built from the source, so unset QUELL_BIN"

bin=$root/build-deb
install_packages dpkg-dev file
# Hopper gets machine code. For every other card from Turing on, the driver compiles the newest PTX that it can.
build_quell -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_CUDA_ARCHITECTURES="75-virtual;80-virtual;90" "${@:2}"
rm -f "$bin"/quell_*.deb
(cd "$bin" && umask 022 && cpack >&2)
mkdir -p "$1"
cp "$bin"/quell_*.deb "$1"
