#!/usr/bin/env python3
"""Times tomoprep from file to file, as whole processes, beside tifffile with CuPy or with SciPy.

The work is flat field, log and ramp on random uint16 sweeps, TIFF in and out. The parts are

  sweep   one sweep, beside CuPy and beside dd writing as many bytes; and where the time goes
  batch   many sweeps in one process, beside CuPy
  cpu     one sweep on the CPU back end, beside SciPy, both held to the same cores
  views   one sweep, and ten joined into one: time and resident memory
  lists   the preset fbp on the CPU back end, alone and with deglare, scatter and slice_cutoff

Outputs are compared with the peer's. It prints JSON, and each figure to stderr as it comes. At the
default sizes FOLDER needs 32 GB. The peers are in bench_files_peer.py, which must lie beside this.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

Array = Any
Figures = dict[str, Any]
Command = Sequence[str | Path]

PARTS = ("sweep", "batch", "cpu", "views", "lists")
CALIBRATION_FRAMES = 4
STAGES = 'stage = [{type = "flat_field"}, {type = "log"}, {type = "ramp", pad = "zero"}]\n'
GEOMETRY = """[geometry]
pixel_mm = 0.085
source_to_detector_mm = 650
sweep_axis = "x"
angles_deg = {first = -25, last = 25}
"""
CORRECTIONS = """stage = [
  {type = "deglare", fraction = 0.08, range_mm = 2},
  {type = "scatter", widths_mm = [8, 24], amplitudes = [0.1, 0.2]},
  {type = "ramp", slice_cutoff = 0.1},
]
"""


class BenchError(Exception):
    """A part cannot give its figures."""


@dataclass
class Run:
    seconds: float
    said: dict[str, float]  # When each line of stderr came, by its label.
    peak_mib: float


def execute(command: Command, cores: int = 0, watch_memory: bool = False) -> Run:
    """Runs a process to its end, on that many cores or on all."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[: cores or None])
    begin = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="replace"
    )
    os.sched_setaffinity(0, allowed)
    peaks = [0.0]

    def watch() -> None:
        # The figure that wait4 gives starts from this process's own.
        while process.returncode is None:
            try:
                words = Path(f"/proc/{process.pid}/status").read_text().split()
                peaks.append(int(words[words.index("VmHWM:") + 1]) / 1024)
            except (OSError, ValueError):
                return
            time.sleep(0.005)

    if watch_memory:
        threading.Thread(target=watch).start()
    assert process.stderr is not None
    lines = [(line, time.perf_counter() - begin) for line in process.stderr]
    if process.wait() != 0:
        raise BenchError(f"{command[0]} {command[1]} failed: {''.join(line for line, _ in lines)}")
    seconds = time.perf_counter() - begin
    return Run(seconds, {line[:10].strip(): when for line, when in lines}, max(peaks))


def sample(path: Path, step: int) -> Array:
    """Every `step`th row of every view."""
    data = np.memmap(path, np.uint8, "r")
    with tifffile.TiffFile(path) as tiff:
        return np.stack(
            [
                np.ndarray(page.shape, np.float32, data, page.dataoffsets[0])[::step]
                for page in tiff.pages
            ]
        )


def difference(ours: Array, theirs: Array) -> float:
    """The worst view's, over its norm. It fails beyond tomoprep's stated accuracy."""
    if ours.shape != theirs.shape:
        raise BenchError(f"the outputs' shapes differ: {ours.shape} and {theirs.shape}")
    errors = [np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(ours, theirs, strict=True)]
    worst = float(np.max(errors))
    if not worst < 1e-4:
        raise BenchError(f"the outputs differ by {worst}")
    return worst


