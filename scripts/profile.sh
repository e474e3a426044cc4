#!/usr/bin/env bash
# Profiles `tomoprep run` with Nsight Systems, or one of its stages with Nsight Compute.
#
#   scripts/profile.sh INPUT... [OPTIONS]                   the timeline, as profile.nsys-rep
#   scripts/profile.sh --stage NAME INPUT... [OPTIONS]      that stage's kernels, as profile.ncu-rep
#
# The options are run's, without -o: the output is thrown away. It prints a summary of the report.
# TOMOPREP names the executable, and TOMOPREP_PROFILE the report, without its extension.
set -euo pipefail

stage=
if [[ ${1:-} == --stage && $# -ge 2 ]]; then
  stage=$2
  shift 2
fi
if (($# == 0)) || [[ $1 == --stage || $1 == --help ]]; then
  echo "usage: $0 [--stage NAME] INPUT... [OPTIONS]" >&2
  exit 2
fi
report=${TOMOPREP_PROFILE:-profile}
tomoprep=${TOMOPREP:-}
for candidate in "$(dirname "$0")"/{../build/bin,bin}/tomoprep "$(command -v tomoprep || true)"; do
  [[ -n $tomoprep || ! -x $candidate ]] || tomoprep=$candidate
done
if [[ -z $tomoprep ]]; then
  echo "tomoprep was not found; build it, or name it in TOMOPREP" >&2
  exit 1
fi

# find_tool NAME TITLE. Nsight Compute brings a copy of nsys.
find_tool() {
  local candidate
  for candidate in "$(command -v "$1" || true)" "/usr/local/cuda/bin/$1" \
    /opt/nvidia/nsight-systems/*/bin/"$1" /opt/nvidia/nsight-compute/*/{.,host/target-linux-x64}/"$1"; do
    if [[ -x $candidate ]] && "$candidate" --version >/dev/null 2>&1; then
      echo "$candidate"
      return
    fi
  done
  echo "$1 was not found; install $2, or add its folder to PATH" >&2
  return 1
}

scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
run=("$tomoprep" run "$@" -o "$scratch/out.npy" --backend cuda --quiet)

if [[ -z $stage ]]; then
  nsys=$(find_tool nsys "Nsight Systems")
  # Without the last option, a graph is one box with no kernels in it.
  "$nsys" profile --output "$report" --force-overwrite true --sample none --cpuctxsw none \
    --trace cuda,nvtx --cuda-graph-trace node "${run[@]}" >&2
  "$nsys" export --type sqlite --output "$scratch/trace.sqlite" --quiet true "$report.nsys-rep"
  python3 "$(dirname "$0")/summarize_trace.py" "$scratch/trace.sqlite"
  exit
fi

stages=$("$tomoprep" plan "$@" --no-fusion | sed -n 's/^# pass .* -> \(table\|output\|image [A-Z0-9]*\) *//p' | uniq)
if ! grep --quiet --line-regexp --fixed-strings -- "$stage" <<<"$stages"; then
  echo "no pass belongs to a stage '$stage'; there are: $(paste --serial --delimiters ' ' <<<"$stages")" >&2
  exit 2
fi
ncu=$(find_tool ncu "Nsight Compute")
# Only launches for frames count, and not the empty ones of the warm-up. Each kernel is taken once.
"$ncu" --export "$report" --force-overwrite --set full --clock-control none --nvtx \
  --nvtx-include "tomoprep@launch/$stage/" --filter-mode per-launch-config --launch-count 1 \
  "${run[@]}" --no-fusion --no-graph >&2
"$ncu" --import "$report.ncu-rep" --section SpeedOfLight --print-details header
