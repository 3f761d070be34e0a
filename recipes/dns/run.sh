#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"

usage="Usage: recipes/dns/run.sh [--clips N] DATASETS [TRAIN_OPTION...]

Mixes the DNS Challenge's speech and noise, trains, enhances its synthetic test sets and prints the scores.

  DATASETS      The challenge's 'datasets' folder, with clean, noise and test_set/synthetic
  --clips N     How many of the speech clips to use [1000]
  TRAIN_OPTION  Passed to 'quell train', such as --epochs 5"

clips=1000
if [[ ${1:-} == --clips && ${2:-} =~ ^[1-9][0-9]*$ ]]; then clips=$2 && shift 2; fi
case ${1:-} in
  -h | --help) echo "$usage" && exit ;;
  "" | -*) echo "$usage" >&2 && exit 2 ;;
esac
datasets=$(realpath -m "$1")
shift
if [[ -d $datasets/datasets ]]; then datasets=$datasets/datasets; fi
for folder in clean noise test_set/synthetic/no_reverb/{clean,noisy}; do
  [[ -d $datasets/$folder ]] || die "$datasets has no folder $folder"
done

# split_files FOLDER MOST: lists up to MOST files, evenly spread over the folder, with one in 20 for validation.
split_files() {
  local kind=${1##*/}
  rm -rf "$work"/lists/*-"$kind.txt" "$work/pairs"
  mkdir -p "$work/lists"
  find -L "$1" -iname '*.wav' ! -name '.*' | LC_ALL=C sort | LISTS=$work/lists awk -v most="$2" -v kind="$kind" '
    { paths[NR - 1] = $0 }
    END {
      count = NR < most ? NR : most
      for (i = 0; i < count; ++i)
        print paths[int(i * NR / count)] > (ENVIRON["LISTS"] "/" (i % 20 ? "train" : "valid") "-" kind ".txt")
      exit count < 2
    }' || die "training and validation need at least two WAV files from $1"
}

build_quell
stage list-speech split_files "$datasets/clean" "$clips"
stage list-noise split_files "$datasets/noise" 1000000
for set in train valid; do
  stage "mix-$set" "$quell" mix --speech "$work/lists/$set-clean.txt" --noise "$work/lists/$set-noise.txt" \
    --snr=0,10,20 --gain=-15,5 --rate 16000 --out "$work/pairs/$set"
done
stage train train_model --config "$recipe/train.ini" \
  --noisy "$work/pairs/train/noisy" --clean "$work/pairs/train/clean" \
  --valid-noisy "$work/pairs/valid/noisy" --valid-clean "$work/pairs/valid/clean" "$@"
for set in no_reverb with_reverb; do
  folder=$datasets/test_set/synthetic/$set
  if [[ -d $folder ]]; then enhance_and_score "$set" "$work/model/model.safetensors" "$folder/clean" "$folder/noisy"; fi
done
