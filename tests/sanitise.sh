#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../recipes/common.sh"

usage="Usage: tests/sanitise.sh address|thread [--gtest_...]

Builds the tests with sanitisers and runs them on the CPU, after tests/run.sh has installed what they need.

  address  The suite, under ASan and UBSan
  thread   The tests that run several threads, under TSan"

case ${1:-} in
  address) chosen='*' ;;
  thread) chosen='*Thread*:*/Training.Learns*:*/TrainOnDevice.MakesAModel*:EnhanceCommand.AFolder*:EnhanceCommand.ABatch*'
    chosen+=':EnhanceCommand.ASignal*:Mix.Gives*:Score.Shows*:FeaturesCommand.Turns*' ;;
  -h | --help) echo "$usage" && exit ;;
  *) echo "$usage" >&2 && exit 2 ;;
esac
left_out=(
  # A sanitiser holds on to freed memory.
  '*MemoryDoesNotGrow*'
  # These would take minutes, in code that other tests reach too.
  '*GoesOnPastFourGibibytes' '*KillsDoNotChangeABandNetwork*' '*KillsDoNotChangeARunWhosePool*'
  # These run Open MPI, which is not built for sanitisers.
  '*OnRanks*' '*TwoRanks*'
)

build_sanitised "$1" quell_tests

# Reports go to files, since a test would take the failure of a quell that it started for the refusal it expects.
reports=$(mktemp -d)
trap 'rm -rf "$reports"' EXIT
options=log_path=$reports/report:allocator_may_return_null=1
export ASAN_OPTIONS=$options TSAN_OPTIONS=$options UBSAN_OPTIONS=$options:print_stacktrace=1
export LSAN_OPTIONS=suppressions=$root/tests/leaks.supp:print_suppressions=0

filter=$chosen-$(IFS=: && echo "${left_out[*]}")
shards=$(nproc)
export QUELL_SOURCE=$root GTEST_TOTAL_SHARDS=$shards
status=0
seq 0 $((shards - 1)) | xargs -P "$shards" -I {} \
  env GTEST_SHARD_INDEX={} "$bin/quell_tests" --gtest_brief=1 --gtest_filter="$filter" "${@:2}" || status=$?
# Some tests ask for more memory than there is, on purpose.
if grep -rhv 'WARNING: .*Sanitizer failed to allocate' "$reports" >&2; then die "the sanitisers found faults"; fi
exit "$status"
