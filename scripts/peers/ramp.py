"""The ramp by FFT, in each layout that is worth trying."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import cupy as cp
import numpy as np

from peers.libraries import Elementwise, Library
from peers.sweep import LINES, SAMPLES, Array, Sweep


@dataclass(frozen=True)
class Layout:
    length: int
    batch: int  # Views at a time.
    pair: int  # 2 where two lines share a complex transform, else 1.
    strided: bool  # The transform runs down the columns of its buffer.
    by_buffer: bool  # Elementwise kernels go through the buffer in order, not through the frames.


def layouts(sweep: Sweep, batches: tuple[int, ...]) -> Iterator[Layout]:
    for length, batch in itertools.product((7168, 7200, 8192), batches):
        yield Layout(length, batch, 1, False, True)
        yield Layout(length, batch, 2, False, True)
        yield Layout(length, batch, 2, False, False)
        if sweep.transposed:
            yield Layout(length, batch, 2, True, False)


class Ramp:
    """The pointwise work goes straight into the padded buffer, and no pass is spent on scaling."""

    def __init__(self, library: Library, sweep: Sweep, layout: Layout) -> None:
        self.library, self.sweep, self.layout = library, sweep, layout
        length, pair = layout.length, layout.pair
        spectrum = sweep.spectrum(length)[: length if pair == 2 else length // 2 + 1] / length
        lines = (layout.batch, LINES // pair)
        padded = cp.zeros((length, *lines) if layout.strided else (*lines, length), "fF"[pair - 1])
        self.convolve = library.convolution(
            padded,
            cp.asarray(spectrum[:, None, None] if layout.strided else spectrum, cp.float32),
            0 if layout.strided else 2,
        )
        self.samples = self._samples(library.wrap(padded))
        self.ends = [
            self._samples(library.wrap(padded), np.s_[x : x + 1]) for x in (0, SAMPLES - 1)
        ]
        self.weights = [self.fixed(sweep.table(t[None])) for t in (sweep.tail, sweep.tail[::-1])]
        self.add_ends = library.elementwise("p a b of_a of_b", "p + a * of_a + b * of_b")

    def arranged(self, frames: Array) -> Array:
        """From the stored layout to the order that the kernels go in."""
        frames = frames.reshape((1,) * (3 - frames.ndim) + tuple(frames.shape))
        views, height, width = frames.shape
        pair = min(self.layout.pair, width if self.sweep.transposed else height)
        if self.sweep.transposed:
            split = frames.reshape(views, height, width // pair, pair)
            return split.swapaxes(1, 2) if self.layout.by_buffer else split
        split = frames.reshape(views, height // pair, pair, width)
        return split.swapaxes(2, 3) if self.layout.by_buffer else split

    def fixed(self, table: Array) -> Array:
        """A table that is the same for all sweeps, stored in that order."""
        return self.library.wrap(cp.ascontiguousarray(self.arranged(table)))

    def apply(self, kernel: Elementwise, inputs: list[Array], out: Array) -> Array:
        """Filters what `kernel` makes of the arranged inputs into `out`."""
        weighted = kernel(*inputs, out=self.samples)
        if weighted is not self.samples:
            self.samples[...] = weighted
        arranged = self.arranged(out)
        result = self.add_ends(
            self._samples(self.convolve()), *self.ends, *self.weights, out=arranged
        )
        if result is not arranged:
            if self.layout.by_buffer:
                result = result.swapaxes(1, 2) if self.sweep.transposed else result.swapaxes(2, 3)
            return result.reshape(out.shape)
        return out

    def _samples(self, buffer: Array, part: slice = np.s_[:SAMPLES]) -> Array:
        """An FFT buffer in the same order, without its padding."""
        floats = self.library.parts(buffer)
        if self.layout.strided:
            return floats[part].swapaxes(0, 1)
        floats = floats[:, :, part]
        if self.layout.by_buffer:
            return floats
        return floats.swapaxes(1, 2) if self.sweep.transposed else floats.swapaxes(2, 3)
