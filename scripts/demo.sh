#!/usr/bin/env bash
# Builds tomoprep, runs it on a simulated sweep, and draws the frames before and after.
# Everything goes to demo/.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/build.sh tomoprep
tomoprep=${TOMOPREP_BUILD_DIR:-build}/bin/tomoprep

show() {
  printf '\n$ %s\n' "$*"
  "$@" --overwrite
}
show "$tomoprep" phantom -o demo/scan
show "$tomoprep" run demo/scan/projections.tif -c demo/scan/scan.toml -o demo/line-integrals.tif
show "$tomoprep" preview demo/scan/projections.tif -c demo/scan/scan.toml \
  --compare demo/line-integrals.tif -o demo/before-after.png
