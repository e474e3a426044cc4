#!/usr/bin/env python3
"""Times the preset fbp on a phantom's sweep as archives hold it, and prints JSON.

The sweep is DICOM, with a file for each view: uncompressed, as JPEG-LS and as JPEG 2000, both
lossless. The outputs must be equal. It needs pydicom, pyjpegls and pylibjpeg-openjpeg.
"""

import argparse
import filecmp
import json
import os
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pydicom
from bench_files import Command, Figures, execute

SYNTAXES = {"jpeg-ls": pydicom.uid.JPEGLSLossless, "jpeg-2000": pydicom.uid.JPEG2000Lossless}


def compress(syntax: str, folder: Path, source: Path) -> None:
    view = pydicom.dcmread(source)
    view.compress(syntax)
    view.save_as(folder / source.name)


def measure(options: argparse.Namespace, folder: Path) -> Figures:
    program = options.program.resolve()
    size = ("--size", options.size, "--views", options.views)
    execute([program, "phantom", "-o", folder, *size, "--dicom", "series"])
    views = sorted((folder / "projections").iterdir())
    figures: Figures = {"cores": len(os.sched_getaffinity(0))}
    for name in ("projections", *SYNTAXES):
        if name in SYNTAXES:
            (folder / name).mkdir()
            with ProcessPoolExecutor() as pool:
                list(pool.map(partial(compress, SYNTAXES[name], folder / name), views))
        output = folder / f"{name}.npy"
        command: Command = [
            *(program, "run", folder / name, "-o", output, "--overwrite"),
            *("--preset", "fbp", "--flat", "auto", "--backend", options.backend),
        ]
        seconds = statistics.median(execute(command).seconds for _ in range(3))
        if not filecmp.cmp(output, folder / "projections.npy", shallow=False):
            sys.exit(f"the result from {name} differs")
        megabytes = sum(view.stat().st_size for view in (folder / name).iterdir()) / 1e6
        figures[name] = {"seconds": round(seconds, 2), "input_mb": round(megabytes)}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path, help="the tomoprep executable")
    parser.add_argument("folder", type=Path, help="where the data goes: 6 GB at the default size")
    parser.add_argument("--size", default="2816x3584", help="WIDTHxHEIGHT")
    parser.add_argument("--views", default="25")
    parser.add_argument("--backend", default="auto")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tomoprep-bench-", dir=options.folder) as folder:
        print(json.dumps(measure(options, Path(folder).resolve()), indent=2))


if __name__ == "__main__":
    main()
