#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"

usage="Usage: recipes/default/run.sh --public [OPTION...]
       recipes/default/run.sh --speech SRC... --noise SRC... [--rooms SRC] [OPTION...]

Trains the built-in model live, or another that an option names. This wants a GPU.

  --public         Download the public sources of sources.tsv, and train on those
  --speech SRC...  Clean speech
  --noise SRC...   Noise without speech
  --rooms SRC      Impulse responses of rooms
  --all            Train all the built-in models and their twins, into the folder models
  --one-minute     The short schedule of one-minute.ini
  --studio         A larger network that looks ahead, by studio.ini
  --tiny           A smaller one, by tiny.ini
  --dense          A dense mask network instead, by dense.ini
  --test DIR       Then enhance DIR/noisy and score it against DIR/clean

Other options go to 'quell train', such as --valid-noisy SRC --valid-clean SRC."

config=$recipe/train.ini test='' is_public=false trains_all=false train_options=()
while (($# > 0)); do
  case $1 in
    --one-minute) config=$recipe/one-minute.ini ;;
    --studio) config=$recipe/studio.ini ;;
    --tiny) config=$recipe/tiny.ini ;;
    --all) trains_all=true ;;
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
  install_packages git curl ca-certificates ffmpeg
  find_python numpy scipy soundfile soxr || die "this needs the Python packages numpy, scipy, soundfile and soxr"
  "$python" -B "$recipe/corpus.py" "$work/corpus"
fi

# train NAME CONFIG OPTION...: leaves $work/NAME/model.safetensors.
train() {
  local name=$1 settings=$2
  if $is_public; then
    # Only a change, since a newer file would have the training run again.
    cat "$settings" "$work/corpus/corpus.ini" >"$work/next.ini"
    settings=$work/$name.ini
    cmp --quiet "$work/next.ini" "$settings" || mv "$work/next.ini" "$settings"
  fi
  stage "train-$name" train_model_in "$work/$name" --config "$settings" "${train_options[@]}" "${@:3}"
}

if $trains_all; then
  for name in tiny live studio; do
    train "$name" "$recipe/${name/live/train}.ini"
    train "$name-keep-room" "$recipe/keep-room.ini" --init "$work/$name/model.safetensors"
    for each in "$name" "$name-keep-room"; do
      "$quell" export "$work/models/$each.safetensors" --model "$work/$each/model.safetensors" --overwrite
    done
  done
  model=$work/models/studio.safetensors
else
  train model "$config"
  model=$work/model/model.safetensors
fi
if [[ -n $test ]]; then enhance_and_score test "$model" "$test/clean" "$test/noisy"; fi
say "The model is $model"
