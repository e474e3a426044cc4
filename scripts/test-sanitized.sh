#!/usr/bin/env bash
# Builds with Clang's sanitizers and runs the tests under them: see docs/sanitizers.md.
#
#   scripts/test-sanitized.sh [address|thread [CTEST_ARGUMENT...]]    both unless told
set -euo pipefail
cd "$(dirname "$0")/.."
sanitizers=(address thread)
(($# == 0)) || sanitizers=("$1")

for sanitizer in "${sanitizers[@]}"; do
  scripts/build-sanitized.sh "$sanitizer"
  # Reports go to files, as a test that expects a program to fail would take any failure for its own.
  reports=$PWD/build-$sanitizer/reports
  rm -rf "$reports"
  mkdir "$reports"
  options="log_path='$reports/report':exitcode=99:external_symbolizer_path=$(command -v llvm-symbolizer-19)"
  status=0
  ASAN_OPTIONS=$options UBSAN_OPTIONS=$options:print_stacktrace=1 TSAN_OPTIONS=$options \
    ctest --test-dir "build-$sanitizer" --parallel "$(nproc)" --output-on-failure \
    --no-tests=error "${@:2}" || status=$?
  for report in "$reports"/*; do
    [[ -e $report ]] || continue
    cat "$report"
    status=1
  done
  ((status == 0)) || exit "$status"
done
echo "The sanitizers found nothing."
