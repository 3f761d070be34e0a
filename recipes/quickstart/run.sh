#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=recipes/prompts.sh
source "$root/recipes/prompts.sh"

usage="Usage: recipes/quickstart/run.sh [--speech DIR --noise DIR] [TRAIN_OPTION...]

Builds Quell, trains a small network, and measures it on speech and noise that it has not heard.

  --speech DIR --noise DIR  Your own clean speech and noise, instead of Debian's telephone prompts
  TRAIN_OPTION              Passed to quell train, such as --epochs 10"

speech='' noise='' train_options=()
while (($# > 0)); do
  case $1 in
    --speech=* | --noise=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    --speech) speech=$(realpath -e -- "${2:?--speech needs a folder}") && shift || exit 2 ;;
    --noise) noise=$(realpath -e -- "${2:?--noise needs a folder}") && shift || exit 2 ;;
    -h | --help) echo "$usage" && exit ;;
    *) train_options+=("$1") ;;
  esac
  shift
done
[[ ${speech:+given} == "${noise:+given}" ]] || die "give both --speech and --noise, or neither"

prepare_own_data() {
  hold_out "$1" speech
  hold_out "$2" noise
}

prepare_prompts() {
  decode_prompts "$work/speech"
  hold_out "$work/speech" speech
  make_noises "$work/noise-train" 1 "$work/speech-train.txt" macroform-{cold_day,robot_dity} \
    manolo_camp-morning_coffee reno_project-system
  make_noises "$work/noise-test" 2 "$work/speech-test.txt" macroform-the_simplicity
  printf '%s\n' "$work"/noise-train/*.wav >"$work/noise-train.txt"
  printf '%s\n' "$work"/noise-test/*.wav >"$work/noise-test.txt"
}

mix() {
  rm -rf "${work:?}/$1"
  "$quell" mix --speech "$work/speech-$1.txt" --noise "$work/noise-$1.txt" --out "$work/$1" "${@:2}"
}

enhance() {
  rm -rf "$work/test/enhanced"
  "$quell" enhance "$work/test/noisy" "$work/test/enhanced" --model "$work/model/model.safetensors"
}

build_quell
if [[ -n $speech ]]; then stage data prepare_own_data "$speech" "$noise"; else stage data prepare_prompts; fi
stage mix-train mix train --snr=-3,2,7
stage mix-test mix test --snr=0,5
stage train train_model --config "$recipe/train.ini" --noisy "$work/train/noisy" --clean "$work/train/clean" \
  "${train_options[@]}"
stage enhance enhance

say "Scores on held-out speech and noise, at 0 and 5 dB SNR"
"$quell" score --clean "$work/test/clean" --noisy "$work/test/noisy" --enhanced "$work/test/enhanced" \
  --report "$work/report.html"

longest=$(find "$work/test/noisy" -type f -printf '%s %P\n' | sort -n | tail -n 1 | cut -d ' ' -f 2-)
cat <<END

Listen to these two, or open $work/report.html for more:
  before  $work/test/noisy/$longest
  after   $work/test/enhanced/$longest
Then try a recording of your own:
  $quell enhance noisy.wav clean.wav --model $work/model/model.safetensors
END
