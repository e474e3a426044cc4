#!/usr/bin/env bash
# Builds the fuzz targets, and runs the named ones, or all, one after another.
#
#   scripts/fuzz.sh [SECONDS [TARGET...]]    600 seconds each unless told
#
# What a target has learnt stays in build-address/fuzz/TARGET for its next run, beside its log and
# any input that fails.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || mapfile -t targets < <(basename --suffix=.cpp tests/fuzz/targets/*.cpp)

scripts/build-sanitized.sh address -DTOMOPREP_FUZZ=ON tomoprep fuzzers
work=build-address/fuzz
tests/fuzz/seeds.sh build-address/bin/tomoprep "$work"

# Most targets write each input to a file.
[[ -n ${TMPDIR:-} || ! -w /dev/shm ]] || export TMPDIR=/dev/shm
ASAN_SYMBOLIZER_PATH=$(command -v llvm-symbolizer-19)
export ASAN_SYMBOLIZER_PATH
status=0
for target in "${targets[@]}"; do
  log=$work/$target.log
  if "build-address/bin/fuzz_$target" "$work/$target" -dict=tests/fuzz/words.dict -max_len=8192 \
    -len_control=0 -max_total_time="$seconds" -timeout=10 -malloc_limit_mb=256 \
    -artifact_prefix="$work/$target-" >"$log" 2>&1; then
    echo "$target: $(grep DONE "$log")"
  else
    tail --lines=60 "$log"
    echo "$target: FAILED; see $log"
    status=1
  fi
done
exit "$status"
