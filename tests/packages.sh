#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../recipes/common.sh"

usage="Usage: tests/packages.sh [CMAKE_OPTION...]

Makes every kind of package from a clone of the latest commit, deletes the clone, and uses each package. The .deb is
unpacked, not installed. It builds everything anew, which is why tests/run.sh leaves it out.
tests/cross.sh does the same for other systems."
if [[ ${1:-} == -h || ${1:-} == --help ]]; then echo "$usage" && exit; fi

install_packages git ffmpeg lilv-utils sordi python3-venv python3-dev "${build_packages[@]}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# has TEXT COMMAND...: fails unless the command prints the text.
has() { [[ $("${@:2}") == *"$1"* ]] || die "'${*:2}' does not give '$1'"; }

# Each library that a file of the package loads must belong to a package that it depends on.
check_dependencies() {
  local depends file library owner
  depends=" $(dpkg-deb --field "$1" Depends | sed -E 's/ \([^)]*\)//g; s/[,|]/ /g') "
  while read -r file; do
    for library in $(readelf -d "$file" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p'); do
      if [[ $library == libcublasLt.* ]]; then continue; fi
      for owner in $(dpkg-query --search "*/$library" | cut -d : -f 1); do
        # Debian has several builds of OpenBLAS, under one name for all.
        if [[ $depends == *" $owner "* || $depends == *" ${owner%-*} "* ]]; then continue 2; fi
      done
      die "$file needs $library, which is not in:$depends"
    done
  done < <(find deb -type f -path '*/lib/*' \( -name quell -o -name '*.so*' \))
}

check_cuda_code() {
  local module cuobjdump
  module=$(find deb -name libquell_cuda.so)
  if [[ -z $module ]]; then say "The .deb has no CUDA module to check" && return; fi
  if ! cuobjdump=$(PATH=$PATH:/usr/local/cuda/bin command -v cuobjdump); then
    unchecked="the architectures in the CUDA module, since this toolkit has no cuobjdump"
    return
  fi
  has sm_90a.cubin "$cuobjdump" --list-elf "$module"
  has sm_75.ptx "$cuobjdump" --list-ptx "$module"
}

# use_prefix FOLDER: trains a small model with the program there, and enhances a file with it and the built-in one.
use_prefix() {
  local quell=$1/bin/quell run=run-${1//\//-}
  "$quell" train --noisy noisy.wav --clean clean.wav --out "$run" --hidden 32 --batch 32 --steps 300 --quiet
  "$quell" enhance noisy.wav "$run/trained.wav" --model "$run/model.safetensors" --quiet
  "$quell" enhance noisy.wav "$run/built-in.wav" --quiet
  "$quell" enhance noisy.wav "$run/through-libav.flac" --quiet
  has '"si_sdr"' "$quell" score --clean clean.wav --enhanced "$run/trained.wav" --json --quiet
  has LibriSpeech cat "$1/share/doc/quell/copyright"
  has Highway cat "$1/share/doc/quell/NOTICES"
  use_lv2 "$1" "$run"
  use_static_library "$1" "$run"
}

# cleans FILE: fails unless the file has sound, but less than half of the noise's amplitude in a pause of the speech.
cleans() {
  python3 - noisy.wav "$1" <<'END' || die "$1 is no cleaner than its input"
import array, math, subprocess, sys

def level(path, start="3.25"):
    part = ["ffmpeg", "-v", "error", "-i", path, "-ss", start, "-t", "0.2", "-f", "f32le", "-"]
    samples = array.array("f", subprocess.check_output(part))
    return math.hypot(*samples)

assert level(sys.argv[2]) < level(sys.argv[1]) / 2 and level(sys.argv[2], "0") > 0
END
}

# use_lv2 PREFIX OUTPUT_FOLDER
use_lv2() {
  has "Found 0 errors" lv2_validate "$1"/lib/lv2/quell.lv2/*.ttl
  LV2_PATH=$scratch/$1/lib/lv2 lv2apply -i noisy.wav -o "$2/lv2.wav" urn:quell:mono
  cleans "$2/lv2.wav"
}

# use_static_library PREFIX OUTPUT_FOLDER
use_static_library() {
  cmake -S "$1/share/doc/quell/examples" -B "$2/example" -G Ninja "-DCMAKE_PREFIX_PATH=$scratch/$1" >/dev/null
  cmake --build "$2/example" --target enhance_static >/dev/null
  "$2/example/enhance_static" 16000 <noisy.f32 | ffmpeg -v error -f f32le -ar 16000 -i - "$2/static.wav"
  cleans "$2/static.wav"
}

# The wheel must be fit for PyPI, and load nothing from the system but the C and C++ runtimes.
check_wheel() {
  local library
  has '"manylinux_' "$python" -m auditwheel show "$1"
  for library in $(ldd from-wheel/lib/*/site-packages/quell/_native.*.so | awk '$2 == "=>" { print $3 }'); do
    [[ $library == "$scratch"/* || $library =~ /lib(c|m|gcc_s|stdc\+\+)\.so ]] || die "the wheel needs $library"
  done
}

# use_python FOLDER: the package in that virtual environment must give the samples of the .deb's program.
use_python() {
  "$1/bin/python" - <<'END'
import importlib.metadata
import numpy
import quell

noisy, expected = numpy.fromfile("noisy.f32", "f4"), numpy.fromfile("enhanced.f32", "f4")
assert numpy.abs(quell.enhance(noisy, 16000) - expected).max() < 1e-4 < numpy.abs(noisy - expected).max()
files = {file.name: file for file in importlib.metadata.files("quell-speech")}
assert {"py.typed", "_native.pyi", "LICENSE", "NOTICES"} <= files.keys()
assert "LibriSpeech" in files["README.md"].read_text()
END
}

git clone --quiet "file://$root" source
say "The .deb"
source/cmake/make-deb.sh . "$@"
say "An install from the source"
cmake -S source -B source/build -G Ninja "$@" -DQUELL_CUDA=OFF >&2
cmake --build source/build >&2
cmake --install source/build --prefix "$scratch/prefix" >/dev/null
say "The wheel, and pip from a git URL"
find_python auditwheel patchelf || die "auditwheel could not be installed"
"$python" -m venv from-wheel
python3 -m venv from-git
source/cmake/make-wheel.sh .
from-git/bin/pip install --quiet "git+file://$scratch/source"
say "pip names a missing package"
if CMAKE_ARGS=-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON from-wheel/bin/pip install "git+file://$scratch/source" &>refusal; then
  die "pip built Quell without fmt"
fi
has "sudo apt install libfmt-dev" cat refusal
rm -rf source

say "Using them, without the source or its builds"
from-wheel/bin/pip install --quiet quell_speech-*.whl
check_wheel quell_speech-*.whl
dpkg-deb --extract quell_*.deb deb
dpkg-deb --info quell_*.deb
check_dependencies quell_*.deb
check_cuda_code
ffmpeg -v error -f lavfi -i 'aevalsrc=0.3*sin(900*t+9*sin(7*t))*gt(sin(9*t)\,0):s=16000:d=4' clean.wav
ffmpeg -v error -i clean.wav -f lavfi -i anoisesrc=r=16000:a=0.05:d=4 -filter_complex amix=normalize=0 noisy.wav
ffmpeg -v error -i noisy.wav -f f32le noisy.f32
use_prefix deb/usr
use_prefix prefix
deb/usr/bin/quell enhance noisy.f32 enhanced.f32 --raw f32le --rate 16000 --channels 1 --quiet
use_python from-wheel
use_python from-git
say "All packages work${unchecked:+. Not checked: $unchecked}"
