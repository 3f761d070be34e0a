#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../recipes/common.sh"

usage="Usage: cmake/make-wheel.sh FOLDER

Installs what is missing, and leaves in FOLDER a manylinux wheel for python3, which holds every library that it needs."

case ${1:-} in
  -h | --help) echo "$usage" && exit ;;
  "" | -*) echo "$usage" >&2 && exit 2 ;;
esac

install_packages "${build_packages[@]}"
find_python auditwheel patchelf || die "auditwheel could not be installed"
plain=$(mktemp -d)
trap 'rm -rf "$plain"' EXIT
"$python" -m pip wheel --quiet --no-deps --wheel-dir "$plain" --config-settings "build-dir=$root/build-wheel" "$root"
PATH=$(dirname "$python"):$PATH "$python" -m auditwheel repair --wheel-dir "$1" "$plain"/*.whl
