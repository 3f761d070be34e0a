#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=recipes/prompts.sh
source "$root/recipes/prompts.sh"

usage="Usage: recipes/adapt/run.sh NOISE [--speech DIR] [--init MODEL] [TRAIN_OPTION...]

Fine-tunes the built-in model on your own noise, and compares the two on recordings that were held out.

  NOISE         A folder with two or more recordings of the noise alone, a few minutes in all
  --speech DIR  Your own clean speech, instead of Debian's telephone prompts
  --init MODEL  Another band model to start from
  TRAIN_OPTION  Passed to 'quell train', such as --steps 1000"

case ${1:-} in
  -h | --help) echo "$usage" && exit ;;
  "" | -*) echo "$usage" >&2 && exit 2 ;;
esac
noise=$(realpath -e -- "$1") || exit 2
shift
speech='' init=built-in train_options=()
while (($# > 0)); do
  case $1 in
    --speech=* | --init=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    --speech) speech=$(realpath -e -- "${2:?--speech needs a folder}") && shift || exit 2 ;;
    --init) init=${2:?--init needs a model} && shift ;;
    *) train_options+=("$1") ;;
  esac
  shift
done

prepare() {
  hold_out "$1" noise
  [[ -n $2 ]] || decode_prompts "$work/speech"
  hold_out "${2:-$work/speech}" speech
  # Forty sentences are enough to compare two models.
  awk -v all="$(wc -l <"$work/speech-test.txt")" '(NR - 1) % int((all + 39) / 40) == 0' "$work/speech-test.txt" \
    >"$work/sentences.txt"
  rm -rf "$work/test" "$work/enhanced"
  "$quell" mix --speech "$work/sentences.txt" --noise "$work/noise-test.txt" --snr=0,5 --out "$work/test"
}

build_quell
stage data prepare "$noise" "$speech"
stage train train_model --config "$recipe/train.ini" --init "$init" --speech "$work/speech-train.txt" \
  --noise "$work/noise-train.txt" "${train_options[@]}"
enhance_and_score before "$init" "$work/test/clean" "$work/test/noisy"
enhance_and_score after "$work/model/model.safetensors" "$work/test/clean" "$work/test/noisy"
say "Use it with: $quell enhance noisy.wav clean.wav --model $work/model/model.safetensors"
