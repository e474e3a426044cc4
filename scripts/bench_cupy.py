#!/usr/bin/env python3
"""Times the work of `tomoprep bench`'s cases `correct` and `fbp-x` in CuPy.

It uses CuPy as an expert would, short of writing CUDA: one elementwise kernel for all pointwise
work, written straight into the FFT's padded input; cached plans; no scaling pass; no allocation
beyond the pool. Of several FFT lengths, batch sizes and layouts it reports the fastest. Each
result is checked against float64. It prints JSON; the variants' times go to stderr.
"""

import itertools
import json
import statistics
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy as cp
import numpy as np
from cupy.cuda import cufft

Array = Any

VIEWS, HEIGHT, WIDTH = 25, 2816, 3584
PITCH, DISTANCE, PIVOT = 0.085, 650.0, 50.0

LINE_INTEGRAL = "-logf(fmaxf(gain == 0 ? 1.0f : (counts - dark) * gain, 1e-5f))"
correct = cp.ElementwiseKernel(
    "uint16 counts, float32 dark, float32 gain", "float32 p", f"p = {LINE_INTEGRAL}", "correct"
)
correct_and_weigh = cp.ElementwiseKernel(
    "uint16 counts, float32 dark, float32 gain, float32 dot, float32 square, float32 v_square",
    "float32 p",
    f"p = {LINE_INTEGRAL} * dot * rsqrtf(square + v_square)",
    "correct_and_weigh",
)
add_ends = cp.ElementwiseKernel(
    "float32 filtered, float32 first, float32 last, float32 of_first, float32 of_last",
    "float32 out",
    "out = filtered + first * of_first + last * of_last",
    "add_ends",
)


def median_ms(work: Callable[[], object]) -> float:
    work()
    times = []
    for _ in range(9):
        start, stop = cp.cuda.Event(), cp.cuda.Event()
        start.record()
        work()
        stop.record()
        stop.synchronize()
        times.append(float(cp.cuda.get_elapsed_time(start, stop)))
    return statistics.median(times)


def hann_taps() -> Array:
    """h[0], h[1], ...: the Ram-Lak taps smoothed by (1/4, 1/2, 1/4)."""
    n = np.arange(-1, WIDTH + 1)
    ram_lak = np.where(n == 0, 0.25, -(n % 2) / (np.pi * np.maximum(np.abs(n), 1)) ** 2)
    return np.convolve(ram_lak, [0.25, 0.5, 0.25], "valid") / PITCH


class Sweep:
    """Random frames and calibration on the device, and the tables that do not depend on them."""

    def __init__(self) -> None:
        random = cp.random.default_rng(1)
        self.counts = random.integers(1500, 12000, (VIEWS, HEIGHT, WIDTH), dtype=cp.uint16)
        self.dark = 350 + 100 * random.random((HEIGHT, WIDTH), dtype=cp.float32)
        self.gain = 1 / (
            12000 + 2000 * random.random((HEIGHT, WIDTH), dtype=cp.float32) - self.dark
        )
        self.out = cp.empty(self.counts.shape, cp.float32)

        angle = np.radians(np.linspace(-25, 25, VIEWS))[:, None, None]
        z = PIVOT + (DISTANCE - PIVOT) * np.cos(angle)
        u = (np.arange(WIDTH) - (WIDTH - 1) / 2) * PITCH - (DISTANCE - PIVOT) * np.sin(angle)
        self.dot = cp.asarray(z * np.cos(angle) - u * np.sin(angle), cp.float32)
        self.square = cp.asarray(u**2 + z**2, cp.float32)
        self.v_square = cp.asarray((np.arange(HEIGHT)[:, None] * PITCH) ** 2, cp.float32)

        self.taps = hann_taps()
        self.tail = self.taps[0] / 2 - np.cumsum(self.taps)

    def check(self, filtered: bool) -> None:
        """Compares the last view with float64, in which the ramp is a matrix."""
        p = -cp.log((self.counts[-1].astype(float) - self.dark) * self.gain)
        if filtered:
            p *= self.dot[-1] / cp.sqrt(self.square[-1].astype(float) + self.v_square)
            place = np.arange(WIDTH)
            matrix = self.taps[np.abs(place[:, None] - place)]
            matrix[0] += self.tail
            matrix[-1] += self.tail[::-1]
            p = p @ cp.asarray(matrix)
        error = float(cp.linalg.norm(self.out[-1] - p) / cp.linalg.norm(p))
        if not error < 1e-4:
            sys.exit(f"CuPy's result is off by {error}")
        self.out.fill(cp.nan)


