#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../recipes/common.sh"

usage="Usage: tests/run.sh [--gpu] [--werror] [--gtest_...]

Installs what the tests need, builds them and runs them.

  --gpu        Fail, instead of skipping the CUDA tests, if there is no GPU
  --werror     Treat compiler warnings as errors
  --gtest_...  Passed to GoogleTest, such as --gtest_filter='Score*'

With QUELL_BIN set to a folder that holds quell and quell_tests, nothing is installed or built."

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

test_packages=(libgtest-dev libgmock-dev ffmpeg)
# Ubuntu has Chromium only as a snap, which cannot open files in /tmp. The browser tests say so if they find none.
if grep -qsx ID=debian /etc/os-release; then test_packages+=(chromium); fi
install_packages "${build_packages[@]}" "${test_packages[@]}"
build_quell "${cmake_options[@]}"

log=$(mktemp)
trap 'rm -f "$log"' EXIT
status=0
QUELL_SOURCE=$root "$bin/quell_tests" --gtest_color=no "${test_options[@]}" | tee "$log" || status=$?

# A test that crashes has started but has no result, and so counts as failed.
started=$(grep -c '^\[ RUN      \]' "$log" || true)
passed=$(grep -c '\[       OK \]' "$log" || true)
skipped=$(grep -c '\[  SKIPPED \] .* ([0-9]* ms)$' "$log" || true)
echo "$passed passed, $((started - passed - skipped)) failed, $skipped skipped"
((started > 0)) || die "no test ran"
exit "$status"
