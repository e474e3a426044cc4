"""A pipeline that is built once, for streams of frames and for whole stacks."""

import math
import numbers
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from tomoprep import _arrays, _native, _options
from tomoprep._arrays import Array
from tomoprep._errors import UsageError, tell
from tomoprep._options import Options, Path

Memory = Literal["host", "device"]
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """A frame's result. It holds a place in the queue until it is released: by `release`, at the
    end of a `with` block, or when it and its arrays are gone."""

    outcome: Literal["done", "aborted", "failed"]
    id: int
    sweep: int
    view: int
    missed: int
    """How many views just before it had not come."""
    late: bool
    """Whether an earlier result has counted it as missed."""
    counts: dict[str, int]
    _held: _native.Result = field(repr=False)

    @property
    def array(self) -> Array:
        """The pixels, without a copy: a NumPy array, or on the device an object for `from_dlpack`.
        A later frame overwrites them once the result is released."""
        return self._held.array()

    def release(self, stream: int = 0) -> None:
        """On the device, it is kept for the work so far in the CUDA stream with this handle."""
        self._held.release(stream)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class Pipeline:
    """For frames of one `shape`, (rows, columns), and `dtype`. All allocation and capture happen
    here. `queue` frames can be between their submission and their result's release.

    Any thread may call any method, and none holds the GIL while it works or waits.
    """

    _external_results = False

    def __init__(
        self,
        shape: tuple[int, int],
        dtype: DTypeLike = "uint16",
        *,
        queue: int = 8,
        frame_memory: Memory = "host",
        result_memory: Memory = "host",
        **options: Unpack[Options],
    ) -> None:
        if len(shape) != 2:
            raise UsageError(f"the shape is that of one frame, (rows, columns), not {shape}")
        if not {frame_memory, result_memory} <= {"host", "device"}:
            raise UsageError('frame_memory and result_memory must be "host" or "device"')
        self._shape = (int(shape[0]), int(shape[1]))
        self._dtype = _arrays.type_name(dtype)
        self._result_dtype = _options.result_type(options)
        self._result_memory = result_memory
        self._lock = threading.Lock()
        self._processing = threading.Lock()
        self._sweep = 0
        # By sweep and id, for each frame whose result is yet to come: what the GPU will read.
        self._pending: dict[tuple[int, int], list[object]] = {}
        self._native = _native.Pipeline(
            _options.to_native(options),
            _options.arrays_in(options),
            self._shape,
            _arrays.working_type(dtype),
            queue,
            frame_memory == "device",
            result_memory == "device",
            self._external_results,
        )
        tell(self._native.messages())

    @property
    def backend(self) -> str:
        """Either "cuda" or "cpu"."""
        return self._native.backend()

    @property
    def result_shape(self) -> tuple[int, int]:
        return self._native.result_shape()

    def process(
        self,
        frames: Array,
        *,
        angles: ArrayLike | None = None,
        detector_angles: ArrayLike | None = None,
        mas: ArrayLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Takes (views, rows, columns), or one frame, through a sweep of its own. The result has as
        many dimensions, and is complete on return. No other frame may be in flight."""
        frames = _arrays.as_array(frames)
        stack = self._checked(_arrays.as_stack(frames, "the frames"))
        if self._pending:
            raise UsageError("wait for the results of the submitted frames first")
        if len(stack) == 0:
            raise UsageError("there are no frames")
        shape = (*frames.shape[:-2], *self.result_shape)
        if out is None and self._result_memory == "host":
            out = np.empty(shape, self._result_dtype)
        elif out is None:
            out = _arrays.empty_beside(frames, shape, self._result_dtype)
        target = _arrays.as_stack(_arrays.as_array(out), "out")
        if isinstance(target, np.ndarray):
            if not target.flags.writeable or isinstance(out, list | tuple):
                raise UsageError("out must be an array that can be written")
            if isinstance(stack, np.ndarray) and np.may_share_memory(stack, target):
                raise UsageError("out must not overlap the frames")
        with self._processing:
            self.begin_sweep(len(stack), angles=angles, detector_angles=detector_angles, mas=mas)
            try:
                self._native.process(_arrays.exported(stack), _arrays.exported(target))
            finally:
                self.abort_sweep()
        return out

    def set_calibration(
        self,
        *,
        dark: Array | Path | float | None = None,
        flat: Array | Path | float | None = None,
        bad_pixels: Array | Path | None = None,
    ) -> None:
        """Between sweeps: replaces those that are given."""
        sources: dict[str, Any] = {}
        for name, given in {"dark": dark, "flat": flat, "bad_pixels": bad_pixels}.items():
            if isinstance(given, numbers.Real):
                if name == "bad_pixels" or not math.isfinite(given):
                    raise UsageError(f"{name} cannot be {given}")
                sources[name] = float(given)
            elif _options.is_array(given):
                sources[name] = _arrays.as_stack(_arrays.on_host(given), name)
            elif given is not None:
                sources[name] = given
        self._telling(lambda: self._native.recalibrate(sources))

    def begin_sweep(
        self,
        views: int | None = None,
        *,
        angles: ArrayLike | None = None,
        detector_angles: ArrayLike | None = None,
        mas: ArrayLike | None = None,
        first_id: int | None = None,
        carry_lag: bool = False,
        idle_frames: int = 0,
    ) -> int:
        """Gives the sweep's number. The planned values default to the configuration's, and `views`
        to their number; without any, the sweep has no set end. `first_id` is that of view 0. With
        `carry_lag`, lag goes on from the last sweep, after `idle_frames` frame periods."""
        given = {"angles": angles, "detector_angles": detector_angles, "mas": mas}
        lists = [_options.on_list(values, name) for name, values in given.items()]
        count = max(map(len, lists)) if views is None else views
        idle = idle_frames if carry_lag else None
        self._sweep = self._native.begin(count, lists[0], lists[1], lists[2], first_id, idle)
        return self._sweep

    def end_sweep(self) -> int:
        """Says how many views never came. It does not wait: the sweep's results keep coming."""
        return self._telling(self._native.end)

    def abort_sweep(self) -> None:
        """Frames that have been launched come back as done, and the rest as aborted."""
        self._telling(self._native.abort)

    def submit(
        self,
        frame: Array,
        id: int,
        *,
        angle: float | None = None,
        mas: float | None = None,
        timeout: float | None = None,
    ) -> bool:
        """False if the queue stays full for `timeout` seconds. Ids rise by one from view to view;
        `angle` and `mas` are as measured. A frame on the host is copied. One on the device is not,
        and must stay as it is until its result has come."""
        frame = _arrays.as_array(frame)
        if frame.ndim != 2:
            raise UsageError(f"a frame must have 2 dimensions, not the shape {tuple(frame.shape)}")
        if id < 0:
            raise UsageError(f"an id cannot be negative, as {id} is")
        stack = self._checked(frame[None])
        key = (self._sweep, id)
        with self._lock:
            self._pending.setdefault(key, []).append(
                None if _arrays.gpu_of(stack) is None else stack
            )
        taken = False
        try:
            taken = self._native.submit(_arrays.exported(stack), id, angle, mas, _seconds(timeout))
        finally:
            if not taken:
                self._forget(key)
        tell(self._native.messages())
        return taken

    def wait(self, timeout: float | None = None) -> Result | None:
        """The next result, or None if none comes in `timeout` seconds."""
        # Before, so that a warning which is made an error loses no result.
        tell(self._native.messages())
        held = self._native.wait(_seconds(timeout))
        if held is None:
            return None
        result = Result(**held.facts(), _held=held)
        self._forget((result.sweep, result.id))
        return result

    def close(self) -> None:
        """Aborts an open sweep, and waits for the work in flight. Results stay valid."""
        self._native.close()
        tell(self._native.messages())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        # The frames in flight must outlast the work on them.
        if hasattr(self, "_native"):
            self._native.close()

    def _checked(self, stack: Array) -> Array:
        dtype = _arrays.type_name(stack.dtype)
        if dtype != self._dtype:
            raise UsageError(f"the pipeline is for frames of type {self._dtype}, not {dtype}")
        return _arrays.on_host(stack) if _arrays.gpu_of(stack) is None else stack

    def _forget(self, key: tuple[int, int]) -> None:
        with self._lock:
            kept = self._pending.pop(key, [])
            if len(kept) > 1:
                self._pending[key] = kept[:-1]

    def _telling(self, call: Callable[[], T]) -> T:
        result = call()
        tell(self._native.messages())
        return result


def _seconds(timeout: float | None) -> float:
    return -1 if timeout is None else max(timeout, 0)
