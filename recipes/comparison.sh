# shellcheck shell=bash disable=SC2154  # common.sh sets the rest.
# For the recipes that compare several systems, from folders of speech and noise to one table. Source it after
# common.sh, set $rate, then call `prepare "$@"`, `system` for each piece of work, `row` for each row, and
# `print_table`.

usage="Usage: recipes/${recipe##*/}/run.sh --speech DIR --noise DIR [OPTION...] [TRAIN_OPTION...]

Mixes speech and noise, trains the paper's network with one technique more each time, and prints a table of scores.

  --speech DIR --noise DIR            Clean speech, and noise
  --test-speech DIR --test-noise DIR  Other speakers and noises to score on; else every tenth recording is held out
  --snr X,...  --test-snr X,...       The SNRs in dB; both are -5,0,5,10,15,20 unless given
  --jobs N                            How many systems to work on at once; 1 unless given
  TRAIN_OPTION                        Passed to 'quell train', such as --epochs 5"

declare -A option=([snr]='-5,0,5,10,15,20' [test-snr]='-5,0,5,10,15,20' [jobs]=1)
train_options=() names=() titles=() running=() failed=false

parse_options() {
  while (($# > 0)); do
    if [[ $1 == --*=* ]]; then set -- "${1%%=*}" "${1#*=}" "${@:2}"; fi
    case $1 in
      --speech | --noise | --test-speech | --test-noise)
        option[${1#--}]=$(realpath -e -- "${2:?$1 needs a folder}") && shift || exit 2
        ;;
      --snr | --test-snr | --jobs) option[${1#--}]=${2:?$1 needs a value} && shift ;;
      -h | --help) echo "$usage" && exit ;;
      *) train_options+=("$1") ;;
    esac
    shift
  done
  [[ -v option[speech] && -v option[noise] ]] || { echo "$usage" >&2 && exit 2; }
  [[ ${option[jobs]} =~ ^[1-9][0-9]*$ ]] || die "--jobs needs a whole number, not '${option[jobs]}'"
}

mix() {
  rm -rf "${work:?}/$1"
  "$quell" mix --out "$work/$1" --rate "$rate" "${@:2}"
}

prepare() {
  parse_options "$@"
  build_quell
  local kind
  for kind in speech noise; do
    if [[ -v option[test-$kind] ]]; then continue; fi
    stage "split-$kind" hold_out "${option[$kind]}" "$kind"
    option[$kind]=$work/$kind-train.txt option[test-$kind]=$work/$kind-test.txt
  done
  stage mix-train mix train --speech "${option[speech]}" --noise "${option[noise]}" --snr="${option[snr]}"
  stage mix-test mix test --speech "${option[test-speech]}" --noise "${option[test-noise]}" --snr="${option[test-snr]}"
}

# train NAME OPTION...: these options win over the user's, since they make the system what it is.
train() {
  stage "train-$1" train_model_in "$work/models/$1" --config "$recipe/train.ini" \
    --noisy "$work/train/noisy" --clean "$work/train/clean" "${train_options[@]}" "${@:2}"
}

enhance() {
  # The scores follow all systems, and so no one stage.
  rm -rf "$1" "$work"/done/{pair,score}-all
  "$quell" enhance "$work/test/noisy" "$@"
}

# evaluate NAME MODEL ENHANCE_OPTION...: MODEL is the name of one that has been trained, or logmmse.
evaluate() {
  local model=$2
  if [[ $model != logmmse ]]; then model=$work/models/$model/model.safetensors; fi
  stage "enhance-$1" enhance "$work/enhanced/$1" --model "$model" "${@:3}"
}

train_and_evaluate() {
  train "$@"
  evaluate "$1" "$1"
}

wait_for_fewer_than() {
  while ((${#running[@]} >= $1)); do
    wait "${running[0]}" || failed=true
    running=("${running[@]:1}")
  done
}

# system COMMAND...: runs in the background, so that its stages depend on the mixing but on no other system.
system() {
  wait_for_fewer_than "${option[jobs]}"
  ! $failed || return 0
  # Without the trap, a script's background jobs would ignore Ctrl-C.
  (
    trap - INT
    "$@"
  ) &
  running+=($!)
}

# row NAME TITLE. Each is compared with the first.
row() { names+=("$1") titles+=("$2"); }

print_table() {
  wait_for_fewer_than 1
  ! $failed || die "a system failed; the same call goes on from there"
  local measures=stoi,lsd
  if find_python pesq numpy soundfile soxr; then measures=pesq,$measures; fi
  shown_measures=$measures score_with all pesq "$rate" --clean "$work/test/clean" --noisy "$work/test/noisy" \
    --enhanced "${names[@]/#/"$work/enhanced/"}" --name "${titles[@]}"
  say "Means on held-out speech and noise; see and hear them in $work/scores/all.html"
  tee "$work/table.md" <"$work/scores/all.md"
}
