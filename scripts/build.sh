#!/usr/bin/env bash
# Installs what is missing and builds the named targets, or all, in build/.
#
#   scripts/build.sh [-DOPTION=VALUE...] [TARGET...]
#
# Options are kept for later builds. TOMOPREP_BUILD_DIR names another folder.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${TOMOPREP_BUILD_DIR:-build}

options=()
targets=()
for argument in "$@"; do
  if [[ $argument == -D* ]]; then options+=("$argument"); else targets+=("$argument"); fi
done

scripts/install-dependencies.sh
[[ -e $build/CMakeCache.txt ]] || options+=(-G Ninja)
cmake -S . -B "$build" "${options[@]}"
cmake --build "$build" --parallel "$(nproc)" --target "${targets[@]:-all}"
