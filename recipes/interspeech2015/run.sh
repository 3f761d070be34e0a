#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=recipes/comparison.sh
source "$root/recipes/comparison.sh"

rate=16000
prepare "$@"

whole_method() {
  train whole
  evaluate binary-mask whole --post-process false
  evaluate post-processed whole
}

system evaluate logmmse logmmse
system train_and_evaluate plain --mfcc-weight 0 --binary-mask-weight 0 --post-process=false
system train_and_evaluate mfcc --binary-mask-weight 0 --post-process=false
system whole_method

row logmmse "LogMMSE"
row plain "Spectrum alone"
row mfcc "+ MFCC outputs"
row binary-mask "+ binary mask outputs"
row post-processed "+ post-processing"
print_table
