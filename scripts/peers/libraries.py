"""What differs between the two libraries. Both work on the same arrays, and on one stream."""

import functools
from collections.abc import Callable, Hashable
from typing import Protocol

import cupy as cp
import cupyx.scipy.ndimage
import torch
from cupy.cuda import cufft

from peers.sweep import LAG_KEEP, LAG_WEIGHT, Array, gaussian_taps

# Takes the inputs, and as `out` an array that it may use for its result.
Elementwise = Callable[..., Array]

(KEEP_0, KEEP_1), (WEIGHT_0, WEIGHT_1) = ([f"{v}f" for v in of] for of in (LAG_KEEP, LAG_WEIGHT))
DEGHOSTED = (
    f"(y - {WEIGHT_0} * {KEEP_0} * s0 - {WEIGHT_1} * {KEEP_1} * s1) * {1 / (1 + sum(LAG_WEIGHT))}f"
)


class Library(Hashable, Protocol):
    name: str

    def wrap(self, array: Array) -> Array:
        """A CuPy array as the library's own, with no copy."""

    def parts(self, array: Array) -> Array:
        """Floats, with one more axis: for the real and the imaginary part, or of length 1."""

    def elementwise(self, names: str, formula: str) -> Elementwise: ...

    def convolution(self, padded: Array, spectrum: Array, axis: int) -> Callable[[], Array]:
        """The circular convolution of a CuPy array, real or complex, along an axis."""

    def gaussian(self, frames: Array) -> Array: ...

    def median(self, frames: Array) -> Array: ...

    def moments(self, frame: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation."""

    def median_of_listed(self, values: Array, middle: Array) -> Array:
        """Along the last axis, the mean of the two values whose ranks are `middle`."""

    def lag(self, frame: Array, sums: list[Array]) -> None:
        """In place."""


class CuPy:
    name = "CuPy"

    def __init__(self) -> None:
        self._lag = cp.ElementwiseKernel(
            "",
            "float32 y, float32 s0, float32 s1",
            f"float x = {DEGHOSTED}; s0 = x + {KEEP_0} * s0; s1 = x + {KEEP_1} * s1;"
            "y = fmaxf(x, 0)",
        )
        self._median = cp.ElementwiseKernel(
            "raw float32 values, int64 low, int64 high",
            "float32 median",
            """median = 0;
            for (int a = 0; a < 8; ++a) {
              int rank = 0;
              float own = values[8 * i + a];
              for (int b = 0; b < 8; ++b) {
                float other = values[8 * i + b];
                rank += other < own || (other == own && b < a);
              }
              if (rank == low) median += own / 2;
              if (rank == high) median += own / 2;
            }""",
        )

    def wrap(self, array: Array) -> Array:
        return array

    def parts(self, array: Array) -> Array:
        return array.view(cp.float32).reshape(*array.shape, -1)

    def elementwise(self, names: str, formula: str) -> Elementwise:
        inputs = [f"{'uint16' if n == 'counts' else 'float32'} {n}" for n in names.split()]
        kernel = cp.ElementwiseKernel(", ".join(inputs), "float32 result", f"result = {formula}")
        return lambda *arrays, out=None: kernel(*arrays) if out is None else kernel(*arrays, out)

    def convolution(self, padded: Array, spectrum: Array, axis: int) -> Callable[[], Array]:
        length = padded.shape[axis]
        lines = padded.size // length
        shape = list(padded.shape)
        shape[axis] = spectrum.size
        bins, result = cp.empty(shape, cp.complex64), cp.empty_like(padded)
        if axis == 0:
            layout = ((length,), lines, 1)
            kind = cufft.CUFFT_C2C
            forward = inverse = cufft.PlanNd((length,), *layout, *layout, kind, lines, "C", 0, None)
        elif padded.dtype == cp.complex64:
            forward = inverse = cufft.Plan1d(length, cufft.CUFFT_C2C, lines)
        else:
            forward = cufft.Plan1d(length, cufft.CUFFT_R2C, lines)
            inverse = cufft.Plan1d(length, cufft.CUFFT_C2R, lines)

        def convolve() -> Array:
            forward.fft(padded, bins, cufft.CUFFT_FORWARD)
            cp.multiply(bins, spectrum, out=bins)
            inverse.fft(bins, result, cufft.CUFFT_INVERSE)
            return result

        return convolve

    def gaussian(self, frames: Array) -> Array:
        taps = self._taps()
        if len(frames) == 1:  # Two dimensions are quicker to index than three.
            rows = cupyx.scipy.ndimage.correlate1d(frames[0], taps, -1)
            return cupyx.scipy.ndimage.correlate1d(rows, taps, -2)[None]
        rows = cupyx.scipy.ndimage.correlate1d(frames, taps, -1)
        return cupyx.scipy.ndimage.correlate1d(rows, taps, -2)

    @staticmethod
    @functools.cache
    def _taps() -> Array:
        return cp.asarray(gaussian_taps(), cp.float32)

    def median(self, frames: Array) -> Array:
        return cupyx.scipy.ndimage.median_filter(frames, (1, 3, 3), mode="nearest")

    def moments(self, frame: Array) -> tuple[Array, Array]:
        mean = frame.mean()
        centred = (frame - mean).ravel()
        return mean, cp.sqrt(cp.square(centred, out=centred).mean())

    def median_of_listed(self, values: Array, middle: Array) -> Array:
        return self._median(values, middle[:, 0], middle[:, 1], cp.empty(values.shape[:-1], "f"))

    def lag(self, frame: Array, sums: list[Array]) -> None:
        self._lag(frame, *sums)


class PyTorch:
    name = "PyTorch"

    def __init__(self) -> None:
        torch.backends.cudnn.allow_tf32 = False  # It has three digits.
        self._taps = torch.tensor(gaussian_taps(), dtype=torch.float32, device="cuda")
        self._deghost = self.elementwise("y s0 s1", DEGHOSTED)

    def wrap(self, array: Array) -> Array:
        # PyTorch computes little in uint16, and the counts are under 2^15.
        return torch.from_dlpack(array.view(cp.int16) if array.dtype == cp.uint16 else array)

    def parts(self, array: Array) -> Array:
        return torch.view_as_real(array) if array.is_complex() else array[..., None]

    @functools.cache  # noqa: B019
    def elementwise(self, names: str, formula: str) -> Elementwise:
        inputs = ", ".join(f"T {name}" for name in names.split())
        kernel = torch.cuda.jiterator._create_jit_fn(
            f"template <typename T> T f{abs(hash(formula))}({inputs}) {{ return {formula}; }}"
        )
        return lambda *arrays, out=None: kernel(*arrays)

    def convolution(self, padded: Array, spectrum: Array, axis: int) -> Callable[[], Array]:
        line, gains, length = self.wrap(padded), self.wrap(spectrum), padded.shape[axis]
        fft = torch.fft
        forward, inverse = (fft.fft, fft.ifft) if line.is_complex() else (fft.rfft, fft.irfft)
        return lambda: inverse(forward(line, dim=axis).mul_(gains), length, axis, "forward")

    def gaussian(self, frames: Array) -> Array:
        # Its own "reflect" leaves out the edge pixel.
        for axis, shape in ((-1, (1, 1, 1, 9)), (-2, (1, 1, 9, 1))):
            ends = frames.narrow(axis, 0, 4).flip(axis), frames.narrow(axis, -4, 4).flip(axis)
            padded = torch.cat([ends[0], frames, ends[1]], axis)[None]
            taps = self._taps.view(shape).expand(len(frames), -1, -1, -1)
            frames = torch.nn.functional.conv2d(padded, taps, groups=len(frames))[0]
        return frames

    def median(self, frames: Array) -> Array:
        """From sorted columns, as it has no median filter."""
        least = self.elementwise("a b c", "fminf(fminf(a, b), c)")
        most = self.elementwise("a b c", "fmaxf(fmaxf(a, b), c)")
        middle = self.elementwise("a b c", "fmaxf(fminf(a, b), fminf(fmaxf(a, b), c))")
        padded = torch.nn.functional.pad(frames, (1, 1, 1, 1), "replicate")
        rows = padded[:, :-2], padded[:, 1:-1], padded[:, 2:]
        ranked = [(most, least(*rows)), (middle, middle(*rows)), (least, most(*rows))]
        return middle(*(pick(of[..., :-2], of[..., 1:-1], of[..., 2:]) for pick, of in ranked))

    def moments(self, frame: Array) -> tuple[Array, Array]:
        deviation, mean = torch.std_mean(frame, correction=0)
        return mean, deviation

    def median_of_listed(self, values: Array, middle: Array) -> Array:
        return values.sort().values.gather(-1, middle.expand(len(values), -1, -1)).mean(-1)

    def lag(self, frame: Array, sums: list[Array]) -> None:
        x = self._deghost(frame, *sums)
        for own, keep in zip(sums, LAG_KEEP, strict=True):
            torch.add(x, own, alpha=keep, out=own)
        torch.clamp(x, min=0, out=frame)
