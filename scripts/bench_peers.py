#!/usr/bin/env python3
"""Times the cases of `tomoprep bench` in CuPy, PyTorch, torch.compile and nabu, and prints JSON.

torch.compile and nabu take only `fbp-x` and `fbp-y`.

Each library is used as an expert would, short of writing CUDA: pointwise work is fused into
elementwise kernels, and plans and tables are made beforehand. Of several FFT lengths, batch sizes
and layouts the fastest is reported, once its result has been checked against float64.
"""

import argparse
import functools
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterable

import cupy as cp
import torch
from peers import cases, compiled, with_nabu
from peers.libraries import CuPy, Library, PyTorch
from peers.streaming import Streaming
from peers.sweep import VIEWS, Array, Sweep

STREAMED = ("host", "latency")
CASES = (*cases.PLAIN, *cases.FILTERED, *STREAMED)

SPECIALISTS = {peer.NAME: peer for peer in (compiled, with_nabu)}
PEERS = (CuPy.name, PyTorch.name, *SPECIALISTS)

sweep_of = functools.cache(Sweep)
streaming_of = functools.cache(Streaming)


def timed_ms(job: Callable[[], object]) -> float:
    cp.cuda.Device().synchronize()
    start = time.perf_counter()
    job()
    cp.cuda.Device().synchronize()
    return 1e3 * (time.perf_counter() - start)


def whole_sweep(work: cases.Work, batch: int) -> Array:
    """Returns the last view's result."""
    for first in range(0, VIEWS, batch):
        results = work(slice(first, first + batch))
    return results[-1]


@functools.cache
def library_of(peer: str) -> Library:
    return CuPy() if peer == CuPy.name else PyTorch()


def variants_of(case: str, peer: str) -> Iterable[cases.Variant]:
    sweep = sweep_of(case == "fbp-y")
    if peer in SPECIALISTS:
        return list(SPECIALISTS[peer].variants(sweep))
    return cases.variants(case, library_of(peer), sweep)


@functools.cache
def trials(case: str, peer: str) -> list[tuple[float, cases.Variant]]:
    found = []
    for variant in variants_of(case, peer):
        job = functools.partial(whole_sweep, variant.prepare(), variant.batch)
        found.append((min(timed_ms(job) for _ in range(3)), variant))
        del job
        cp.get_default_memory_pool().free_all_blocks()
        torch.cuda.empty_cache()
    return sorted(found, key=lambda trial: trial[0])


def time_streamed(case: str, work: cases.Work, sweep: Sweep) -> tuple[float, Array]:
    streaming = streaming_of(sweep)
    streaming.out[-1] = cp.nan

    def send(*views: int) -> None:
        for view in views:
            streaming.start(work, view)
        streaming.finish()

    whole = functools.partial(send, *range(VIEWS))
    whole()
    if case == "host":
        return statistics.median(timed_ms(whole) for _ in range(9)), streaming.out[-1]
    times = [timed_ms(functools.partial(send, n % VIEWS)) for n in range(8 * VIEWS)]
    return statistics.quantiles(times, n=100)[-1], streaming.out[-1]


def measure(case: str, peer: str) -> dict[str, object]:
    sweep = sweep_of(case == "fbp-y")
    if case in STREAMED:
        best = next(variant for _, variant in trials("full", peer) if variant.batch == 1)
        ms, result = time_streamed(case, best.prepare(), sweep)
    else:
        best = trials(case, peer)[0][1]
        job = functools.partial(whole_sweep, best.prepare(), best.batch)
        ms = statistics.median(timed_ms(job) for _ in range(11))
        sweep.out.fill(cp.nan)
        result = job()
    expected = sweep.expected(case)
    error = float(cp.linalg.norm(cp.asarray(result) - expected) / cp.linalg.norm(expected))
    # A median that falls on the threshold may go either way. nabu continues a line's end values
    # only to the length of its transform.
    if not error < (1e-3 if case == "despeckle" or peer == with_nabu.NAME else 1e-4):
        sys.exit(f"{peer}'s result for {case} is off by {error}")
    print(f"{case:14}{peer:14}{ms:8.2f} ms  {best.label}", file=sys.stderr)
    return {"case": case, "peer": peer, "ms": ms, "variant": best.label}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    parser.add_argument("--peer", action="append", choices=PEERS, help="default: all")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"unknown case {unknown.pop()}")
    figures = [
        measure(case, peer)
        for case in options.cases
        for peer in options.peer or PEERS
        if peer not in SPECIALISTS or case in SPECIALISTS[peer].CASES
    ]
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
