#!/usr/bin/env bash
# Builds the named targets, or all, for the CPU with one of Clang's sanitizers, in build-SANITIZER/.
#
#   scripts/build-sanitized.sh address|thread [-DOPTION=VALUE...] [TARGET...]
set -euo pipefail
cd "$(dirname "$0")/.."
sanitizer=${1:?"usage: $0 address|thread [TARGET...]"}

scripts/install-dependencies.sh clang
CC=clang-19 CXX=clang++-19 LDFLAGS=-fuse-ld=lld-19 TOMOPREP_BUILD_DIR=build-$sanitizer \
  scripts/build.sh -DTOMOPREP_CUDA=OFF -DTOMOPREP_UNITY=WHOLE "-DTOMOPREP_SANITIZE=$sanitizer" "${@:2}"
