#!/usr/bin/env bash
# Installs what is missing and builds the named targets, or all, in build/.
#
#   scripts/build.sh [-DOPTION=VALUE...] [TARGET...]
#
# Options are kept for later builds. TOMOPREP_BUILD_DIR names another folder.
# -DTOMOPREP_PYTHON=ON adds the Python package, for python3 or the interpreter that PYTHON names.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${TOMOPREP_BUILD_DIR:-build}

options=(-UTOMOPREP_DEMO_ARCHITECTURE) # The one option that is not kept.
targets=()
for argument in "$@"; do
  if [[ $argument == -* ]]; then options+=("$argument"); else targets+=("$argument"); fi
done

if [[ ${options[*]} == *-DTOMOPREP_LIBRARY_ONLY=ON* ]] ||
  { [[ ${options[*]} != *LIBRARY_ONLY* ]] && grep --quiet --no-messages LIBRARY_ONLY:BOOL=ON "$build/CMakeCache.txt"; }; then
  scripts/install-dependencies.sh library
else
  scripts/install-dependencies.sh
fi
if [[ ${options[*]} == *-DTOMOPREP_PYTHON=ON* ]]; then
  scripts/install-dependencies.sh python
  venv=$(realpath --canonicalize-missing "$build/venv")
  if [[ ! -x $venv/bin/pydicom ]]; then
    "${PYTHON:-python3}" -m venv "$venv"
    "$venv/bin/pip" install --quiet --no-compile --disable-pip-version-check \
      'nanobind>=3.1,<4' numpy pytest pydicom
  fi
  options+=("-DPython_EXECUTABLE=$venv/bin/python")
fi
[[ -e $build/CMakeCache.txt ]] || options+=(-G Ninja)
cmake -S . -B "$build" "${options[@]}"
# The compilers are 5 to 10% faster with huge pages.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1${GLIBC_TUNABLES:+:$GLIBC_TUNABLES}
cmake --build "$build" --parallel "$(nproc)" --target "${targets[@]:-all}"