def compared(ours: float, theirs: float, error: float) -> Figures:
    return {
        "tomoprep_s": round(ours, 3),
        "peer_s": round(theirs, 3),
        "ratio": round(theirs / ours, 2),
        "difference": error,
    }


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.program = str(options.program.resolve())
        self.out = folder / "out"
        # Without a GPU, the parts that want one can still be tried on the CPU.
        self.peer = "cupy" if options.backend == "cuda" else str(len(os.sched_getaffinity(0)))
        self.step = max(1, options.height // 30)

        random = np.random.default_rng(1)
        frame = (options.height, options.width)
        for name, low, high in (("dark", 350, 450), ("flat", 13000, 15000)):
            frames = random.integers(low, high, (CALIBRATION_FRAMES, *frame), np.uint16)
            tifffile.imwrite(folder / f"{name}.tif", frames, photometric="minisblack")
        tifffile.imwrite(folder / "tiny.tif", np.full((64, options.width), 900, np.uint16))
        (folder / "stages.toml").write_text(STAGES)
        self.counts = random.integers(1500, 12000, (options.views, *frame), np.uint16)

    def studies(self, count: int) -> list[Path]:
        """The first `count` sweeps, which all differ. The folder then holds no others."""
        root = self.folder / "in"
        root.mkdir(exist_ok=True)
        paths = [root / f"s{number:04}.tif" for number in range(count)]
        for spare in set(root.iterdir()) - set(paths):
            spare.unlink()

        def make(number: int) -> None:
            if not paths[number].exists():
                with tifffile.TiffWriter(paths[number], bigtiff=True) as writer:
                    for frame in self.counts:
                        writer.write(frame + np.uint16(20 * (number % 1000)), contiguous=True)

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(make, range(count)))
        return paths

    def ours(self, verb: str, inputs: Command, output: Path, backend: str = "") -> Command:
        settings: Command = [
            *("-c", self.folder / "stages.toml", "--backend", backend or self.options.backend),
            *("--dark", self.folder / "dark.tif", "--flat", self.folder / "flat.tif"),
        ]
        return [self.program, verb, *inputs, "-o", output, *settings]

    def theirs(self, kind: str, inputs: Sequence[Path]) -> Command:
        script = Path(__file__).with_name("bench_files_peer.py")
        pairs = [path for source in inputs for path in (source, self.out / source.name)]
        calibration = [self.folder / "dark.tif", self.folder / "flat.tif"]
        return [sys.executable, script, kind, *calibration, *pairs]

    def once(self, command: Command, cores: int = 0, watch_memory: bool = False) -> Run:
        """Every run writes into an empty folder, just after the last one's memory was freed."""
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        return execute(command, cores, watch_memory)

    def median(self, command: Command, cores: int = 0, patience: float = 6) -> Run:
        """Of `--repeats` runs, or of as many as start within `patience` seconds."""
        runs = [self.once(command, cores)]
        while len(runs) < self.options.repeats and sum(run.seconds for run in runs) < patience:
            runs.append(self.once(command, cores))
        middle = statistics.median_low(run.seconds for run in runs)
        return next(run for run in runs if run.seconds == middle)

    def sweep(self) -> Figures:
        source = self.studies(1)
        output = self.out / source[0].name
        results = []
        for command in (self.ours("run", source, output), self.theirs(self.peer, source)):
            self.once(command)  # Loads the libraries, and fills CuPy's cache of compiled kernels.
            results.append((self.median(command), sample(output, self.step)))
        (ours, our_rows), (theirs, their_rows) = results
        mebibytes = -(-self.counts.size * 4 // 2**20)
        dd = ["dd", "if=/dev/zero", f"of={output}", "bs=1M", f"count={mebibytes}", "conv=fsync"]
        tiny: Command = [
            *(self.program, "run", self.folder / "tiny.tif", "-o", output, "--flat", "1000"),
            *("-c", self.folder / "stages.toml", "--backend", self.options.backend),
        ]
        least = self.median(tiny)
        plan = self.median(self.ours("plan", source, output))
        phases = {
            "until the first view is read": ours.said["back end"],
            "then until the output is in place": ours.said["output"] - ours.said["back end"],
            "then until the process has ended": ours.seconds - ours.said["output"],
            "alone: starting the executable": self.median([self.program, "--version"]).seconds,
            "alone: calibration and planning": plan.seconds,
            "alone: until a tiny view is read": least.said["back end"],
            "alone: a run on one tiny view": least.seconds,
        }
        return compared(ours.seconds, theirs.seconds, difference(our_rows, their_rows)) | {
            "dd_with_fsync_s": round(self.median(dd).seconds, 3),
            "phases_s": {name: round(seconds, 3) for name, seconds in phases.items()},
        }

    def batch(self) -> Figures:
        sources = self.studies(self.options.batch)
        if "sweep" not in self.options.parts:
            self.once(self.theirs(self.peer, sources[:1]))
        command = self.ours("batch", [sources[0].parent], self.out)
        first = self.once(command)  # A virtual machine is slow to give memory for the first time.
        ours = self.once(command)
        our_rows = [sample(self.out / source.name, self.step) for source in sources]
        theirs = self.once(self.theirs(self.peer, sources))
        error = max(
            difference(rows, sample(self.out / source.name, self.step))
            for rows, source in zip(our_rows, sources, strict=True)
        )
        return compared(ours.seconds, theirs.seconds, error) | {
            "studies": len(sources),
            "tomoprep_untimed_first_run_s": round(first.seconds, 3),
        }

    def cpu(self) -> Figures:
        source = self.studies(1)
        output = self.out / source[0].name
        figures = {}
        counts = [n for n in self.options.threads if n <= len(os.sched_getaffinity(0))]
        for threads in sorted(counts, reverse=True):
            command = [*self.ours("run", source, output, "cpu"), "--threads", str(threads)]
            ours = self.median(command, threads, patience=8).seconds
            figures[str(threads)] = {"tomoprep_s": round(ours, 3)}
            if threads in (self.options.peer_threads or counts):
                rows = sample(output, self.step)
                theirs = self.median(self.theirs(str(threads), source), threads, 12).seconds
                error = difference(rows, sample(output, self.step))
                figures[str(threads)] = compared(ours, theirs, error)
        return {"threads": figures}

    def lists(self) -> Figures:
        source = self.studies(1)
        seconds = []
        for stages in ("stage = []\n", CORRECTIONS):
            (self.folder / "list.toml").write_text(stages + GEOMETRY)
            command = self.ours("run", source, self.out / source[0].name, "cpu")
            options: Command = ["-c", self.folder / "list.toml", "--preset", "fbp"]
            seconds.append(self.median([*command, *options], patience=20).seconds)
        preset, corrected = (round(time, 3) for time in seconds)
        return {"preset_s": preset, "corrected_s": corrected, "ratio": round(corrected / preset, 2)}

    def views(self) -> Figures:
        sources = self.studies(10)
        output = self.out / "joined.tif"
        many = self.once(self.ours("run", sources, output), watch_memory=True)
        last = sample(output, self.step)[-self.options.views :]
        few = self.once(self.ours("run", sources[-1:], output), watch_memory=True)
        difference(last, sample(output, self.step))
        return {
            "views": [self.options.views, 10 * self.options.views],
            "seconds": [round(run.seconds, 3) for run in (few, many)],
            "after_start_up_s": [
                round(run.said["output"] - run.said["back end"], 3) for run in (few, many)
            ],
            "peak_mib": [round(run.peak_mib) for run in (few, many)],
        }


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path, help="the tomoprep executable")
    parser.add_argument("folder", type=Path, help="where the data goes, on the disk to be measured")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--width", type=int, default=3584)
    parser.add_argument("--height", type=int, default=2816)
    parser.add_argument("--views", type=int, default=25)
    parser.add_argument("--batch", type=int, default=20, help="how many sweeps")
    parser.add_argument("--repeats", type=int, default=3, help="the most runs behind a median")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2, 4, 8, 16])
    parser.add_argument(
        "--peer-threads", type=int, nargs="+", help="those at which SciPy runs; default: all"
    )
    parser.add_argument(
        "--backend", choices=("cuda", "cpu"), default="cuda", help="with cpu, SciPy is every peer"
    )
    return parser.parse_args()


def main() -> None:
    options = parse()
    sweep_bytes = 6 * options.width * options.height * options.views
    figures: Figures = {
        "size": [options.views, options.height, options.width],
        "cores": len(os.sched_getaffinity(0)),
        "backend": options.backend,
    }
    with tempfile.TemporaryDirectory(prefix="tomoprep-bench-", dir=options.folder) as folder:
        bench = Bench(options, Path(folder).resolve())
        room = shutil.disk_usage(folder).free
        # In this order, each part finds the sweeps of the one before.
        for part in sorted(
            set(options.parts), key=("sweep", "cpu", "lists", "views", "batch").index
        ):
            need = sweep_bytes * {"batch": options.batch, "views": 10}.get(part, 1)
            try:
                if need > room:
                    raise BenchError(f"it needs {need / 1e9:.1f} GB, and {room / 1e9:.1f} are free")
                figures[part] = getattr(bench, part)()
            except (BenchError, OSError) as error:
                figures[part] = {"error": str(error)}
            print(part, json.dumps(figures[part]), file=sys.stderr, flush=True)
    print(json.dumps(figures, indent=2))
    sys.exit(any("error" in figures[part] for part in options.parts))


if __name__ == "__main__":
    main()
