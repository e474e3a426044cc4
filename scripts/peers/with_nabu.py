"""The filtered cases through nabu's CUDA classes. It has no cosine weight, so CuPy adds that."""

from collections.abc import Iterator
from functools import partial

import cupy as cp
import numpy as np

from peers.cases import COSINE, Variant, Work
from peers.sweep import LINES, SAMPLES, VIEWS, Array, Sweep

NAME = "nabu"
CASES = ("fbp-x", "fbp-y")


def variants(sweep: Sweep) -> Iterator[Variant]:
    for batch in (1, VIEWS):
        yield Variant(f"batch={batch}", batch, partial(fbp, sweep, batch))


def fbp(sweep: Sweep, batch: int) -> Work:
    from nabu.preproc.ccd_cuda import CudaLog
    from nabu.preproc.flatfield_cuda import CudaFlatFieldArrays
    from nabu.reconstruction.filtering_cuda import CudaSinoFilter

    frames = cp.empty((batch, *sweep.dark.shape), cp.float32)
    flat = sweep.dark + 1 / sweep.gain
    flat_field = CudaFlatFieldArrays(frames.shape, {0: flat.get()}, {0: sweep.dark.get()})
    log = CudaLog(frames.shape, clip_min=1e-5)
    weigh = cp.ElementwiseKernel(
        "float32 dot, float32 square, float32 v_square", "float32 p", f"p *= {COSINE}"
    )
    ramp = CudaSinoFilter(
        (LINES, SAMPLES), padding_mode="edge", extra_options={"fft_backend": "cupy"}
    )
    spectrum = sweep.spectrum(ramp.dwidth_padded, with_tail=True)
    ramp.set_filter(spectrum[: len(spectrum) // 2 + 1].astype(np.complex64), normalize=False)

    def work(views: slice) -> Array:
        frames[...] = sweep.counts[views]
        flat_field.normalize_radios(frames)
        log.take_logarithm(frames)
        weigh(sweep.dot[views], sweep.square[views], sweep.v_square, frames)
        for frame, out in zip(frames, sweep.out[views], strict=True):
            ramp.filter_sino(*((frame.T, out.T) if sweep.transposed else (frame, out)))
        return sweep.out[views]

    return work
