#!/bin/sh
# Installs what the optional layers are built with. Run `npm run setup` afterwards.
#
#   scripts/install-layers.sh [openmp] [tbb] [wasm]     all three by default
#
# System packages come from apt-get, through sudo unless this runs as root. The WebAssembly tools go in .cache/wasm.
set -eu
cd "$(dirname "$0")/.."

TOOLS=$PWD/.cache/wasm
CONDA_RUST=1.96.0
WASM_PACK=0.14.0

fail() {
  echo "install-layers.sh: $1" >&2
  exit "${2:-1}"
}

has() { command -v "$1" >/dev/null; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Usage: provide_header HEADER PACKAGE...
provide_header() {
  header=$1
  shift
  if echo "#include <$header>" | "${CXX:-c++}" -x c++ -M - >/dev/null 2>&1; then return; fi
  has apt-get || fail "<$header> is missing, and there is no apt-get. Install your system's equivalent of: $*"
  as_root apt-get update -q
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$@"
}

# Runs a command with the PATH that the build will use.
with_tools() { PATH=$TOOLS/bin:$TOOLS/conda/bin:$PATH "$@"; }

provide_wasm_target() {
  if [ -d "$(with_tools rustc --print target-libdir --target wasm32-unknown-unknown)" ]; then return; fi
  if has micromamba; then
    # A whole second toolchain, since a standard library works only with the compiler that built it.
    micromamba create -qy -p "$TOOLS/conda" --override-channels -c conda-forge \
      "rust=$CONDA_RUST" "rust-std-wasm32-unknown-unknown=$CONDA_RUST" "wasm-pack=$WASM_PACK"
  elif has rustup; then
    rustup target add wasm32-unknown-unknown
  else
    fail "Rust's wasm32-unknown-unknown target is missing. Install rustup or micromamba, and run this again."
  fi
}

provide_wasm() {
  problem=$(node --input-type=module --eval "import * as rust from './scripts/setup/rust-version.mjs'
    if (rust.whyNoRust()) console.log(rust.whyNoRust() + '. Install Rust ' + rust.MINIMUM_RUST + ' or later')")
  [ -z "$problem" ] || fail "$problem from https://rustup.rs, and run this again."
  provide_wasm_target
  # These tools run for a second or two, so an unoptimised build, which is much quicker to make, will do.
  export CARGO_PROFILE_DEV_DEBUG=false
  if ! with_tools wasm-pack --version >/dev/null 2>&1; then
    cargo install --debug --root "$TOOLS" wasm-pack --version "$WASM_PACK"
  fi
  # The command must be of exactly the library's version.
  version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/^version = "\(.*\)"$/\1/p;}' native/Cargo.lock)
  if [ "$(with_tools wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $version" ]; then
    cargo install --debug --root "$TOOLS" wasm-bindgen-cli --bin wasm-bindgen --version "$version"
  fi
}

[ $# -gt 0 ] || set -- openmp tbb wasm
for layer; do
  case $layer in
    openmp | tbb | wasm) ;;
    *) fail "Unknown layer \"$layer\". Layers: openmp, tbb, wasm." 2 ;;
  esac
done
for layer; do
  case $layer in
    openmp) provide_header omp.h g++ ;;
    tbb) provide_header oneapi/tbb/version.h g++ libtbb-dev ;;
    wasm) provide_wasm ;;
  esac
  echo "The tools for the $layer layer are installed." >&2
done
