#!/usr/bin/env bash
# Builds everything and runs the tests. Arguments go to ctest, such as `-R ramp`.
#
# CUDA cases are skipped without a GPU; TOMOPREP_REQUIRE_GPU=1 makes them fail instead. Cases on
# public data are skipped unless TOMOPREP_TEST_DATA names its folder.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-dependencies.sh browser
scripts/build.sh -DTOMOPREP_TESTS=ON -DTOMOPREP_PYTHON=ON
ctest --test-dir "${TOMOPREP_BUILD_DIR:-build}" --parallel "$(nproc)" --output-on-failure \
  --no-tests=error "$@"
