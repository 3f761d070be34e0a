#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../recipes/common.sh"

usage="Usage: tests/cross.sh web|windows|arm [CMAKE_OPTION...]

Builds Quell for another system, and compares its output there with this machine's: in Chromium, under Wine or under
QEMU. For Arm it also runs GoogleTest's quicker tests, without and with the dot product; GTEST_FILTER chooses others."

place=${1:-}
case $place in
  web) install_packages chromium ;;
  windows) install_packages wine wine64 ;;
  arm) install_packages ffmpeg time && set -- "$@" -DQUELL_TESTS=ON ;;
  -h | --help) echo "$usage" && exit ;;
  *) echo "$usage" >&2 && exit 2 ;;
esac

# QEMU takes a hundred times as long over NEON's floats, which rules out the tests that train or enhance at length.
kernels='Int8Products.*:ExpAndLog.*:VectorFft.*:FusedOnTheCpu.*:On/VectorWidths.*:On/BandFeatureSets.*:Plugin.*'
program='Library.*:Stft.*:On/Forward.*:On/Operations.*:On/Backward.*:Random.*:ModelFile.*:Metrics.*:AudioFile.*'
program+=':FeatureFile.*:FeaturesCommand.*:Options.*:Program.*:DenseCommands.*'

# The tests start quell, which this machine cannot run by itself. So they get a folder where it is a script.
run_arm_tests() {
  local build=$root/build-arm name
  mkdir -p "$build/emulated"
  ln -f "$build"/{quell_tests,libquell_libav.so} "$build/emulated"
  for name in quell quell_with_new_layer; do
    printf '#!/bin/sh\nexec qemu-aarch64 "%s" "$@"\n' "$build/$name" >"$build/emulated/$name"
    chmod +x "$build/emulated/$name"
  done
  say "GoogleTest on $1"
  QEMU_CPU=$1 QUELL_SOURCE=$root GTEST_FILTER=${GTEST_FILTER:-$2} qemu-aarch64 "$build/emulated/quell_tests"
}

export QUELL_CROSS=$root/build-$place/installed QEMU_LD_PREFIX=$cache/sysroot-aarch64
rm -rf "$QUELL_CROSS"
"$root/cmake/make-$place.sh" "$QUELL_CROSS" "${@:2}"
build_quell
find_python pytest numpy soundfile playwright || die "the tests' Python packages could not be installed"
"$python" -m pytest -v "$root/tests/enhance/bindings/cross/test_$place.py"
if [[ $place == arm ]]; then
  run_arm_tests cortex-a72 "$kernels"
  run_arm_tests max "$kernels:$program"
fi
