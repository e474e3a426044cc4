#!/usr/bin/env python3
"""The peers of bench_files.py: flat field, log and ramp from TIFF to TIFF, in CuPy or in SciPy.

    bench_files_peer.py cupy|THREADS DARK FLAT INPUT OUTPUT [INPUT OUTPUT]...

Both stream view by view through buffers that they reuse, and load the calibration once. CuPy's
buffers are pinned and its pointwise work is one kernel. SciPy's threads take blocks of rows that
fit the cache, while the main thread reads the next view and writes the last. Each imports only
what it uses, as its start-up is timed too.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tifffile

Array = Any
# Starts on the counts in one of two buffers, and gives a function that waits for the result.
Start = Callable[[int], Callable[[], Array]]

FLOOR = 1e-5


def ramp_spectrum(width: int, length: int) -> Array:
    """Of the Ram-Lak taps, for rows padded with zeros to `length`."""
    n = np.arange(width)
    taps = np.where(n == 0, 0.25, -(n % 2) / (np.pi * np.maximum(n, 1)) ** 2)
    response = np.zeros(length)
    response[:width] = taps
    response[length - width + 1 :] = taps[:0:-1]
    return np.fft.rfft(response).real.astype(np.float32)


def with_cupy(darks: Array, flats: Array) -> tuple[Array, Start]:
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

    return inputs, start


def with_scipy(darks: Array, flats: Array, threads: int) -> tuple[Array, Start]:
    from scipy import fft

    dark = darks.mean(axis=0, dtype=np.float32)
    gain = 1 / (flats.mean(axis=0, dtype=np.float32) - dark)
    height, width = dark.shape
    length = fft.next_fast_len(2 * width - 1, real=True)
    spectrum = -ramp_spectrum(width, length)  # With the logarithm's sign.
    inputs = np.empty((2, height, width), np.uint16)
    outputs = np.empty((2, height, width), np.float32)
    pool = ThreadPoolExecutor(threads)

    def block(buffer: int, rows: slice) -> None:
        p = inputs[buffer, rows] - dark[rows]
        p *= gain[rows]
        np.log(np.maximum(p, FLOOR, out=p), out=p)
        bins = fft.rfft(p, length)
        bins *= spectrum
        outputs[buffer, rows] = fft.irfft(bins, length, overwrite_x=True)[:, :width]

    def start(buffer: int) -> Callable[[], Array]:
        blocks = [pool.submit(block, buffer, slice(y, y + 32)) for y in range(0, height, 32)]

        def wait() -> Array:
            for one in blocks:
                one.result()
            return outputs[buffer]

        return wait

    return inputs, start


def main() -> None:
    kind, dark, flat, *paths = sys.argv[1:]
    darks, flats = tifffile.imread(dark), tifffile.imread(flat)
    inputs, start = (
        with_cupy(darks, flats) if kind == "cupy" else with_scipy(darks, flats, int(kind))
    )
    for source, target in zip(paths[::2], paths[1::2], strict=True):
        with tifffile.TiffFile(source) as reader, tifffile.TiffWriter(target, bigtiff=True) as out:
            waits = []
            for view, page in enumerate(reader.pages):
                page.asarray(out=inputs[view % 2])
                waits.append(start(view % 2))
                if view > 0:
                    out.write(waits.pop(0)(), contiguous=True)
            out.write(waits.pop()(), contiguous=True)


if __name__ == "__main__":
    main()
