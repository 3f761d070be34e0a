# shellcheck shell=bash
# What the cross builds share. Source it after `set -euo pipefail`.
# shellcheck source=recipes/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../recipes/common.sh"

# read_arguments USAGE FOLDER [CMAKE_OPTION...]: sets $destination and $cmake_options.
read_arguments() {
  case ${2:-} in
    -h | --help) echo "$1" && exit ;;
    "" | -*) echo "$1" >&2 && exit 2 ;;
  esac
  ! is_prebuilt || die "this builds from the source, so unset QUELL_BIN"
  destination=$(realpath -m "$2")
  cmake_options=("${@:3}")
  install_packages cmake ninja-build ccache
}

# fetch_library_sources: leaves the sources of the libraries that libquell links in $library_sources, as Debian has them.
# apt gets lists of its own, so that the system's stay as they are.
fetch_library_sources() {
  library_sources=$cache/library-sources
  if [[ -d $library_sources ]]; then return; fi
  install_packages dpkg-dev
  say "Fetching the sources of libquell's dependencies"
  local fetched=$library_sources.part package
  rm -rf "$fetched"
  mkdir -p "$fetched"/{lists/partial,unpacked}
  # shellcheck disable=SC2016  # These are apt's variables.
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' 'Component: main' |
    sort -u >"$fetched/sources.list"
  [[ -s $fetched/sources.list ]] || die "cross builds need Debian, with its package lists: run apt-get update"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$fetched/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::Cache=$fetched"
    -o "Dir::State::Lists=$fetched/lists" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  for package in fmtlib highway kissfft xxhash; do
    (cd "$fetched" && "${apt[@]}" source --only-source --download-only "$package") >&2
    # apt has checked it against the signed lists.
    dpkg-source --extract --no-copy --no-check -q "$fetched/${package}_"*.dsc "$fetched/unpacked/$package" >&2
  done
  mv "$fetched/unpacked" "$library_sources"
  rm -rf "$fetched"
}

# build_and_install NAME TOOLCHAIN_FILE [CMAKE_OPTION...]: builds in build-NAME, and installs in $destination.
build_and_install() {
  local build=$root/build-$1
  say "Building in $build"
  cmake -S "$root" -B "$build" -G Ninja --toolchain "$2" "${@:3}" "${cmake_options[@]}" >&2
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
  cmake --install "$build" --prefix "$destination" --strip >/dev/null
}

# build_library NAME TOOLCHAIN_FILE: the same for libquell alone, with its dependencies inside it.
build_library() {
  install_packages libeigen3-dev nlohmann-json3-dev librandom123-dev
  fetch_library_sources
  build_and_install "$@" -DQUELL_PROGRAM=OFF -DQUELL_LADSPA=OFF -DQUELL_LV2=OFF "-DQUELL_LIBRARY_SOURCES=$library_sources"
}
