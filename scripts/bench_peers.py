#!/usr/bin/env python3
"""Times the cases of `tomoprep bench` in CuPy and in PyTorch, and prints JSON.

    scripts/bench_peers.py [CASE...]

Each library is used as an expert would, short of writing CUDA: pointwise work is fused into
elementwise kernels, and plans and tables are made beforehand. Of several FFT lengths, batch sizes
and layouts the fastest is reported, once its result has been checked against float64.
"""

import functools
import json
import statistics
import sys
import time
from collections.abc import Callable

import cupy as cp
import torch
from peers import cases
from peers.libraries import CuPy, Library, PyTorch
from peers.streaming import Streaming
from peers.sweep import VIEWS, Array, Sweep

STREAMED = ("host", "latency")
CASES = (*cases.PLAIN, *cases.FILTERED, *STREAMED)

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
def trials(case: str, library: Library) -> list[tuple[float, cases.Variant]]:
    found = []
    for variant in cases.variants(case, library, sweep_of(case == "fbp-y")):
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


def measure(case: str, library: Library) -> dict[str, object]:
    sweep = sweep_of(case == "fbp-y")
    if case in STREAMED:
        best = next(variant for _, variant in trials("full", library) if variant.batch == 1)
        ms, result = time_streamed(case, best.prepare(), sweep)
    else:
        best = trials(case, library)[0][1]
        job = functools.partial(whole_sweep, best.prepare(), best.batch)
        ms = statistics.median(timed_ms(job) for _ in range(11))
        sweep.out.fill(cp.nan)
        result = job()
    expected = sweep.expected(case)
    error = float(cp.linalg.norm(cp.asarray(result) - expected) / cp.linalg.norm(expected))
    # A median that falls on the threshold may go either way.
    if not error < (1e-3 if case == "despeckle" else 1e-4):
        sys.exit(f"{library.name}'s result for {case} is off by {error}")
    print(f"{case:14}{library.name:9}{ms:8.2f} ms  {best.label}", file=sys.stderr)
    return {"case": case, "peer": library.name, "ms": ms, "variant": best.label}


def main() -> None:
    wanted = sys.argv[1:] or CASES
    if unknown := set(wanted) - set(CASES):
        sys.exit(f"unknown case {unknown.pop()}; the cases are {', '.join(CASES)}")
    libraries: list[Library] = [CuPy(), PyTorch()]
    print(json.dumps([measure(case, of) for case in wanted for of in libraries], indent=2))


if __name__ == "__main__":
    main()
