#!/usr/bin/env bash
# Writes sound inputs for each fuzz target into FOLDER/TARGET.
#
#   tests/fuzz/seeds.sh TOMOPREP FOLDER
set -euo pipefail
tomoprep=$(realpath "$1")
mkdir -p "$2"
cd "$2"
mkdir -p config dicom dicom_file file_names imagej metaimage npy number_list tiff

# seeds TARGET TEXT...
seeds() {
  local target=$1 number=0 text
  shift
  for text in "$@"; do
    number=$((number + 1))
    printf %b "$text" >"$target/seed-$number"
  done
}

scan=$(mktemp --directory)
trap 'rm -rf "$scan"' EXIT
phantom() { "$tomoprep" phantom -o "$scan" --size 8x8 --views 3 --overwrite --quiet "$@"; }
phantom --fault all
cp "$scan"/*.toml config
cp "$scan/projections.tif" tiff
for output in npy/seed.npy metaimage/seed.mha; do
  "$tomoprep" run "$scan/darks.tif" --preset none -o "$output" --overwrite --quiet
  rm "$output.json"
done
phantom --dicom multiframe
cp "$scan/projections.dcm" dicom_file

seeds config \
  'input.raw = {width = 5, height = 4, dtype = "uint8"}\n\finput.raw={offset=3}\finput.padding=[1,2]' \
  'input = {select = "0::2,-1", skip = [1, 3]}\ncalibration.flat = ["a.tif", "b*.tif"]' \
  '[geometry]\nangles_deg = {first = -5, last = 5}\nsource_to_detector_mm = inf # far\n' \
  'stage = [{type = "ramp", name = "a"}, {type = "crop", roi = [0, 0, 1, 1]}]\fa.window=hann' \
  '[[stage]]\ntype = "recurrence"\na = """a.tif"""\n[[stage]]\ntype = "normalize"\nmas = [1, 2]'
seeds number_list '-7.5\n0\n7.5\n' 'view;angle (rad);note\r\n1;-0,5;a\r\n2;0,5;b\r\n' \
  '[1 deg, 2 degrees] # sweep' '0 5\n1 6\n' 'y x\n3 11\n' '\xff\xfe1\0\n\x002\0' \
  'Scan: a\nkV = 30\n\nProj\tAngle\tkV\n\t(mrad)\t\n2:\t5\t30\n1:\t-5\t30\n' 'id,y (px),x (px)\n1,2,3\n'
seeds file_names 'p_1.tif\np_2.tif\np_10.tif\ndark.tif' 'a-1.5deg_0\na0deg_1\na1.5deg_3' \
  's1_9.tif\ns1_10.tif\ns2_1.tif\ns.tif\nhighGain_1.tif'
seeds npy "\x93NUMPY\x02\0\x3b\0\0\0{'descr': '>i2', 'fortran_order': True, 'shape': (2, 1, 2)}12345678"
head='NDims = 3\nDimSize = 4 2 2\nElementType = MET_SHORT\nElementSpacing = 0.1 0.2 1\nOffset = 1 2 0\n'
seeds metaimage "${head}ElementDataFile = LIST\nv1\nv2\n" "${head}ElementDataFile = v%1d 1 2 1\n" \
  "${head}CompressedData = True\nCompressedDataSize = 12\nElementDataFile = z\n" \
  "${head}HeaderSize = -1\nElementNumberOfChannels = 2\nElementByteOrderMSB = T\nElementDataFile = v1"
seeds imagej 'ImageJ=1.54\nimages=3\nslices=3\n' '{"shape": [3, 1, 2], "truncated": true}' \
  'ImageJ=1.54\nimages=6\nchannels=2\nframes=3\ncf=0\nc0=-5\nc1=2\n' \
  '{"shape": [2, 3, 1, 2], "axes": "CZYX", "truncated": true}'
views='00-10\n100\n2010\n30-10\n400\n5010\n04-2\n140\n242\n6:650\n6;600\n6<0.1\\0.2\n675\n7@P\\FR\n7>LIN\n7W7\n7A2'
seeds dicom "0$views" "1$views" '002-5\n120\n225\n6345\n7>LOG\n7GTRANS\n61CC' \
  '17D1.2.840.10008.5.1.4.1.1.7\n7Zx\n7Ititle;0 0 angle 1;0 1 kv 2;1 0 angle 2' \
  '17<0.5\\0.5\n7\\2\\2\n7]1\\1\n7^2\\4\n7e9\n0dL\n1\x601.2\n2\x601.2\n3L1\n4L2\n3a1200'
