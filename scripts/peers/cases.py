"""Each case's variants, from library calls and elementwise kernels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import cupy as cp

from peers.libraries import Library
from peers.ramp import Layout, Ramp, layouts
from peers.sweep import FEEDBACK, ROI, VIEWS, Array, Sweep

# Processes these views, and returns their results.
Work = Callable[[slice], Array]

BATCHES = (1, 5, VIEWS)
TRANSMISSION = "(gain == 0 ? 1.0f : (counts - dark) * gain)"
COSINE = "dot * rsqrtf(square + v_square)"


@dataclass(frozen=True)
class Variant:
    label: str
    batch: int
    prepare: Callable[[], Work]


def variants(case: str, library: Library, sweep: Sweep) -> Iterator[Variant]:
    if case in FILTERED:
        for layout in layouts(sweep, BATCHES):
            prepare = partial(FILTERED[case], library, sweep, layout)
            yield Variant(str(layout), layout.batch, prepare)
    else:
        for batch in BATCHES:
            yield Variant(f"batch={batch}", batch, partial(PLAIN[case], library, sweep))


def correct(library: Library, sweep: Sweep) -> Work:
    kernel = library.elementwise("counts dark gain", f"-logf(fmaxf({TRANSMISSION}, 1e-5f))")
    counts, dark, gain, out = map(library.wrap, (sweep.counts, sweep.dark, sweep.gain, sweep.out))
    return lambda views: kernel(counts[views], dark, gain, out=out[views])


def gaussian(library: Library, sweep: Sweep) -> Work:
    frames = library.wrap(sweep.floats)
    return lambda views: library.gaussian(frames[views])


def recurrence(axis: int, library: Library, sweep: Sweep) -> Work:
    """Each step adds four shifted copies, so four steps reach 256 pixels, where 0.9^n is 1e-12."""
    frames = library.wrap(sweep.floats)
    steps = []
    for shift in (1, 4, 16, 64):
        terms = (f"{FEEDBACK ** (k * shift):e}f * {name}" for k, name in enumerate("abcd"))
        steps.append((shift, library.elementwise("a b c d", " + ".join(terms))))
    margin = sum(3 * shift for shift, _ in steps)
    shape = list(sweep.floats.shape)
    shape[axis] += margin
    padded = library.wrap(cp.zeros(shape, cp.float32))

    def part(array: Array, start: int, end: int) -> Array:
        return array[(slice(None),) * axis + (slice(start, array.shape[axis] - end),)]

    def work(views: slice) -> Array:
        y = padded[views]
        part(y, margin, 0)[...] = frames[views]
        for shift, kernel in steps:
            y = kernel(*(part(y, (3 - k) * shift, k * shift) for k in range(4)))
        return y

    return work


def normalize(library: Library, sweep: Sweep) -> Work:
    kernel = library.elementwise("x mean deviation", "(x - mean) / deviation")
    frames, out = library.wrap(sweep.floats), library.wrap(sweep.out)

    def work(views: slice) -> Array:
        for frame, into in zip(frames[views], out[views], strict=True):
            result = kernel(frame, *library.moments(frame), out=into)
        return result[None]

    return work


def despeckle(library: Library, sweep: Sweep) -> Work:
    kernel = library.elementwise("x m", "x - m > 0.1f * fabsf(m) ? m : x")
    frames, out = library.wrap(sweep.floats), library.wrap(sweep.out)
    return lambda views: kernel(frames[views], library.median(frames[views]), out=out[views])


def fbp(library: Library, sweep: Sweep, layout: Layout) -> Work:
    ramp = Ramp(library, sweep, layout)
    kernel = library.elementwise(
        "counts dark gain dot square v_square", f"-logf(fmaxf({TRANSMISSION}, 1e-5f)) * {COSINE}"
    )
    counts, out = ramp.arranged(library.wrap(sweep.counts)), library.wrap(sweep.out)
    dark, gain, dot, square, v_square = map(
        ramp.fixed, (sweep.dark, sweep.gain, sweep.dot, sweep.square, sweep.v_square)
    )
    return lambda views: ramp.apply(
        kernel, [counts[views], dark, gain, dot[views], square[views], v_square], out[views]
    )


def full(library: Library, sweep: Sweep, layout: Layout) -> Work:
    ramp = Ramp(library, sweep, layout)
    divide = library.elementwise("counts dark gain", TRANSMISSION)
    kernel = library.elementwise(
        "t mean dot square v_square", f"-logf(fmaxf(t / mean, 1e-5f)) * {COSINE}"
    )
    counts, dark, gain, out = map(library.wrap, (sweep.counts, sweep.dark, sweep.gain, sweep.out))
    targets, sources, penalty, middle = map(
        library.wrap, (sweep.targets, sweep.sources, sweep.penalty, sweep.middle)
    )
    dot, square, v_square = map(ramp.fixed, (sweep.dot, sweep.square, sweep.v_square))
    sums = [library.wrap(cp.empty_like(sweep.dark)) for _ in range(2)]

    def work(views: slice) -> Array:
        t = divide(counts[views], dark, gain)
        pixels = t.reshape(len(t), -1)
        pixels[:, targets] = library.median_of_listed(pixels[:, sources] + penalty, middle)
        if views.start == 0:
            sums[0][...] = sums[1][...] = 0
        for frame in t:
            library.lag(frame, sums)
        # The Gaussian is linear, so the division can wait for the next kernel.
        mean = t[ROI].mean((1, 2)).reshape(-1, 1, 1, 1)
        smooth = ramp.arranged(library.gaussian(t))
        return ramp.apply(kernel, [smooth, mean, dot[views], square[views], v_square], out[views])

    return work


PLAIN: dict[str, Callable[[Library, Sweep], Work]] = {
    "correct": correct,
    "gaussian": gaussian,
    "recurrence-x": partial(recurrence, 2),
    "recurrence-y": partial(recurrence, 1),
    "normalize": normalize,
    "despeckle": despeckle,
}
FILTERED = {"fbp-x": fbp, "fbp-y": fbp, "full": full}
