#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"

usage="Usage: recipes/voicebank/run.sh [--download] CORPUS [TRAIN_OPTION...]

Trains on VoiceBank+DEMAND, enhances its test set and prints the scores.

  CORPUS        The folder with the corpus's four folders or zip files, such as clean_testset_wav
  --download    Fetch the missing ones into CORPUS
  TRAIN_OPTION  Passed to 'quell train', such as --epochs 5"

# Each zip file's name, its bitstream in Edinburgh DataShare (handle 10283/2791), and its MD5 checksum.
parts=(
  'clean_trainset_28spk_wav 245452b6-6235-44b6-a6f9-e7eb19797769 d2d5a45ec32f8fcbf201bde0447e20ba'
  'noisy_trainset_28spk_wav ecb5a102-bb00-46d3-8af5-40c79823b837 1fca9e8bafb8cd069f6653c6d92f9e9c'
  'clean_testset_wav dec213d3-bf57-4777-9663-c24bdce92d5e 34eb1c0ba7ef667e9b966866c542fc16'
  'noisy_testset_wav 13c1bfbf-14a6-41db-9b41-8f7310f01ad5 fb1b86caa31e8ba5b506c0c64da9aab5'
)
validation_speakers='/p28[67]_[^/]*$'

fetches=false
if [[ ${1:-} == --download ]]; then fetches=true && shift; fi
case ${1:-} in
  -h | --help) echo "$usage" && exit ;;
  "" | -*) echo "$usage" >&2 && exit 2 ;;
esac
corpus=$(realpath -m "$1")
shift

# A part takes its name only when it is whole, so an interrupted run can go on.
get_part() {
  local name bitstream md5
  read -r name bitstream md5 <<<"$1"
  local folder=$corpus/$name zip=$corpus/$name.zip url=https://datashare.ed.ac.uk/bitstreams/$bitstream/download
  if [[ -d $folder ]]; then return; fi
  if [[ ! -f $zip ]]; then
    $fetches || die "$corpus has neither $name nor $name.zip; put --download first to fetch it"
    if [[ -n ${VOICEBANK_URL:-} ]]; then url=$VOICEBANK_URL/$name.zip; fi
    download "$url" "$zip" "$md5"
  fi
  install_packages unzip
  say "Unpacking $zip"
  unzip -q -o -j "$zip" -d "$folder.part" || die "$zip is damaged, or no zip file; remove it, and fetch it again"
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