def fbp(sweep: Sweep, length: int, batch: int, paired: bool) -> Callable[[], None]:
    """`batch` views at a time. Paired, two rows share a complex transform."""
    response = np.zeros(length)
    response[:WIDTH] = sweep.taps
    response[-WIDTH + 1 :] = sweep.taps[:0:-1]
    spectrum = cp.asarray(
        (np.fft.fft if paired else np.fft.rfft)(response).real / length, cp.float32
    )
    of_first = cp.asarray(sweep.tail, cp.float32)
    of_last = of_first[::-1].copy()

    lines = HEIGHT // 2 if paired else HEIGHT
    padded = cp.zeros((batch, lines, length), cp.complex64 if paired else cp.float32)
    result = cp.empty_like(padded)
    bins = cp.empty((batch, lines, spectrum.size), cp.complex64)
    forward = cufft.Plan1d(length, cufft.CUFFT_C2C if paired else cufft.CUFFT_R2C, batch * lines)
    inverse = cufft.Plan1d(length, cufft.CUFFT_C2C if paired else cufft.CUFFT_C2R, batch * lines)

    def rows(array: Array) -> Array:
        """A frame's rows as (lines, rows in a line, columns)."""
        if array.shape[-2] == 1:
            return array[..., None, :]
        return array.reshape(*array.shape[:-2], lines, HEIGHT // lines, array.shape[-1])

    def samples(array: Array) -> Array:
        """An FFT buffer in the same shape, without its padding."""
        floats = array.view(cp.float32).reshape(batch, lines, length, HEIGHT // lines)
        return floats[:, :, :WIDTH].swapaxes(2, 3)

    weighted, filtered = samples(padded), samples(result)
    dark, gain, v_square = rows(sweep.dark), rows(sweep.gain), rows(sweep.v_square)
    batches = [
        [
            rows(array[first : first + batch])
            for array in (sweep.counts, sweep.dot, sweep.square, sweep.out)
        ]
        for first in range(0, VIEWS, batch)
    ]
    first, last = weighted[..., :1], weighted[..., -1:]

    def work() -> None:
        for counts, dot, square, out in batches:
            correct_and_weigh(counts, dark, gain, dot, square, v_square, weighted)
            forward.fft(padded, bins, cufft.CUFFT_FORWARD)
            cp.multiply(bins, spectrum, out=bins)
            inverse.fft(bins, result, cufft.CUFFT_INVERSE)
            add_ends(filtered, first, last, of_first, of_last, out)

    return work


def main() -> None:
    sweep = Sweep()
    pointwise = median_ms(partial(correct, sweep.counts, sweep.dark, sweep.gain, sweep.out))
    sweep.check(filtered=False)

    times = {}
    for length, batch, paired in itertools.product((7168, 7200, 8192), (1, 5, 25), (False, True)):
        variant = f"length {length}, {batch} views at a time, {'paired' if paired else 'real'} rows"
        times[variant] = median_ms(fbp(sweep, length, batch, paired))
        sweep.check(filtered=True)
        print(f"{times[variant]:8.2f} ms  {variant}", file=sys.stderr)
    best = min(times, key=times.__getitem__)
    results = [
        {"case": "correct", "ms": pointwise},
        {"case": "fbp-x", "ms": times[best], "variant": best},
    ]
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
