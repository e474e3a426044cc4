#!/usr/bin/env bash
# Uses tomoprep as its users get it, outside the checkout: installed, as a .deb, as a bundle, and as
# the wheel that pip builds from the last commit. The packages are left in dist/.
set -euo pipefail
cd "$(dirname "$0")/../.."
source=$PWD
build=$(realpath --canonicalize-missing "${TOMOPREP_BUILD_DIR:-build}")

scripts/install-dependencies.sh package python
scripts/build.sh -DTOMOPREP_PYTHON=ON
scripts/bundle.sh
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

"$build/bin/tomoprep" phantom -o scan --size 96x128 --views 5 --quiet
"$build/bin/tomoprep" run scan/projections.tif -c scan/scan.toml -o expected.npy --quiet

cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

main_job() {
  rm -f out.npy*
  "$1" run scan/projections.tif -c scan/scan.toml -o out.npy --quiet
  cmp out.npy expected.npy
}

echo "== cmake --install"
cmake --install "$build" --prefix "$work/first" >/dev/null
mv first prefix # Nothing in it may depend on where it is.
main_job prefix/bin/tomoprep
library=$(find "$work/prefix" -name libtomoprep.so)
readelf --dynamic "$library" | grep 'SONAME.*libtomoprep\.so\.1\]' >/dev/null || fail "no SONAME"
if readelf --dynamic "$library" | grep -E 'NEEDED.*(tiff|hdf5|dcm|opencv|cud|cufft)'; then
  fail "the library needs more than a scanner should have to install"
fi
(($(stat --dereference --format=%s "$library") < 25000000)) || fail "the library is over 25 MB"
diff <(nm --dynamic --defined-only "$library" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort) \
  <(grep -oP '^(?!inline)\w.* \Ktomoprep_\w+(?=\()' prefix/include/tomoprep/tomoprep.h | sort) ||
  fail "the library's exports differ from its header"

echo "== find_package and pkg-config"
cp -r prefix/share/doc/tomoprep/examples .
cmake -S examples -B examples/build -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" \
  -DCMAKE_CUDA_COMPILER="$(cached CMAKE_CUDA_COMPILER)" >/dev/null
cmake --build examples/build
examples/build/example_detector 320 240 100
read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$library")/pkgconfig pkg-config --cflags --libs tomoprep)
cc -std=c11 -pedantic-errors -Wall -Wextra -Werror examples/detector.c "${flags[@]}" -lm -o detector
LD_LIBRARY_PATH=$(dirname "$library") ./detector

mkdir versions
cat >versions/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(versions C)
find_package(tomoprep ${wanted} REQUIRED)
END
accepts() { cmake -S versions -B versions/build -DCMAKE_PREFIX_PATH="$work/prefix" -Dwanted="$1" &>/dev/null; }
accepts 0.1 || fail "CMake's package refuses an earlier release's programs"
if accepts 0.99 || accepts 1.0; then fail "CMake's package claims to be a later release"; fi

echo "== the library alone"
# Beside the main build and with its options, ccache has all the objects but the FFT's.
alone=$source/build-library
read -ra same < <(grep -E '^TOMOPREP_(CUDA|WERROR|UNITY):' "$build/CMakeCache.txt" | sed 's/^/-D/' | xargs)
cmake -S "$source" -B "$alone" -G Ninja -DTOMOPREP_LIBRARY_ONLY=ON "${same[@]}" \
  -DCMAKE_CXX_COMPILER="$(cached CMAKE_CXX_COMPILER)" \
  -DCMAKE_CUDA_ARCHITECTURES="$(cached CMAKE_CUDA_ARCHITECTURES)" >/dev/null
if grep -iE 'tiff|hdf5|dcmtk|opencv|png|program_options|fftw3' "$alone/CMakeCache.txt"; then
  fail "the library alone looks for more than it needs"
fi
cmake --build "$alone" >/dev/null
cmake --install "$alone" --prefix "$work/lean" >/dev/null
lean=$(find "$work/lean" -name libtomoprep.so)
if ldd "$lean" | grep fftw || [[ -e lean/bin ]]; then fail "the library alone has FFTW or a program"; fi
LD_LIBRARY_PATH=$(dirname "$lean") ./detector

echo "== .deb"
cpack --config "$build/CPackConfig.cmake" -B "$work/deb" >/dev/null
dpkg-deb --field deb/*.deb Depends | grep libtiff >/dev/null || fail "the .deb lacks its dependencies"
apt-get install --simulate "$work"/deb/*.deb >/dev/null
dpkg-deb --extract deb/*.deb unpacked
main_job unpacked/usr/bin/tomoprep
[[ -e unpacked/usr/include/tomoprep/tomoprep.hpp ]] || fail "the .deb has no headers"
[[ -s unpacked/usr/share/doc/tomoprep/licenses/libeigen3 ]] || fail "the .deb has no notices"

echo "== bundle"
tar --extract --file "$source/dist/tomoprep.tar.gz"
main_job tomoprep/bin/tomoprep
[[ -s tomoprep/licenses/libeigen3 ]] || fail "the bundle has no notices"
if ldd tomoprep/bin/tomoprep | grep -E 'tiff|hdf5|dcm|opencv|tbb' | grep -v "$work"; then
  fail "the bundle loads this machine's libraries"
fi
# An offline host has no dictionary for DCMTK.
export DCMDICTPATH=$work/absent.dic
tomoprep/bin/tomoprep phantom -o study --size 96x128 --views 5 --dicom multiframe --quiet
tomoprep/bin/tomoprep run study/projections.dcm -c study/scan.toml -o by-program.npy --quiet
PYTHONPATH=$work/tomoprep/python "$build/venv/bin/python" -P -c "import tomoprep
tomoprep.run('study/projections.dcm', 'by-module.npy', config='study/scan.toml')"
cmp by-program.npy by-module.npy
unset DCMDICTPATH
rm -r tomoprep

# With the main build's options and its name for the compiler, ccache has nearly all the objects.
CMAKE_ARGS=$(grep -E '^TOMOPREP_(CUDA|WERROR|FFT|UNITY):' "$build/CMakeCache.txt" | sed 's/^/-D/' | xargs)
CUDAARCHS=$(cached CMAKE_CUDA_ARCHITECTURES)
CXX=$(cached CMAKE_CXX_COMPILER)
export CMAKE_ARGS CUDAARCHS CXX PIP_DISABLE_PIP_VERSION_CHECK=1

echo "== wheel, from git+file://"
"${PYTHON:-python3}" -m venv venv
venv/bin/pip wheel --quiet --no-deps --wheel-dir wheel "git+file://$source"
venv/bin/pip install --quiet --no-compile wheel/*.whl
main_job venv/bin/tomoprep
venv/bin/python -c "import tomoprep
tomoprep.run('scan/projections.tif', 'out.npy', config='scan/scan.toml', overwrite=True)"
cmp out.npy expected.npy
venv/bin/python examples/stream.py
find venv -path '*/tomoprep/py.typed' | grep . >/dev/null || fail "the package is not marked as typed"
find venv -path '*/tomoprep/licenses/nanobind' | grep . >/dev/null || fail "the wheel has no notices"

mkdir -p "$source/dist"
cp deb/*.deb wheel/*.whl "$source/dist"
echo "The packages work."
