#!/usr/bin/env bash
# Frames go to a RAM disk through mappings, where running out of room must be an error, not SIGBUS.
# shellcheck source=tests/system/common.sh
source "$(dirname "$0")/common.sh"
isolate "$@"

# Each study takes 27 MB of output, in frames large enough to be mapped.
mkdir archive disk
for name in a b; do head --bytes=$((3 * 1500 * 1500)) /dev/urandom >"archive/$name.raw"; done
settings=(--preset none --backend cpu --quiet
  --set 'input.raw={width = 1500, height = 1500, dtype = "uint8"}')
"$tomoprep" batch archive -o expected "${settings[@]}"
mount -t tmpfs -o size=20m tmpfs disk || skip "this machine does not let it mount a RAM disk"

fails_for_room() {
  local status=0
  "$tomoprep" "$@" "${settings[@]}" 2>errors || status=$?
  ((status == 1)) || fail "$1 exits with $status"
  grep 'a.tif: cannot write it: No space left on device' errors || fail "$1 says: $(<errors)"
}
fails_for_room run archive/a.raw -o disk/a.tif
fails_for_room batch archive -o disk
[[ $(ls --almost-all disk) == $'batch-summary.json\nindex.html' ]] || fail "it left $(ls --almost-all disk)"

mount -o remount,size=100m disk
"$tomoprep" batch archive -o disk "${settings[@]}"
check_same_files disk
