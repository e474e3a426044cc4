#!/usr/bin/env bash
# Validates the phantom's two DICOM forms, and the slices of each, with dicom3tools. Skipped without it.
#
#   tests/peers/dciodvfy.sh build/bin/tomoprep
set -euo pipefail
if ! command -v dciodvfy >/dev/null; then
  echo "SKIPPED: dciodvfy, from the package dicom3tools, is not installed"
  exit 77
fi
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT

# validate FILE OBJECT: dciodvfy names the object that it has checked the file against.
validate() {
  local verdict
  if ! verdict=$(dciodvfy "$1" 2>&1) || grep -q '^Error' <<<"$verdict" ||
    ! grep -qx "$2" <<<"$verdict"; then
    printf '%s is no valid %s:\n%s\n' "$1" "$2" "$verdict"
    exit 1
  fi
}

for setting in chest_wall=left chest_wall=right sweep_axis=x trajectory=linear trajectory=circular \
  'detector_angles_deg={first=-2,last=2}'; do
  for form in multiframe series; do
    "$1" phantom -o "$scratch/$form" --dicom "$form" --size 40x50 --views 3 --fault drift \
      --set "geometry.$setting" --overwrite --quiet
    "$1" run "$scratch/$form"/projections* --flat auto --slices 10:30:10 -o "$scratch/slices.dcm" \
      --overwrite --quiet
    validate "$scratch/slices.dcm" BreastTomosynthesisImage
  done
  validate "$scratch/multiframe/projections.dcm" BreastProjectionXRayImage
  for file in "$scratch"/series/projections/*; do
    validate "$file" MammographyImageForProcessing
  done
  echo "valid with $setting"
done
