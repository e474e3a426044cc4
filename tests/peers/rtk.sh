#!/usr/bin/env bash
# Reconstructs the phantom with RTK itself. It installs itk-rtk from PyPI, which is large, so it is
# skipped unless TOMOPREP_TEST_RTK is 1.
#
#   TOMOPREP_TEST_RTK=1 tests/peers/rtk.sh build/bin/tomoprep
set -euo pipefail
if [[ ${TOMOPREP_TEST_RTK:-0} != 1 ]]; then
  echo "SKIPPED: TOMOPREP_TEST_RTK=1 installs itk-rtk and runs this"
  exit 77
fi
here=$(dirname "$0")
tools=$(dirname "$1")/../rtk-tools
if ! "$tools/bin/pip" show --quiet itk-rtk 2>/dev/null; then
  "$here/../../scripts/install-dependencies.sh" python
  python3 -m venv "$tools"
  "$tools/bin/pip" install --quiet --disable-pip-version-check 'itk-rtk==2.7.*'
fi
"$tools/bin/python" "$here/rtk_beads.py" "$1"
