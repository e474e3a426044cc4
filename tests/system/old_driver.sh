#!/usr/bin/env bash
# A driver that is too old for the build, played by a library that only knows its version.
set -euo pipefail
tomoprep=$(realpath "$1")
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
cd "$work"

cc -shared -fPIC -o libcuda.so.1 -x c - <<<'int cuDriverGetVersion(int* v) { *v = 11040; return 0; }'
"$tomoprep" phantom -o . --size 32x24 --views 3 --quiet
run() { LD_LIBRARY_PATH=$work "$tomoprep" run projections.tif -c scan.toml -o out.npy "$@" 2>said; }
said() { grep --fixed-strings -- "$1" said || ! cat said; }

status=0
run --backend cuda || status=$?
[[ $status == 1 && ! -e out.npy ]] || exit 1
said "driver supports CUDA 11"
said "update the driver"

run
said "cpu"
said "driver supports CUDA 11"
[[ -s out.npy ]]
