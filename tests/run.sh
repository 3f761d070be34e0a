#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../recipes/common.sh"

usage="Usage: tests/run.sh [--gpu] [--werror] [--gtest_...]

Installs what the tests need, builds them and runs them.

  --gpu        Fail, instead of skipping the CUDA tests, if there is no GPU
  --werror     Treat compiler warnings as errors
  --gtest_...  Passed to GoogleTest, such as --gtest_filter='Score*'. Only its tests then run.

With QUELL_BIN set to a folder that holds quell, its modules and quell_tests, nothing is installed or built, and only GoogleTest's
tests run."

cmake_options=(-DQUELL_TESTS=ON)
test_options=()
for argument; do
  case $argument in
    --gpu) export QUELL_REQUIRE_GPU=1 && cmake_options+=(-DQUELL_CUDA=ON) ;;
    --werror) cmake_options+=(-DQUELL_WERROR=ON) ;;
    --gtest_*) test_options+=("$argument") ;;
    -h | --help) echo "$usage" && exit ;;
    *) echo "$usage" >&2 && exit 2 ;;
  esac
done

test_packages=(libgtest-dev libgmock-dev ffmpeg time curl git)
# Ubuntu has Chromium only as a snap, which cannot open files in /tmp. The browser tests say so if they find none.
if grep -qsx ID=debian /etc/os-release; then test_packages+=(chromium); fi
has_pytests=false
if ! is_prebuilt && ((${#test_options[@]} == 0)); then
  has_pytests=true
  test_packages+=(pybind11-dev python3-dev man-db lilv-utils sordi)
fi
install_packages "${build_packages[@]}" "${test_packages[@]}"
if $has_pytests; then
  find_python pytest numpy onnx onnxruntime soundfile scipy soxr ||
    die "the tests' Python packages could not be installed"
  cmake_options+=(-DQUELL_PYTHON_MODULE=ON "-DPython_EXECUTABLE=$(command -v "$python")")
  export QUELL_ONNX_PYTHON=$python
fi
build_quell "${cmake_options[@]}"

log=$(mktemp)
trap 'rm -f "$log"' EXIT
status=0
QUELL_SOURCE=$root "$bin/quell_tests" --gtest_color=no "${test_options[@]}" | tee "$log" || status=$?
if $has_pytests; then
  QUELL_BIN=$bin PYTHONPATH=$bin/python "$python" -m pytest -v --color=no "$root/tests" | tee -a "$log" || status=$?
fi

# A test that crashes has started but has no result, and so counts as failed.
started=$(grep -cE '^\[ RUN      \]|^[^ ]+\.py::' "$log" || true)
passed=$(grep -cE '\[       OK \]|\.py::.* PASSED' "$log" || true)
skipped=$(grep -c '\[  SKIPPED \] .* ([0-9]* ms)$' "$log" || true)
echo "$passed passed, $((started - passed - skipped)) failed, $skipped skipped"
((started > 0)) || die "no test ran"
exit "$status"
