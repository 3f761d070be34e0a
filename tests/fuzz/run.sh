#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../../recipes/common.sh"

usage="Usage: tests/fuzz/run.sh [--seconds=N] [PARSER...]

Builds the fuzzer and runs it on these parsers, or on all, for 180 s each, under ASan and UBSan.
The inputs that it finds are kept in work/fuzz/, where the next run goes on from them."

seconds=180
names=()
for argument; do
  case $argument in
    --seconds=*) seconds=${argument#*=} ;;
    -h | --help) echo "$usage" && exit ;;
    -*) echo "$usage" >&2 && exit 2 ;;
    *) names+=("$argument") ;;
  esac
done

build_sanitised fuzz quell_fuzz
"$bin/quell_fuzz" --seeds="$work/inputs"
if ((${#names[@]} == 0)); then mapfile -t names < <(ls "$work/inputs"); fi

failed=()
for name in "${names[@]}"; do
  [[ -d $work/inputs/$name ]] || die "there is no parser '$name'; see $work/inputs"
  log=$work/$name.log
  # No input of this size has any reason to take seconds, or a block of 64 MB.
  if UBSAN_OPTIONS=print_stacktrace=1 "$bin/quell_fuzz" --parser="$name" -max_total_time="$seconds" -max_len=16384 \
    -timeout=10 -malloc_limit_mb=64 -artifact_prefix="$work/$name-" "$work/inputs/$name" 2>"$log"; then
    say "$name: $(tail -n 1 "$log")"
  else
    tail -n 40 "$log" >&2
    failed+=("$name")
  fi
done
((${#failed[@]} == 0)) || die "faults in: ${failed[*]}. To repeat one: $bin/quell_fuzz --parser=NAME $work/FILE"
