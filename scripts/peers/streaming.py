"""A variant's work on frames that come from pinned host memory and go back there."""

from collections.abc import Callable

import cupy as cp
import cupyx

from peers.sweep import VIEWS, Array, Sweep


class Streaming:
    """Upload, work and download each have a stream. `work` takes one view at a time."""

    def __init__(self, sweep: Sweep) -> None:
        self.sweep = sweep
        self.counts = sweep.counts.get(out=cupyx.empty_like_pinned(sweep.counts))
        self.out = cupyx.empty_like_pinned(sweep.out)
        self.up, self.down = (cp.cuda.Stream(non_blocking=True) for _ in range(2))
        self.in_flight: list[Array] = []

    def start(self, work: Callable[[slice], Array], view: int) -> None:
        self.sweep.counts[view].set(self.counts[view], self.up)
        cp.cuda.Stream.null.wait_event(self.up.record())
        result = cp.asarray(work(slice(view, view + 1))[0])
        self.down.wait_event(cp.cuda.Stream.null.record())
        result.get(self.down, out=self.out[view], blocking=False)
        self.in_flight.append(result)

    def finish(self) -> Array:
        self.down.synchronize()
        self.in_flight.clear()
        return self.out[VIEWS - 1]
