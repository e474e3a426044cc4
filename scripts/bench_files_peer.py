#!/usr/bin/env python3
"""The peers of bench_files.py: flat field, log and ramp from TIFF to TIFF, in CuPy or in SciPy.

    bench_files_peer.py cupy|THREADS DARK FLAT INPUT OUTPUT [INPUT OUTPUT]...

CuPy streams view by view through pinned buffers, and its pointwise work is one kernel. SciPy's
threads each take a block of rows, which fits the cache, through all views. Each imports only what
it uses, as its start-up is timed too.
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tifffile

Array = Any
Convert = Callable[[str, str], None]  # From one file to another.

FLOOR = 1e-5
ROWS = 32


def ramp_spectrum(width: int, length: int) -> Array:
    """Of the Ram-Lak taps, for rows padded with zeros to `length`."""
    n = np.arange(width)
    taps = np.where(n == 0, 0.25, -(n % 2) / (np.pi * np.maximum(n, 1)) ** 2)
    response = np.zeros(length)
    response[:width] = taps
    response[length - width + 1 :] = taps[:0:-1]
    return np.fft.rfft(response).real.astype(np.float32)


def with_cupy(darks: Array, flats: Array) -> Convert:
    import cupy as cp
    import cupyx
    from cupyx.scipy.fft import next_fast_len

    dark = cp.asarray(darks).mean(axis=0, dtype=cp.float32)
    gain = 1 / (cp.asarray(flats).mean(axis=0, dtype=cp.float32) - dark)
    height, width = dark.shape
    length = next_fast_len(2 * width - 1)
    spectrum = cp.asarray(ramp_spectrum(width, length))
    correct = cp.ElementwiseKernel(
        "uint16 counts, float32 dark, float32 gain",
        "float32 p",
        f"p = -logf(fmaxf((counts - dark) * gain, {FLOOR}f))",
        "correct",
    )
    inputs = cupyx.empty_pinned((2, height, width), np.uint16)
    outputs = cupyx.empty_pinned((2, height, width), np.float32)
    counts = cp.empty((height, width), cp.uint16)
    padded = cp.zeros((height, length), cp.float32)
    result = cp.empty((height, width), cp.float32)
    stream = cp.cuda.Stream.null

    def start(buffer: int) -> Callable[[], Array]:
        """Starts on the counts in one of two buffers. The function that it gives waits."""
        counts.set(inputs[buffer], stream)
        correct(counts, dark, gain, padded[:, :width])
        bins = cp.fft.rfft(padded)
        bins *= spectrum
        result[...] = cp.fft.irfft(bins, length)[:, :width]
        result.get(stream, out=outputs[buffer], blocking=False)
        done = stream.record()

        def wait() -> Array:
            done.synchronize()
            return outputs[buffer]

        return wait

    def convert(source: str, target: str) -> None:
        with tifffile.TiffFile(source) as reader, tifffile.TiffWriter(target, bigtiff=True) as out:
            waits = []
            for view, page in enumerate(reader.pages):
                page.asarray(out=inputs[view % 2])
                waits.append(start(view % 2))
                if view > 0:
                    out.write(waits.pop(0)(), contiguous=True)
            out.write(waits.pop()(), contiguous=True)

    return convert


def with_scipy(darks: Array, flats: Array, threads: int) -> Convert:
    import ctypes

    from scipy import fft

    # glibc would hand each block's temporaries back to the kernel, which stops all threads.
    trim_threshold, mmap_threshold = -1, -3
    for option in (trim_threshold, mmap_threshold):
        ctypes.CDLL(None).mallopt(option, 32 << 20)

    _, height, width = darks.shape
    length = fft.next_fast_len(2 * width - 1, real=True)
    spectrum = -ramp_spectrum(width, length)  # With the logarithm's sign.
    pool = ThreadPoolExecutor(threads)

    def convert(source: str, target: str) -> None:
        counts = tifffile.memmap(source, mode="r")
        # Plain writes are faster than filling this mapping, on one thread and on sixteen.
        start = tifffile.memmap(
            target, shape=counts.shape, dtype=np.float32, bigtiff=True, photometric="minisblack"
        ).offset
        descriptor = os.open(target, os.O_WRONLY)

        def block(top: int) -> None:
            rows = slice(top, top + ROWS)
            dark = darks[:, rows].mean(axis=0, dtype=np.float32)
            gain = 1 / (flats[:, rows].mean(axis=0, dtype=np.float32) - dark)
            for view, frame in enumerate(counts):
                p = frame[rows] - dark
                p *= gain
                np.log(np.maximum(p, FLOOR, out=p), out=p)
                bins = fft.rfft(p, length)
                bins *= spectrum
                filtered = fft.irfft(bins, length, overwrite_x=True)[:, :width]
                p[:] = filtered
                os.pwrite(descriptor, p, start + 4 * width * (view * height + top))

        list(pool.map(block, range(0, height, ROWS)))
        os.close(descriptor)

    return convert


def main() -> None:
    kind, dark, flat, *paths = sys.argv[1:]
    darks, flats = tifffile.imread(dark), tifffile.imread(flat)
    convert = with_cupy(darks, flats) if kind == "cupy" else with_scipy(darks, flats, int(kind))
    for source, target in zip(paths[::2], paths[1::2], strict=True):
        convert(source, target)


if __name__ == "__main__":
    main()
