#!/usr/bin/env bash
# Installs the Debian packages that are missing. Several kinds may be named at once.
#
#   scripts/install-dependencies.sh          what the build and the tests need
#   scripts/install-dependencies.sh library  what the library alone needs
#   scripts/install-dependencies.sh browser  what the tests of a batch's page need
#   scripts/install-dependencies.sh aarch64  what tests/system/aarch64.sh needs
#   scripts/install-dependencies.sh lint     what scripts/lint.sh needs
#   scripts/install-dependencies.sh python   what the Python package and tests/peers/rtk.sh need
#   scripts/install-dependencies.sh bundle   what scripts/bundle.sh needs
#   scripts/install-dependencies.sh package  what tests/system/packages.sh needs
#   scripts/install-dependencies.sh cluster  what the tests under Slurm and MPI need
#   scripts/install-dependencies.sh clang    what the sanitizers and the fuzzers need
set -euo pipefail

library=(g++ cmake ninja-build pkgconf libboost-dev libeigen3-dev libkissfft-dev libtbb-dev
  libtomlplusplus-dev libutfcpp-dev nlohmann-json3-dev)
packages=()
for kind in "${@:-build}"; do
  case "$kind" in
    build)
      packages+=("${library[@]}" catch2 dicom3tools libaravis-dev libusb-1.0-0-dev
        libboost-program-options-dev libdcmtk-dev libfftw3-dev libfmt-dev libhdf5-dev liblzf-dev
        libopencv-core-dev libopencv-imgproc-dev libopenjp2-7-dev libpng-dev libtiff-dev
        libxxhash-dev zlib1g-dev)
      ;;
    library) packages+=("${library[@]}") ;;
    browser) packages+=(chromium) ;;
    aarch64) packages+=(g++-aarch64-linux-gnu qemu-user) ;;
    lint) packages+=(clang-format-19 clang-tidy-22 git python3 python3-venv shellcheck) ;;
    python) packages+=(python3 python3-dev python3-venv) ;;
    bundle) packages+=(binutils patchelf) ;;
    package) packages+=(ccache dpkg-dev file git) ;;
    cluster) packages+=(iproute2 munge openmpi-bin slurmctld slurmd slurm-client) ;;
    clang) packages+=(clang-19 libclang-rt-19-dev lld-19 llvm-19) ;;
    *)
      echo "usage: $0 [build|library|browser|aarch64|lint|python|bundle|package|cluster|clang]..." >&2
      exit 2
      ;;
  esac
done

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian or Ubuntu, so these are taken to be installed: ${packages[*]}" >&2
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
  [[ $status == installed* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update --quiet
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install --quiet --yes --no-install-recommends "${missing[@]}"
