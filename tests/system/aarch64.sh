#!/usr/bin/env bash
# Cross-compiles the CPU library for aarch64, and runs two examples on it under qemu. Debian's arm64
# libraries are unpacked into the build folder, so the system gains no foreign architecture.
set -euo pipefail
cd "$(dirname "$0")/../.."
source=$PWD
build=$(realpath --canonicalize-missing "${TOMOPREP_BUILD_DIR:-build}/aarch64")
root=$build/root
libraries=$root/usr/lib/aarch64-linux-gnu

for kind in library aarch64; do scripts/install-dependencies.sh "$kind"; done
if [[ ! -d $root ]]; then
  mkdir -p "$build/apt/lists/partial"
  apt=(apt-get --quiet=2 -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::State::Lists=$build/apt/lists" -o "Dir::Cache=$build/apt" -o Dir::State::status=/dev/null
    -o "APT::Sandbox::User=$(id --user --name)")
  "${apt[@]}" update
  (cd "$build/apt" && "${apt[@]}" download libtbb-dev libtbb12 libtbbmalloc2 libtbbbind-2-5 \
    libtomlplusplus-dev libtomlplusplus3 libkissfft-dev libkissfft-float131)
  for package in "$build"/apt/*.deb; do dpkg-deb --extract "$package" "$root"; done
fi

export PKG_CONFIG_LIBDIR=$libraries/pkgconfig PKG_CONFIG_SYSROOT_DIR=$root
cross=(-G Ninja -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
  "-DCMAKE_PREFIX_PATH=$root/usr;$build/prefix" "-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath-link,$libraries")
# Boost's headers serve every architecture, but its CMake package is in the host's folder.
cmake -S "$source" -B "$build/library" "${cross[@]}" -DTOMOPREP_LIBRARY_ONLY=ON -DTOMOPREP_CUDA=OFF \
  "-DBoost_DIR=$(echo /usr/lib/*/cmake/Boost-*)" "-Dboost_headers_DIR=$(echo /usr/lib/*/cmake/boost_headers-*)"
cmake --build "$build/library"
cmake --install "$build/library" --prefix "$build/prefix" >/dev/null
cmake -S "$source/examples" -B "$build/examples" "${cross[@]}" -DCMAKE_CUDA_COMPILER=OFF
cmake --build "$build/examples"

emulate=(qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=$libraries")
"${emulate[@]}" "$build/examples/example_detector" 320 240 5
"${emulate[@]}" "$build/examples/example_detector_c"
echo "The library works on aarch64."
