#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=recipes/comparison.sh
source "$root/recipes/comparison.sh"

rate=8000
prepare --pretrain-epochs 20 "$@"
no_dropout=(--input-dropout 0 --hidden-dropout 0)

whole_method() {
  train_and_evaluate noise-aware
  evaluate alpha noise-aware --equalise alpha
  evaluate beta noise-aware --equalise beta
}

system evaluate logmmse logmmse
system train_and_evaluate plain --noise-frames 0 "${no_dropout[@]}" --pretrain-epochs 0
system train_and_evaluate pretrained --noise-frames 0 "${no_dropout[@]}"
system train_and_evaluate dropout --noise-frames 0
system whole_method
system train_and_evaluate ratio-mask --target ratio-mask
system train_and_evaluate magnitude-mask --target mask

row logmmse "LogMMSE"
row plain "Plain network"
row pretrained "+ RBM pre-training"
row dropout "+ dropout"
row noise-aware "+ noise-aware training"
row alpha "+ equalisation, alpha"
row beta "+ equalisation, beta instead"
row ratio-mask "Ratio mask as the target"
row magnitude-mask "Magnitude mask as the target"
print_table
