#!/usr/bin/env bash
# Packs the programs, the library and, if it is built, the Python package, with all that they load,
# into an archive that runs from any folder of an offline x86-64 Linux host,
# whose C and C++ runtimes are at least as new as this machine's.
#
#   scripts/bundle.sh [--with-cufft] [ARCHIVE]     default: dist/tomoprep.tar.gz
#
# The host needs only NVIDIA's driver. The FFT stages also need cuFFT on a GPU: its own, or the one
# that --with-cufft adds.
set -euo pipefail

with_cufft=false
archive=
for argument in "$@"; do
  if [[ $argument == --with-cufft ]]; then
    with_cufft=true
  elif [[ $argument == -* || -n $archive ]]; then
    echo "usage: $0 [--with-cufft] [ARCHIVE]" >&2
    exit 2
  else
    archive=$(realpath --canonicalize-missing "$argument")
  fi
done
cd "$(dirname "$0")/.."
archive=${archive:-$PWD/dist/tomoprep.tar.gz}
build=${TOMOPREP_BUILD_DIR:-build}

scripts/install-dependencies.sh bundle
scripts/build.sh
staging=$(mktemp --directory)
trap 'rm -rf "$staging"' EXIT
root=$staging/tomoprep
mkdir -p "$root/bin" "$root/lib" "$root/share" "$root/licenses"
cp "$build"/bin/* "$root/bin"
cp -r README.md CHANGELOG.md CONTRIBUTING.md docs scripts/{slurm-batch.sh,profile.sh,summarize_trace.py} "$root"
cp -r include "$build/licenses" "$root"
cp "$build/lib/libtomoprep.so.1" "$root/lib"
ln --symbolic libtomoprep.so.1 "$root/lib/libtomoprep.so"
[[ ! -d $build/python ]] || cp -r "$build/python" "$root"
shopt -s nullglob
modules=("$root"/python/tomoprep/*.so)
strip "$root"/bin/* "$root/lib/libtomoprep.so.1" "${modules[@]}"

# add DESTINATION FILE..., with their packages' licences.
add() {
  local package
  cp --dereference "${@:2}" "$1"
  # One search for all files is several times faster than one for each.
  for package in $(dpkg-query --search '*' 2>/dev/null |
    awk -F/ 'NR == FNR { wanted[$NF]; next } $NF in wanted' <(realpath "${@:2}") - | cut -d: -f1 | sort -u); do
    if [[ -e /usr/share/doc/$package/copyright ]]; then
      cp "/usr/share/doc/$package/copyright" "$root/licenses/$package"
    fi
  done
}

# DCMTK loads its dictionary at run time, unless it was built in.
dcmtk=$(sed -n 's/^DCMTK_INCLUDE_DIR:PATH=//p' "$build/CMakeCache.txt")
dictionary=$(sed -n 's/^#define DCM_DICT_DEFAULT_PATH "\([^:"]*\).*/\1/p' "$dcmtk/dcmtk/config/osconfig.h")
[[ -z $dictionary ]] || add "$root/share/dicom.dic" "$dictionary"

# What every host has stays out, since it has to match that host's loader and driver.
hosts_own='/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|cuda|tomoprep))\.so'
mapfile -t libraries < <(ldd "$root"/bin/* | awk '$2 == "=>" { print $3 }' | grep -Ev "$hosts_own" | sort -u)
add "$root/lib" "${libraries[@]}"
# ICU's tables would be a third of the archive. They come with DCMTK's XML reader, which tomoprep never
# calls, so an empty table stands in for them.
for tables in "$root"/lib/libicudata.so*; do
  [[ -e $tables ]] || continue
  symbol=$(nm --dynamic --defined-only "$tables" | awk '$3 ~ /_dat$/ { print $3 }')
  cc -shared -fPIC -Wl,-soname,"$(basename "$tables")" -o "$tables" -x c - <<<"const char ${symbol}[256] = {0};"
done
# shellcheck disable=SC2016 # The loader expands $ORIGIN.
patchelf --set-rpath '$ORIGIN/../lib' "$root"/bin/* "$root"/lib/*.so.*
for module in "${modules[@]}"; do
  # shellcheck disable=SC2016
  patchelf --set-rpath '$ORIGIN/../../lib' "$module"
done

if $with_cufft; then
  cufft=$(sed -n 's/^CUDA_cufft_LIBRARY:FILEPATH=//p' "$build/CMakeCache.txt")
  if [[ ! -e $cufft ]]; then
    echo "--with-cufft needs a build with CUDA, and this one has found no cuFFT" >&2
    exit 1
  fi
  cp --dereference "$cufft" "$root/lib/$(patchelf --print-soname "$cufft")"
fi

"$root/bin/tomoprep" --version
mkdir -p "$(dirname "$archive")"
tar --create --gzip --file "$archive" --directory "$staging" tomoprep
echo "$archive: $(du --human-readable "$archive" | cut -f1). Unpack it anywhere and run tomoprep/bin/tomoprep."
