"""RTK reads an exported geometry and backprojects; each bead must be where the phantom put it."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import itk
import numpy as np
from itk import RTK as rtk

PIVOT_MM = 50
VOXEL_MM = np.array([0.25, 0.25, 0.5])
REACH = np.array([16, 16, 24])  # Voxels on each side of a bead.
MOST_ACROSS_MM = 0.15  # A quarter of a pixel.
MOST_IN_HEIGHT_MM = 0.5

# The phantom's options, and the stages that come before those of the fbp preset.
CASES = {
    "chest wall on the left": ("--set geometry.chest_wall=left", ""),
    "chest wall on the right": ("--set geometry.chest_wall=right", ""),
    "sweep along x": ("--set geometry.sweep_axis=x", ""),
    "tilting detector": ("--set geometry.detector_angles_deg={first=-6,last=6}", ""),
    "linear track": ("--set geometry.trajectory=linear", ""),
    "circle along y": ("--set geometry.trajectory=circular", ""),
    "circle along x": ("--set geometry.trajectory=circular --set geometry.sweep_axis=x", ""),
    "cropped": ("", '{type = "crop", roi = [3, 20, 340, 420]},'),
    "from DICOM": ("--dicom series --set geometry.chest_wall=right", ""),
}
STAGES = """{type = "flat_field"}, {type = "bad_pixels"}, {type = "log"},
{type = "cosine_weight"}, {type = "ramp", window = "hann"}"""


def backproject(projections: itk.Image, geometry: object, centre: np.ndarray) -> np.ndarray:
    volume = itk.image_from_array(np.zeros(2 * REACH[::-1] + 1, np.float32))
    volume.SetSpacing(VOXEL_MM.tolist())
    volume.SetOrigin((centre - REACH * VOXEL_MM).tolist())
    kind = itk.Image[itk.F, 3]
    backprojection = rtk.BackProjectionImageFilter[kind, kind].New()
    backprojection.SetInput(0, volume)
    backprojection.SetInput(1, projections)
    backprojection.SetGeometry(geometry)
    backprojection.Update()
    return itk.array_from_image(backprojection.GetOutput())


def worst_miss(program: str, folder: Path, options: str, first_stages: str) -> np.ndarray:
    """Across the plane and in height, in mm, of the centre of the blob nearest to each bead."""
    size = "448x352" if "axis=x" in options else "352x448"
    is_dicom = "--dicom" in options
    commands = [
        f"phantom -o . --size {size} --no-noise --defects 0 {options}",
        f"run projections{'' if is_dicom else '.tif'} -c stages.toml --dark ideal_dark.tif "
        "--flat ideal_flat.tif --export-geometry rtk -o out.mha",
    ]
    subprocess.run([program, *commands[0].split(), "--quiet"], cwd=folder, check=True)
    scan = "" if is_dicom else (folder / "scan.toml").read_text()
    (folder / "stages.toml").write_text(f"stage = [{first_stages} {STAGES}]\n{scan}")
    subprocess.run([program, *commands[1].split(), "--quiet"], cwd=folder, check=True)

    projections = itk.imread(str(folder / "out.mha"), itk.F)
    geometry = rtk.read_geometry(str(folder / "out.mha.rtk.xml"))
    misses = []
    for bead in json.loads((folder / "truth.json").read_text())["beads"]:
        x, y = (bead["u_mm"], bead["v_mm"])[:: 1 if "axis=x" in options else -1]
        z = bead["z_mm"] - (0 if "circular" in options else PIVOT_MM)
        volume = backproject(projections, geometry, np.array([x, y, z]))
        weight = np.maximum(volume - 0.6 * volume.max(), 0)
        centre = [(weight * index).sum() / weight.sum() for index in np.indices(volume.shape)]
        off = (np.array(centre[::-1]) - REACH) * VOXEL_MM
        misses.append([np.hypot(off[0], off[1]), abs(off[2])])
    return np.max(misses, axis=0)


def main() -> int:
    program = str(Path(sys.argv[1]).resolve())
    passed = True
    for name, (options, first_stages) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            across, height = worst_miss(program, Path(folder), options, first_stages)
        is_close = across <= MOST_ACROSS_MM and height <= MOST_IN_HEIGHT_MM
        verdict = "" if is_close else " FAILED"
        print(f"{name}: {across:.3f} mm across, {height:.3f} mm in height{verdict}")
        passed &= is_close
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
