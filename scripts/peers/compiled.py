"""The filtered cases as plain PyTorch functions, which torch.compile fuses around its FFTs."""

import itertools
from collections.abc import Iterator
from functools import partial

import cupy as cp
import torch

from peers.cases import Variant, Work
from peers.sweep import SAMPLES, VIEWS, Array, Sweep

NAME = "torch.compile"
CASES = ("fbp-x", "fbp-y")
LENGTH = 7168


def variants(sweep: Sweep) -> Iterator[Variant]:
    for pair, batch in itertools.product((1, 2), (1, VIEWS)):
        yield Variant(f"pair={pair}, batch={batch}", batch, partial(fbp, sweep, pair))


def fbp(sweep: Sweep, pair: int) -> Work:
    """With a `pair` of 2, two lines share a complex transform."""

    def along_rows(array: Array) -> Array:
        tensor = torch.from_dlpack(array)
        return tensor.mT if sweep.transposed else tensor

    # PyTorch computes little in uint16, and the counts are under 2^15.
    counts = along_rows(sweep.counts.view(cp.int16))
    dark, gain, dot, square, v_square = map(
        along_rows, (sweep.dark, sweep.gain, sweep.dot, sweep.square, sweep.v_square)
    )
    spectrum = sweep.spectrum(LENGTH)[: LENGTH if pair == 2 else LENGTH // 2 + 1] / LENGTH
    gains = torch.tensor(spectrum[:, None], dtype=torch.float32, device="cuda")
    of_first = torch.tensor(sweep.tail, dtype=torch.float32, device="cuda")
    of_last = of_first.flip(0)

    def weigh(bins: Array) -> Array:
        return torch.view_as_complex(torch.view_as_real(bins) * gains)

    def filtered(counts: Array, dot: Array, square: Array) -> Array:
        t = torch.where(gain == 0, 1.0, (counts - dark) * gain)
        p = -torch.log(t.clamp(min=1e-5)) * dot * torch.rsqrt(square + v_square)
        padded = torch.nn.functional.pad(p, (0, LENGTH - SAMPLES))
        if pair == 2:
            lines = torch.view_as_complex(padded.unflatten(1, (-1, 2)).mT.contiguous())
            both = torch.fft.ifft(weigh(torch.fft.fft(lines)), norm="forward")
            q = torch.view_as_real(both).mT.flatten(1, 2)
        else:
            q = torch.fft.irfft(weigh(torch.fft.rfft(padded.contiguous())), LENGTH, norm="forward")
        q = q[..., :SAMPLES] + padded[..., :1] * of_first + padded[..., SAMPLES - 1, None] * of_last
        return (q.mT if sweep.transposed else q).contiguous()

    # Each variant must be compiled afresh, or PyTorch gives up after a few and runs it unfused.
    torch.compiler.reset()
    compiled = torch.compile(filtered, dynamic=False)
    return lambda views: compiled(counts[views], dot[views], square[views])
