# shellcheck shell=bash
# What the recipes, tests/run.sh and .ci/ share. Source it after `set -euo pipefail`.
#
#   QUELL_BIN     a folder of binaries that are already built: nothing is then installed or built
#   QUELL_WORK    a recipe's work folder, instead of work/<recipe>
#   QUELL_PYTHON  a Python that has the packages needed, instead of one in ~/.cache/quell

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
recipe=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/quell

# Installed recipes have a link to the program's folder beside them, and work under the current folder.
is_installed() { [[ -L $root/program ]]; }
if is_installed; then bin=$root/program work=$PWD/work; else bin=$root/build work=$root/work; fi
work=${QUELL_WORK:-$work/$(basename "$recipe")}
bin=$(realpath -m "${QUELL_BIN:-$bin}")
quell=$bin/quell

build_packages=(
  g++ cmake ninja-build ccache pkg-config libsndfile1-dev libboost-program-options-dev libeigen3-dev libhwy-dev
  libopenblas-dev libkissfft-dev librandom123-dev libsoxr-dev libinih-dev libfmt-dev nlohmann-json3-dev libxxhash-dev
  libonnx-dev libprotobuf-dev ladspa-sdk libopenmpi-dev openmpi-bin libavformat-dev libavcodec-dev libavutil-dev
  lv2-dev
)

say() { printf '== %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 1
}

is_prebuilt() { [[ -n ${QUELL_BIN:-} ]]; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "there is no sudo here; have an administrator run: $*"
  fi
}

