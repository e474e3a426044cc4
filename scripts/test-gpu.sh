#!/usr/bin/env bash
# On a machine with a GPU: the whole suite, and the CUDA cases under each of compute-sanitizer's four
# tools.
#
#   scripts/test-gpu.sh [FOLDER]    the folder of the programs: build/bin, or a bundle's bin
#
# The Python package must have been built for python3, or for the interpreter that PYTHON names,
# which needs pytest, pydicom, CuPy and PyTorch.
set -euo pipefail
source=$(realpath "$(dirname "$0")/..")
programs=$(realpath "${1:-$source/build/bin}")
tests=$programs/tomoprep_tests
export TOMOPREP_REQUIRE_GPU=1

# The sanitizers slow kernels a hundredfold, so the cases with millions of pixels stay out. So do
# those that only start the executable, whose kernels the others cover, and those that hold a
# stream up, as the sanitizers wait for each launch.
sanitized='[cuda]~[large]~[program]~[gated]~[alone]'
# Catch2 version 2 has the first option, and exits with the number of cases.
names=$("$tests" "$sanitized" --list-test-names-only 2>/dev/null || true)
[[ -n $names ]] || names=$("$tests" "$sanitized" --list-tests --verbosity quiet)

sanitize() {
  local report
  if report=$(compute-sanitizer --tool "$2" --error-exitcode 1 "$1" "$3" 2>&1); then
    echo "$2 is clean after $SECONDS s: $3"
  else
    printf '%s FAILED: %s\n%s\n' "$2" "$3" "$report"
    return 1
  fi
}
export -f sanitize

status=0
# These need the GPU to themselves.
"$tests" '[alone]' || status=1
"$tests" '[cuda]~[alone]' &
jobs=($!)
"$tests" '~[cuda]' &
jobs+=($!)
PATH=$programs:$PATH PYTHONPATH=$programs/../python \
  "${PYTHON:-python3}" -m pytest --quiet -p no:cacheprovider "$source/tests/python" &
jobs+=($!)
for tool in memcheck initcheck synccheck; do
  sanitize "$tests" "$tool" "$sanitized" &
  jobs+=($!)
done
# racecheck does its work on the host, so each case gets a process, which yields to the jobs above.
nice xargs --delimiter='\n' --max-args=1 --max-procs="$(nproc)" \
  bash -c 'sanitize "$@"' - "$tests" racecheck <<<"$names" || status=1
for job in "${jobs[@]}"; do wait "$job" || status=1; done
exit "$status"
