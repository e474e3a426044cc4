#!/usr/bin/env bash
# Checks layout, include direction, and the C++, shell and Python sources.
#
#   scripts/lint.sh [--quick] [FILE.cpp...]    with files, clang-tidy looks at those only
#
# --quick runs the same checks, but the static analyser gives up on a function after 15,000 steps
# instead of 225,000. Those steps are about half of the whole run.
#
# clang-tidy cannot parse this CUDA's headers, so .cu files are left to nvcc's warnings.
# Release 22 passes over system headers, which makes it several times faster than earlier ones.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${TOMOPREP_BUILD_DIR:-build}
quick=()
if [[ ${1:-} == --quick ]]; then
  quick=(--quick)
  shift
fi

scripts/install-dependencies.sh lint
scripts/build.sh -DTOMOPREP_TESTS=ON -DTOMOPREP_PYTHON=ON
tools=$build/venv
[[ -x $tools/bin/mypy ]] ||
  "$tools/bin/pip" install --quiet --no-compile --disable-pip-version-check \
    'ruff==0.14.*' 'mypy==1.18.*'

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

sources '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format-19 --dry-run --Werror
python3 scripts/check_includes.py
sources '*.sh' .ci/run | xargs -0 shellcheck
sources '*.py' '*.pyi' | xargs -0 "$tools/bin/ruff" format --check
sources '*.py' '*.pyi' | xargs -0 "$tools/bin/ruff" check
sources '*.py' '*.pyi' ':!tests' | xargs -0 "$tools/bin/mypy"

# Without nvcc, the CUDA back end's host code has no headers to be checked against.
skipped=()
grep -q TOMOPREP_WITH_CUDA "$build/compile_commands.json" || skipped=(':!*/cuda/*')
(($# > 0)) || set -- '*.c' '*.cpp'
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1${GLIBC_TUNABLES:+:$GLIBC_TUNABLES} # As in build.sh.
sources "$@" "${skipped[@]}" | xargs -0 python3 scripts/tidy.py "${quick[@]}" "$build"
echo "Lint passed."