# install_packages PACKAGE...: installs those of these Debian or Ubuntu packages that are missing.
install_packages() {
  if is_prebuilt; then return; fi
  if ! command -v apt-get >/dev/null; then
    say "There is no apt here, so nothing is installed. This needs the equivalents of: $*"
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ ^installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Installing with apt: ${missing[*]}"
  as_root apt-get update -qq || say "Some package lists could not be updated; going on with those at hand"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# build_quell [CMAKE_OPTION...]: makes sure that $quell exists and is up to date.
# shellcheck disable=SC2120  # Most recipes give no options.
build_quell() {
  if is_prebuilt || is_installed; then
    [[ -x $quell ]] || die "${QUELL_BIN:+QUELL_BIN is set, but }there is no $quell"
    return
  fi
  install_packages "${build_packages[@]}"
  say "Building in $bin"
  # A folder that is already configured keeps its generator.
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$bin" "$@" >&2
  cmake --build "$bin" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
}

# build_sanitised KIND TARGET: builds a target with QUELL_SANITISE=KIND, in a folder of its own that becomes $bin.
build_sanitised() {
  install_packages "${build_packages[@]}" libgtest-dev libgmock-dev clang-22 libclang-rt-22-dev llvm-22
  bin=$root/build-$1
  cmake -S "$root" -B "$bin" -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 -DQUELL_TESTS=ON -DQUELL_CUDA=OFF \
    -DQUELL_SANITISE="$1" >&2
  cmake --build "$bin" --target "$2" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
}

# find_python REQUIREMENT...: sets $python to a Python with these packages from PyPI, which go into a virtual
# environment of our own. Fails if they cannot be had.
find_python() {
  if [[ -n ${QUELL_PYTHON:-} ]] || is_prebuilt; then
    python=${QUELL_PYTHON:-python3}
    "$python" -c 'import importlib.metadata as m, sys; [m.version(p) for p in sys.argv[1:]]' "${@%%[=<>]*}" 2>/dev/null
    return
  fi
  python=$cache/venv/bin/python
  local stamp=$cache/venv/has-${*// /-}
  if [[ -e $stamp && -x $python ]]; then return; fi
  install_packages python3-venv python3-dev
  say "Installing with pip, in $cache/venv: $*"
  python3 -m venv "$cache/venv" && "$python" -m pip install --quiet --disable-pip-version-check "$@" >&2 &&
    touch "$stamp"
}

# stage NAME COMMAND...: runs a step of a recipe, unless the same command has succeeded since the step before it ran
# and the files among its arguments changed. To repeat a step and those after it, remove $work/done/NAME.
stage() {
  local name=$1 stamp=$work/done/$1 input is_stale=false
  shift
  for input in "${last_stamp:-}" "${@:2}"; do
    if [[ -f $input && $input -nt $stamp ]]; then is_stale=true; fi
  done
  last_stamp=$stamp
  if [[ -f $stamp && $(<"$stamp") == "$*" && $is_stale == false ]]; then
    say "$name: already done"
    return
  fi
  say "$name"
  mkdir -p "$work/done"
  rm -f "$stamp"
  "$@"
  printf '%s\n' "$*" >"$stamp"
}

# hold_out FOLDER NAME: lists every tenth recording in NAME-test.txt, and the others in NAME-train.txt.
hold_out() {
  find -L "$1" -mindepth 1 -name '.*' -prune -o -type f -regextype egrep \
    -iregex '.*\.(wav|flac|ogg|opus|mp3|aiff?|sph|m4a)' -print | LC_ALL=C sort >"$work/$2.txt"
  (($(wc -l <"$work/$2.txt") >= 2)) || die "$1 needs two recordings or more, so that some can be held out"
  awk 'NR % 10 == 1' "$work/$2.txt" >"$work/$2-test.txt"
  awk 'NR % 10 != 1' "$work/$2.txt" >"$work/$2-train.txt"
}

# train_model_in FOLDER OPTION...: resumes or extends the run there. One with other settings or data may have taken
# hours, so it is moved aside.
train_model_in() {
  local earlier=${1%/*}/earlier-${1##*/} status=0 wrong_call=2
  "$quell" train --out "$@" || status=$?
  [[ $status == "$wrong_call" && -e $1 ]] || return "$status"
  say "Moving the earlier run to $earlier, to start anew"
  mv --backup=numbered -T "$1" "$earlier"
  "$quell" train --out "$@" && return || status=$?
  if [[ ! -e $1 ]]; then
    say "The new run did not start, so the earlier one is moved back"
    mv -T "$earlier" "$1"
  fi
  return "$status"
}

train_model() { train_model_in "$work/model" "$@"; }

# download URL FILE MD5: FILE appears only if it is whole and right. An interrupted download goes on.
download() {
  local url=$1 file=$2 expected=$3 found is_complete=true
  install_packages curl ca-certificates
  say "Downloading $url"
  # A server may refuse to go on with a file that is whole, so the checksum alone decides.
  curl --fail --location --retry 3 --continue-at - --create-dirs --output "$file.part" "$url" || is_complete=false
  found=$(md5sum 2>/dev/null <"$file.part") || die "$url could not be fetched"
  if [[ ${found%% *} == "$expected" ]]; then
    mv "$file.part" "$file"
  elif $is_complete; then
    rm "$file.part"
    die "what $url sent has the MD5 checksum ${found%% *}, not $expected. Fetch $file by hand, or try again"
  else
    die "$url was cut off; the same call goes on from there"
  fi
}

# score_with NAME MEASURES RATE SCORE_OPTION...: scores with those MEASURES of measures.py too, if its packages can be
# had. It leaves $work/scores/NAME.{txt,csv,md,tex,html}, with only $shown_measures if that is set.
score_with() {
  local name=$1 scores=$work/scores/$1 measures=$2 rate=$3 with=()
  local score=("$quell" score --rate "$rate" "${@:4}" --overwrite)
  mkdir -p "$work/scores"
  if find_python pesq numpy soundfile soxr; then
    stage "pair-$name" output_to /dev/null "${score[@]}" --csv "$scores.pairs.csv"
    stage "pesq-$name" output_to "$scores.pesq.csv" "$python" "$root/recipes/measures.py" --measures "$measures" \
      --rate "$rate" "$scores.pairs.csv"
    with=(--with "$scores.pesq.csv")
  else
    say "PESQ is left out: it needs the Python packages pesq, numpy, soundfile and soxr"
  fi
  stage "score-$name" output_to "$scores.txt" "${score[@]}" "${with[@]}" --csv "$scores.csv" --markdown "$scores.md" \
    --latex "$scores.tex" --report "$scores.html" ${shown_measures:+--measures "$shown_measures"}
}

# enhance_and_score NAME MODEL CLEAN NOISY: enhances a test set into $work/enhanced/NAME, and prints the table of a
# paper, at 16 kHz.
enhance_and_score() {
  local name=$1 model=$2 clean=$3 noisy=$4 enhanced=$work/enhanced/$1
  stage "enhance-$name" "$quell" enhance "$noisy" "$enhanced" --model "$model" --overwrite
  score_with "$name" pesq,composite 16000 --clean "$clean" --noisy "$noisy" --enhanced "$enhanced"
  say "Results on $name; see and hear them in $work/scores/$name.html"
  cat "$work/scores/$name.txt"
}

output_to() { "${@:2}" >"$1"; }
