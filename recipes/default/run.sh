#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"

usage="Usage: recipes/default/run.sh --public [OPTION...]
       recipes/default/run.sh --speech SRC... --noise SRC... [--rooms SRC] [OPTION...]

Trains the band network as the built-in model was trained. This wants a GPU.

  --public         Download the public sources of sources.tsv, and train on those
  --speech SRC...  Clean speech
  --noise SRC...   Noise without speech
  --rooms SRC      Impulse responses of rooms
  --one-minute     The short schedule of one-minute.ini
  --studio         A larger network that looks ahead, by studio.ini
  --tiny           A smaller one, by tiny.ini
  --dense          A dense mask network instead, by dense.ini
  --test DIR       Then enhance DIR/noisy and score it against DIR/clean

Other options go to 'quell train', such as --valid-noisy SRC --valid-clean SRC."

config=$recipe/train.ini test='' is_public=false train_options=()
while (($# > 0)); do
  case $1 in
    --one-minute) config=$recipe/one-minute.ini ;;
    --studio) config=$recipe/studio.ini ;;
    --tiny) config=$recipe/tiny.ini ;;
    --public) is_public=true ;;
    --dense) config=$recipe/dense.ini ;;
    --test) test=$(realpath -e -- "${2:?--test needs a folder}") && shift || exit 2 ;;
    -h | --help) echo "$usage" && exit ;;
    *) train_options+=("$1") ;;
  esac
  shift
done
$is_public || ((${#train_options[@]} > 0)) || { echo "$usage" >&2 && exit 2; }

build_quell
if $is_public; then
  install_packages git ca-certificates ffmpeg
  find_python numpy scipy soundfile soxr || die "this needs the Python packages numpy, scipy, soundfile and soxr"
  "$python" -B "$recipe/corpus.py" "$work/corpus"
  # Only a change, since a newer file would have the training run again.
  cat "$config" "$work/corpus/corpus.ini" >"$work/next.ini"
  config=$work/train.ini
  cmp --quiet "$work/next.ini" "$config" || mv "$work/next.ini" "$config"
fi
stage train train_model --config "$config" "${train_options[@]}"
if [[ -n $test ]]; then enhance_and_score test "$work/model/model.safetensors" "$test/clean" "$test/noisy"; fi
say "The model is $work/model/model.safetensors"
