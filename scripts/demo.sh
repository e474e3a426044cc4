#!/usr/bin/env bash
# Builds tomoprep, makes slices of a simulated sweep, and draws the raw views above them.
# Everything goes to demo/.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${TOMOPREP_BUILD_DIR:-build}

# A first build compiles the kernels once: for the card that is present, or else as PTX, which the
# driver of any supported card can compile. The next scripts/build.sh adds the other architectures.
options=()
cache=$build/CMakeCache.txt
if [[ -z ${CUDAARCHS:-} ]] && { [[ ! -e $cache ]] || grep -q ^TOMOPREP_DEMO_ARCHITECTURE "$cache"; }; then
  architecture=75-virtual
  if nvidia-smi --list-gpus &>/dev/null; then architecture=native; fi
  options=(--no-warn-unused-cli "-DTOMOPREP_DEMO_ARCHITECTURE=$architecture")
fi
scripts/build.sh "${options[@]}" tomoprep
echo "The build took $SECONDS s."
tomoprep=$build/bin/tomoprep

show() {
  printf '\n$ %s\n' "$*"
  "$@" --overwrite
}
show "$tomoprep" phantom -o demo/scan
show "$tomoprep" run demo/scan/projections.tif -c demo/scan/corrections.toml --preset fbp \
  --slices 32:58 -o demo/slices.tif
show "$tomoprep" preview demo/scan/projections.tif -c demo/scan/scan.toml \
  --compare demo/slices.tif -o demo/before-after.png
