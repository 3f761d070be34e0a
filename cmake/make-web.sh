#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=cmake/cross/common.sh
source "$(dirname "$0")/cross/common.sh"

read_arguments "Usage: cmake/make-web.sh FOLDER [CMAKE_OPTION...]

Installs Emscripten, builds in build-web, and leaves the page in FOLDER and the JavaScript package in FOLDER/package.
Emscripten comes from conda-forge, by micromamba, mamba or conda, since Debian 12's has too little of C++20." "$@"

version=4.0.9
tools=$cache/emscripten-$version
if [[ ! -x $tools/bin/emcc ]]; then
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    die "Emscripten comes from conda-forge, so first install micromamba, mamba or conda"
  say "Installing Emscripten $version in $tools"
  "$conda" create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge "emscripten=$version" >&2
fi
install_packages node-typescript
export PATH=$tools/bin:$PATH
build_library web "$tools/lib/emscripten-$version/cmake/Modules/Platform/Emscripten.cmake"
say "To try the page: python3 -m http.server --bind 127.0.0.1 --directory $destination"
