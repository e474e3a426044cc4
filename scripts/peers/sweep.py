"""The standard sweep on the device, and each case's result in float64."""

from typing import Any

import cupy as cp
import numpy as np

Array = Any

VIEWS, LINES, SAMPLES = 25, 2816, 3584
PITCH, DISTANCE, PIVOT = 0.085, 650.0, 50.0
FEEDBACK = 0.9
LAG_KEEP, LAG_WEIGHT = np.exp([-0.8, -0.1]).tolist(), [0.02, 0.005]
ROI = np.s_[..., : LINES // 16, : SAMPLES // 16]


def hann_taps() -> Array:
    """h[0], h[1], ...: the Ram-Lak taps smoothed by (1/4, 1/2, 1/4)."""
    n: Array = np.arange(-1, SAMPLES + 1)
    ram_lak = np.where(n == 0, 0.25, -(n % 2) / (np.pi * np.maximum(np.abs(n), 1)) ** 2)
    return np.convolve(ram_lak, [0.25, 0.5, 0.25], "valid") / PITCH


def gaussian_taps() -> Array:
    taps = np.exp(-0.5 * np.arange(-4, 5) ** 2)
    return taps / taps.sum()


class Sweep:
    """Random frames and calibration, and the tables that do not depend on the frames.

    The source moves along the rows. Where it is `transposed`, all is stored the other way.
    """

    def __init__(self, transposed: bool) -> None:
        self.transposed = transposed
        random = cp.random.default_rng(1)
        frame = (LINES, SAMPLES)
        self.counts = self.stored(random.integers(1500, 12000, (VIEWS, *frame), dtype=cp.uint16))
        self.floats = self.counts.astype(cp.float32)
        self.dark = self.stored(350 + 100 * random.random(frame, dtype=cp.float32))
        flat = self.stored(12000 + 2000 * random.random(frame, dtype=cp.float32))
        self.gain = 1 / (flat - self.dark)
        self.out = cp.empty_like(self.floats)

        angle = np.radians(np.linspace(-25, 25, VIEWS))[:, None, None]
        z = PIVOT + (DISTANCE - PIVOT) * np.cos(angle)
        u = (np.arange(SAMPLES) - (SAMPLES - 1) / 2) * PITCH - (DISTANCE - PIVOT) * np.sin(angle)
        self.dot = self.table(z * np.cos(angle) - u * np.sin(angle))
        self.square = self.table(u**2 + z**2)
        self.v_square = self.table((np.arange(LINES)[:, None] * PITCH) ** 2)
        self.taps = hann_taps()
        self.tail = self.taps[0] / 2 - np.cumsum(self.taps)

        # Each bad pixel's eight neighbours, with infinity to add to those that are of no use.
        bad = np.pad(np.random.default_rng(2).random(frame) < 0.002, 1, constant_values=True)
        y, x = np.nonzero(bad[1:-1, 1:-1])
        dy, dx = np.delete(np.indices((3, 3)).reshape(2, 9) - 1, 4, axis=1)
        unusable = bad[y[:, None] + dy + 1, x[:, None] + dx + 1]
        self.targets = cp.asarray(y * SAMPLES + x)
        self.sources = cp.asarray(
            np.where(unusable, 0, (y * SAMPLES + x)[:, None] + dy * SAMPLES + dx)
        )
        self.penalty = cp.asarray(np.where(unusable, np.inf, 0), cp.float32)
        good = 8 - unusable.sum(axis=1)
        self.middle = cp.asarray(np.stack([(good - 1) // 2, good // 2], axis=1))

    def stored(self, array: Array) -> Array:
        """From (lines, samples) to the stored layout, or back."""
        return cp.ascontiguousarray(array.swapaxes(-1, -2)) if self.transposed else array

    def table(self, values: Array) -> Array:
        return self.stored(cp.asarray(values, cp.float32))

    def spectrum(self, length: int, with_tail: bool = False) -> Array:
        """Of the taps, padded to `length`. `with_tail` appends the sum of all further taps."""
        taps = np.append(self.taps, self.tail[-1]) if with_tail else self.taps
        response = np.zeros(length)
        response[: len(taps)] = taps
        response[1 - len(taps) :] = taps[:0:-1]
        return np.fft.fft(response).real

    def expected(self, case: str) -> Array:
        """The last view's result, by formulas that share nothing with the timed work."""
        x = self.floats[-1].astype(float)
        if case == "correct":
            return -cp.log(self._transmission(-1))
        if case == "gaussian":
            return _smoothed(x)
        if case == "recurrence-x":
            return x @ _feedback(SAMPLES).T
        if case == "recurrence-y":
            return _feedback(LINES) @ x
        if case == "normalize":
            return (x - x.mean()) / x.std()
        if case == "despeckle":
            padded = cp.pad(x, 1, "edge")
            window = [padded[j : j + LINES, i : i + SAMPLES] for j, i in np.ndindex(3, 3)]
            median = cp.sort(cp.stack(window, axis=-1))[..., 4]
            return cp.where(x - median > 0.1 * abs(median), median, x)
        return self._filtered(self._transmission(-1) if case.startswith("fbp") else self._cleaned())

    def _transmission(self, view: int) -> Array:
        return (self.counts[view].astype(float) - self.dark) * self.gain

    def _cleaned(self) -> Array:
        sums = [0.0, 0.0]
        for view in range(VIEWS):
            t = self._transmission(view)
            near = cp.sort(t.ravel()[self.sources] + self.penalty)
            t.ravel()[self.targets] = cp.take_along_axis(near, self.middle, 1).mean(axis=1)
            sums = [keep * own for keep, own in zip(LAG_KEEP, sums, strict=True)]
            t = (t - LAG_WEIGHT[0] * sums[0] - LAG_WEIGHT[1] * sums[1]) / (1 + sum(LAG_WEIGHT))
            sums = [t + own for own in sums]
        t = cp.maximum(t, 0)
        return _smoothed(t / t[ROI].mean())

    def _filtered(self, t: Array) -> Array:
        p = -cp.log(t) * self.dot[-1] / cp.sqrt(self.square[-1].astype(float) + self.v_square)
        place = cp.arange(SAMPLES)
        matrix = cp.asarray(self.taps)[abs(place[:, None] - place)]
        matrix[0] += cp.asarray(self.tail)
        matrix[-1] += cp.asarray(self.tail[::-1])
        return self.stored(self.stored(p) @ matrix)


def _smoothed(x: Array) -> Array:
    padded = cp.pad(x, 4, "symmetric")
    taps = list(enumerate(gaussian_taps().tolist()))
    rows: Array = sum(tap * padded[:, k : k + SAMPLES] for k, tap in taps)
    return sum(tap * rows[k : k + LINES] for k, tap in taps)


def _feedback(length: int) -> Array:
    distance = cp.arange(length)[:, None] - cp.arange(length)
    return cp.tril(FEEDBACK ** abs(distance))
