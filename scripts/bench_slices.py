#!/usr/bin/env python3
"""Compares tomoprep's slices with ASTRA's and with SciPy's, and prints JSON. The parts are

  agree   phantom sweeps, backprojected by ASTRA through the exported geometry
  device  `tomoprep bench`'s cases `slices` and `slices-y`, beside ASTRA's direct_BP
  cpu     filtered views to slices from file to file on the CPU, beside SciPy's map_coordinates

The first two need a GPU, CuPy and astra-toolbox. At the default size FOLDER needs 7 GB.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from bench_files import Array, BenchError, Figures, compared, difference, execute
from scipy import ndimage

PARTS = ("agree", "device", "cpu")
FADE_MM = 2
ROWS = 32
STANDARD = """
input = {domain = "filtered"}
slices = {first_mm = 20, last_mm = 79}
[geometry]
pixel_mm = 0.085
source_to_detector_mm = 650
pivot_height_mm = 50
angles_deg = {first = -25, last = 25}
"""


@dataclass
class Scan:
    """What a run with --slices and --export-geometry astra says of its views and its voxels."""

    poses: Array  # (views, 12)
    pitch: Array
    grid: tuple[Array, Array, Array]  # The voxels' X, Y and Z.
    path: Array  # The length of source path that each view stands for.

    @classmethod
    def of(cls, volume: Path) -> "Scan":
        report = json.loads(Path(f"{volume}.json").read_text())
        geometry, output = report["geometry"], report["output"]
        pitch, foot = np.array(geometry["pixel_mm"]), geometry["source_foot_px"]
        heights = output["slices"]["first_mm"] + output["slices"]["step_mm"] * np.arange(
            output["frames"]
        )
        pivot = geometry["pivot_height_mm"]
        angles = np.radians(geometry["angles_deg"])
        places = np.tan(angles) if geometry["trajectory"] == "linear" else angles
        return cls(
            np.loadtxt(f"{volume}.astra.txt"),
            pitch,
            (
                (np.arange(output["width"]) - foot[0]) * pitch[0],
                (np.arange(output["height"]) - foot[1]) * pitch[1],
                heights - (0 if geometry["trajectory"] == "circular" else pivot),
            ),
            np.abs(np.gradient(places)) * (geometry["source_to_detector_mm"] - pivot),
        )


def astra_job(scan: Scan, views: Array) -> tuple[Callable[[], object], Array]:
    """Returns a call that backprojects on the device, and the volume that it fills."""
    import astra
    import cupy as cp

    x, y, z = scan.grid
    steps = [axis[1] - axis[0] for axis in scan.grid]
    edges = [
        edge
        for axis, step in zip(scan.grid, steps, strict=True)
        for edge in (axis[0] - step / 2, axis[-1] + step / 2)
    ]
    projector = astra.create_projector(
        "cuda3d",
        astra.create_proj_geom("cone_vec", *views.shape[1:], scan.poses),
        astra.create_vol_geom(len(y), len(x), len(z), *edges),
    )
    # ASTRA weighs a view by zs² / (zs - z)², times a voxel's volume over a pixel's area.
    source, centre, across, down = scan.poses.reshape(-1, 4, 3).swapaxes(0, 1)
    distance = np.abs(np.sum((source - centre) * np.cross(across, down), 1)) / scan.pitch.prod()
    weights = cp.asarray(scan.path / distance / steps[2], cp.float32)
    weighted = cp.ascontiguousarray((cp.asarray(views) * weights[:, None, None]).swapaxes(0, 1))
    volume = cp.zeros((len(z), len(y), len(x)), cp.float32)

    def job() -> None:
        astra.projector3d.direct_BP(projector, weighted, out=volume)
        cp.cuda.Device().synchronize()

    return job, volume


def seen_by_all(scan: Scan) -> Array:
    """Marks the voxels whose shadows miss the faded rim of every view, where ASTRA differs."""
    x, y, z = scan.grid
    voxels = np.stack(np.broadcast_arrays(x, y[:, None], z[:, None, None]), -1)
    seen = np.ones(voxels.shape[:-1], bool)
    for source, centre, across, down in scan.poses.reshape(-1, 4, 3):
        rays = (voxels - source) @ np.linalg.inv([across, down, centre - source])
        for axis, length in enumerate((len(x), len(y))):
            reach = length / 2 - FADE_MM / scan.pitch[axis]
            seen &= np.abs(rays[..., axis] / rays[..., 2]) < reach
    return seen


def with_scipy(scan: Scan, source: Path, target: Path) -> None:
    """For a fixed detector. Each thread takes a block of rows in one slice through all views."""
    views = np.load(source, mmap_mode="r")
    x, y, z = scan.grid
    volume = np.lib.format.open_memmap(target, "w+", np.float32, (len(z), len(y), len(x)))

    def block(place: tuple[int, int]) -> None:
        level, top = place
        rows = y[top : top + ROWS]
        sums, shares = np.zeros((2, len(rows), len(x)), np.float32)
        shadow = np.empty((2, len(rows), len(x)))
        for view, pose, path in zip(views, scan.poses, scan.path, strict=True):
            height, depth = pose[2] - pose[5], pose[2] - z[level]
            fades = []
            for axis, (along, length) in enumerate(((x, len(x)), (rows[:, None], len(y)))):
                mm = pose[axis] + (along - pose[axis]) * height / depth - pose[3 + axis]
                shadow[1 - axis] = mm / scan.pitch[axis] + (length - 1) / 2
                inside = length * scan.pitch[axis] / 2 - np.abs(mm)
                fades.append(np.clip(inside / FADE_MM, 0, 1).astype(np.float32))
            share = np.float32(path) * fades[0] * fades[1]
            shares += share
            share *= np.float32(height / depth**2)
            sums += share * ndimage.map_coordinates(view, shadow, order=1, mode="nearest")
        scale = np.divide(scan.path.sum(), shares, out=np.zeros_like(shares), where=shares > 0)
        volume[level, top : top + ROWS] = sums * scale

    places = [(level, top) for top in range(0, len(y), ROWS) for level in range(len(z))]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(block, places))
    volume.flush()


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.volume = folder / "volume.npy"

    def ours(self, *arguments: str | Path) -> list[str | Path]:
        return [self.options.program.resolve(), *arguments]

    def to_volume(self, *arguments: str | Path) -> float:
        export = ("-o", self.volume, "--overwrite", "--export-geometry", "astra")
        return execute(self.ours("run", *arguments, *export)).seconds

    def standard_sweep(self, axis: str) -> list[str | Path]:
        """Writes random filtered views, and returns the arguments that describe them."""
        shape = (self.options.height, self.options.width)[:: 1 if axis == "x" else -1]
        random = np.random.default_rng(1)
        np.save(self.folder / "views.npy", random.random((self.options.views, *shape), np.float32))
        wall = "top" if axis == "x" else "left"
        scan = self.folder / "standard.toml"
        scan.write_text(f"{STANDARD}sweep_axis = '{axis}'\nchest_wall = '{wall}'\n")
        return [self.folder / "views.npy", "-c", scan]

    def agree(self) -> Figures:
        figures = {}
        views = self.folder / "views.npy"
        for setting in (
            "chest_wall=left",
            "chest_wall=right",
            "sweep_axis=x",
            "trajectory=linear",
            "trajectory=circular",
            "detector_angles_deg={first=-6,last=6}",
        ):
            phantom = ("--size", "352x448", "--set", f"geometry.{setting}", "--overwrite")
            execute(self.ours("phantom", "-o", self.folder, *phantom))
            scan_of = (self.folder / "projections.tif", "-c", self.folder / "scan.toml")
            execute(self.ours("run", *scan_of, "--preset", "fbp", "-o", views, "--overwrite"))
            self.to_volume(views, "--slices=" + ("-20:20:2" if "circ" in setting else "20:60:2"))
            scan = Scan.of(self.volume)
            job, theirs = astra_job(scan, np.load(views))
            job()
            seen = seen_by_all(scan)
            ours = np.load(self.volume)[seen]
            error = float(np.linalg.norm(theirs.get()[seen] - ours) / np.linalg.norm(ours))
            # ASTRA interpolates with the texture unit, whose weights have 8 bits.
            if not error < 2**-8:
                raise BenchError(f"with {setting}, the volumes differ by {error}")
            figures[setting] = {"difference": error, "voxels_compared": float(seen.mean())}
        return figures

    def device(self) -> Figures:
        figures = {}
        for case, axis in (("slices", "x"), ("slices-y", "y")):
            arguments = self.standard_sweep(axis)
            self.to_volume(*arguments)
            job, _ = astra_job(Scan.of(self.volume), np.load(arguments[0]))
            theirs = 1e3 * statistics.median(timed(job) for _ in range(9))
            size = f"{self.options.width}x{self.options.height}"
            command = ("--case", case, "--size", size, "--views", str(self.options.views), "--json")
            ours = json.loads(subprocess.check_output(self.ours("bench", *command)))[0]["ms"]
            figures[case] = {"tomoprep_ms": ours, "astra_ms": theirs, "ratio": theirs / ours}
        return figures

    def cpu(self) -> Figures:
        arguments = self.standard_sweep("x")
        ours = statistics.median(self.to_volume(*arguments, "--backend", "cpu") for _ in range(3))
        target = self.folder / "scipy.npy"
        theirs = timed(lambda: with_scipy(Scan.of(self.volume), Path(arguments[0]), target))
        rows = [np.load(path, mmap_mode="r")[:, ::29] for path in (self.volume, target)]
        return compared(ours, theirs, difference(*rows))


def timed(job: Callable[[], Any]) -> float:
    begin = time.perf_counter()
    job()
    return time.perf_counter() - begin


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path, help="the tomoprep executable")
    parser.add_argument("folder", type=Path, help="where the data goes")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--width", type=int, default=3584)
    parser.add_argument("--height", type=int, default=2816)
    parser.add_argument("--views", type=int, default=25)
    options = parser.parse_args()
    figures: Figures = {"cores": len(os.sched_getaffinity(0))}
    for part in options.parts:
        with tempfile.TemporaryDirectory(prefix="tomoprep-bench-", dir=options.folder) as folder:
            try:
                figures[part] = getattr(Bench(options, Path(folder).resolve()), part)()
            except (BenchError, OSError) as error:
                figures[part] = {"error": str(error)}
    print(json.dumps(figures, indent=2))
    sys.exit(any("error" in figures[part] for part in options.parts))


if __name__ == "__main__":
    main()
