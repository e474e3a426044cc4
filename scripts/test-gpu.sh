#!/usr/bin/env bash
# On a machine with a GPU: the whole suite, then the CUDA cases under compute-sanitizer.
#
#   scripts/test-gpu.sh [FOLDER]    the folder of the programs: build/bin, or a bundle's bin
set -euo pipefail
tests=${1:-$(dirname "$0")/../build/bin}/tomoprep_tests
export TOMOPREP_REQUIRE_GPU=1

"$tests" &
jobs=($!)
# The sanitizers slow kernels a hundredfold, so the cases with millions of pixels stay out. So do
# those that only start the executable, whose kernels the others cover.
for tool in memcheck racecheck; do
  compute-sanitizer --tool "$tool" --error-exitcode 1 "$tests" '[cuda]~[large]~[program]' 2>&1 |
    sed "s/^/$tool: /" &
  jobs+=($!)
done
status=0
for job in "${jobs[@]}"; do wait "$job" || status=1; done
exit "$status"
