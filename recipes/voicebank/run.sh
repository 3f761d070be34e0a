#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"

usage="Usage: recipes/voicebank/run.sh [--download] CORPUS [TRAIN_OPTION...]

Trains on VoiceBank+DEMAND, enhances its test set and prints the scores.

  CORPUS        The folder with the corpus's four folders or zip files, such as clean_testset_wav
  --download    Fetch the missing ones into CORPUS
  TRAIN_OPTION  Passed to 'quell train', such as --epochs 5"

site=${VOICEBANK_URL:-https://datashare.ed.ac.uk/bitstream/handle/10283/2791}
parts=({clean,noisy}_trainset_28spk_wav {clean,noisy}_testset_wav)
validation_speakers='/p28[67]_[^/]*$'

download=false
if [[ ${1:-} == --download ]]; then download=true && shift; fi
case ${1:-} in
  -h | --help) echo "$usage" && exit ;;
  "" | -*) echo "$usage" >&2 && exit 2 ;;
esac
corpus=$(realpath -m "$1")
shift

# A part takes its name only when it is whole, so an interrupted run can go on.
get_part() {
  local folder=$corpus/$1 zip=$corpus/$1.zip
  if [[ -d $folder ]]; then return; fi
  if [[ ! -f $zip ]]; then
    $download || die "$corpus has neither $1 nor $1.zip; put --download first to fetch it"
    install_packages curl ca-certificates
    say "Downloading $site/$1.zip"
    curl --fail --location --retry 3 --continue-at - --create-dirs --output "$zip.part" "$site/$1.zip"
    mv "$zip.part" "$zip"
  fi
  install_packages unzip
  say "Unpacking $zip"
  unzip -q -o -j "$zip" -d "$folder.part"
  mv "$folder.part" "$folder"
}

split_speakers() {
  local kind all
  mkdir -p "$work/lists"
  for kind in clean noisy; do
    all=$(find -L "$1/${kind}_trainset_28spk_wav" -iname '*.wav' ! -name '.*' | LC_ALL=C sort)
    grep "$validation_speakers" <<<"$all" >"$work/lists/valid-$kind.txt" || die "$1 has no $kind files of p286 or p287"
    grep -v "$validation_speakers" <<<"$all" >"$work/lists/train-$kind.txt" || die "$1 has no other speakers"
  done
}

for part in "${parts[@]}"; do get_part "$part"; done
build_quell
stage lists split_speakers "$corpus"
stage train train_model --config "$recipe/train.ini" \
  --noisy "$work/lists/train-noisy.txt" --clean "$work/lists/train-clean.txt" \
  --valid-noisy "$work/lists/valid-noisy.txt" --valid-clean "$work/lists/valid-clean.txt" "$@"
enhance_and_score test "$work/model/model.safetensors" "$corpus/clean_testset_wav" "$corpus/noisy_testset_wav"
