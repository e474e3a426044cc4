"""A pipeline that is built once, for streams of frames and for whole stacks."""

import atexit
import json
import logging
import math
import numbers
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tomoprep import _arrays, _native, _options
from tomoprep._arrays import Array
from tomoprep._errors import UsageError, tell
from tomoprep._options import Options, Path

Memory = Literal["host", "device"]
T = TypeVar("T")

# A submit with no time-out warns after this many seconds.
WARN_AFTER = 5.0
HOLDERS = "each result holds one until it has been waited for, and it and its arrays are gone"


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """A frame's result. It holds a slot in the queue until it and its arrays are gone, or until
    `release`. Leaving a `with` block drops only the result's own hold, so arrays stay valid."""

    outcome: Literal["done", "aborted", "failed"]
    id: int
    sweep: int
    view: int
    missed: int
    """How many views just before this one had not arrived."""
    late: bool
    """Whether an earlier result has counted this view as missed."""
    counts: dict[str, int]
    flags: tuple[str, ...]
    """The view's problems, as in a report, as far as the views before it tell."""
    mean: float
    """The frame's mean. In a frame of over a million pixels, that of some of its rows."""
    region_mean: float
    """The frame's mean in the pipeline's `region`, or 0."""
    thumbnail: NDArray[np.uint8] | None = field(repr=False)
    """With the pipeline's `thumbnails`, the frame's attenuation: air is 0, the densest part 255."""
    user: Any
    """What `submit` was given for the frame."""
    air_level: float | None
    """The level by which the first air search divided the view, or None."""
    is_volume: bool
    """Whether this is a sweep's volume, which follows its frames' results if slices are made."""
    _held: list[_native.Result] = field(repr=False)

    @property
    def array(self) -> Array:
        """The pixels, not copied: a NumPy array, or on the device an object for `from_dlpack`."""
        if not self._held:
            raise UsageError("this result has been released")
        return self._held[0].array()

    def release(self, stream: int = 0) -> None:
        """Frees the result's slot at once, so that a later frame may overwrite its arrays. On the
        device, the overwriting waits for the work so far in the CUDA stream with this handle."""
        while self._held:
            self._held.pop().release(stream)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.clear()


class Pipeline:
    """A pipeline for frames of one `shape`, (rows, columns), and `dtype`. The constructor does all
    allocation and graph capture. `queue` frames can be between submission and release.

    With the `dtype` "mono12p", frames are uint8 arrays with three bytes for every two pixels. Each
    result has its frame's mean in `region`, which is (x, y, width, height), and with `thumbnails`,
    a small picture.

    Any thread may call any method, and none holds the GIL while it works or waits.
    """

    _external_results = False
    _warns_of_fallback = True

    def __init__(
        self,
        shape: tuple[int, int],
        dtype: DTypeLike = "uint16",
        *,
        queue: int = 8,
        frame_memory: Memory = "host",
        result_memory: Memory = "host",
        region: Sequence[int] | None = None,
        thumbnails: bool = False,
        **options: Unpack[Options],
    ) -> None:
        if len(shape) != 2:
            raise UsageError(f"the shape is that of one frame, (rows, columns), not {shape}")
        if not {frame_memory, result_memory} <= {"host", "device"}:
            raise UsageError('frame_memory and result_memory must be "host" or "device"')
        self._shape = (int(shape[0]), int(shape[1]))
        if region is not None and len(region) != 4:
            raise UsageError(f"the region is (x, y, width, height), not {region}")
        is_packed = isinstance(dtype, str) and dtype.lower() == "mono12p"
        self._dtype = "uint8" if is_packed else _arrays.type_name(dtype)
        self._result_dtype = _options.result_type(options)
        self._result_memory = result_memory
        self._lock = threading.Lock()
        self._processing = threading.Lock()
        self._takers: list[str] = []  # The calls that are taking results.
        # Results held back because a warning was raised as an error.
        self._untold: deque[Result] = deque()
        self._sweep = 0
        # The frames whose results are yet to come, by sweep and id. Each has its GPU array, which
        # this keeps alive, and the caller's object.
        self._pending: dict[tuple[int, int], list[tuple[object, object]]] = {}
        self._native = _native.Pipeline(
            _options.to_native(options),
            _options.arrays_in(options),
            self._shape,
            "mono12p" if is_packed else _arrays.stored_type(dtype),
            queue,
            frame_memory == "device",
            result_memory == "device",
            self._external_results,
            (0, 0, 0, 0) if region is None else tuple(map(int, region)),
            thumbnails,
        )
        _OPEN.add(self)
        is_automatic = options.get("backend") in (None, "auto")
        if self._warns_of_fallback and is_automatic and self.backend == "cpu":
            logging.getLogger("tomoprep").warning("no GPU is used: %s", self._native.device())
        tell(self._native.messages())

    @property
    def backend(self) -> str:
        """Either "cuda" or "cpu"."""
        return self._native.backend()

    @property
    def result_shape(self) -> tuple[int, int]:
        return self._native.result_shape()

    @property
    def heights(self) -> list[float]:
        """The height of each slice in mm. Empty unless the pipeline makes slices."""
        return self._native.heights()

    def describe(self) -> dict[str, Any]:
        """What was built: the resolved stages, the passes, and the result's geometry in the latest
        sweep."""
        description: dict[str, Any] = json.loads(self._native.describe())
        return description

    def process(
        self,
        frames: Array,
        *,
        angles: ArrayLike | None = None,
        detector_angles: ArrayLike | None = None,
        mas: ArrayLike | None = None,
        poses: ArrayLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Processes a stack of (views, rows, columns), or one frame, as a sweep of its own. The
        result has as many dimensions, or is the volume, and is complete on return. No other frame
        may be in flight."""
        frames = _arrays.as_array(frames)
        stack = self._checked(_arrays.as_stack(frames, "the frames"))
        if self._pending or self._untold:
            raise UsageError("wait for the results of the submitted frames first")
        if len(stack) == 0:
            raise UsageError("there are no frames")
        leading = (len(self.heights),) if self.heights else frames.shape[:-2]
        shape = (*leading, *self.result_shape)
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
        with self._processing, self._taking("process"):
            self.begin_sweep(
                len(stack), angles=angles, detector_angles=detector_angles, mas=mas, poses=poses
            )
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
        """Replaces the maps that are given, and keeps the others. Allowed only between sweeps."""
        sources: dict[str, Any] = {}
        for name, given in {"dark": dark, "flat": flat, "bad_pixels": bad_pixels}.items():
            if isinstance(given, numbers.Real):
                if name == "bad_pixels" or not math.isfinite(given):
                    raise UsageError(f"{name} cannot be {given}")
                sources[name] = float(given)
            elif _options.is_array(given):
                sources[name] = _arrays.as_stack(_arrays.on_host(given), name)
            elif name == "flat" and given == "auto":
                raise UsageError('only a new pipeline can take flat="auto"')
            elif given is not None:
                sources[name] = _options.paths_in(given)
        self._telling(lambda: self._native.recalibrate(sources))

    def begin_sweep(
        self,
        views: int | None = None,
        *,
        angles: ArrayLike | None = None,
        detector_angles: ArrayLike | None = None,
        mas: ArrayLike | None = None,
        poses: ArrayLike | None = None,
        first_id: int | None = 0,
        carry_lag: bool = False,
        idle_frames: int = 0,
        lowest_id: int = 0,
        highest_id: int = 0,
    ) -> int:
        """Opens a sweep and returns its number. The planned lists default to the configuration's,
        and `views` to their length; without any, the sweep has no set end. `first_id` is the id of
        view 0. None takes the first frame to arrive, so that losing the true first shifts all
        angles. With `carry_lag`, lag carries over from the last sweep, after `idle_frames` frame
        periods. For a counter that wraps, the id after `highest_id` is `lowest_id`."""
        if (least := min(first_id or 0, lowest_id, highest_id)) < 0:
            raise UsageError(f"an id cannot be negative, as {least} is")
        given = {"angles": angles, "detector_angles": detector_angles, "mas": mas}
        lists = [_options.on_list(values, name) for name, values in given.items()]
        vectors = _options.pose_list(poses)
        count = max(*map(len, lists), len(vectors) // 12) if views is None else views
        idle = idle_frames if carry_lag else None
        self._sweep = self._native.begin(
            count, lists[0], lists[1], lists[2], vectors, first_id, idle, (lowest_id, highest_id)
        )
        return self._sweep

    def end_sweep(self) -> int:
        """Ends the open sweep, and returns how many views never arrived. It does not wait: the
        sweep's results keep coming."""
        return self._telling(self._native.end)

    def abort_sweep(self, sweep: int | None = None) -> None:
        """Aborts the open sweep, or the one with this number. Frames that have been launched come
        back as done, and the rest as aborted."""
        self._telling(lambda: self._native.abort(sweep))

    def submit(
        self,
        frame: Array,
        id: int,
        *,
        angle: float | None = None,
        mas: float | None = None,
        timeout: float | None = None,
        user: object = None,
    ) -> bool:
        """Queues a frame. Returns False if the queue stays full for `timeout` seconds. Ids rise by
        one from view to view; `angle` and `mas` are as measured. A frame on the host is copied. One
        on the device is not, and must stay unchanged until its result has come, which carries
        `user`."""
        frame = _arrays.as_array(frame)
        if frame.ndim != 2:
            raise UsageError(f"a frame must have 2 dimensions, not the shape {tuple(frame.shape)}")
        if id < 0:
            raise UsageError(f"an id cannot be negative, as {id} is")
        stack = self._checked(frame[None])
        # Warn first, so that a warning raised as an error leaves the frame unsubmitted.
        tell(self._native.messages())
        key = (self._sweep, id)
        with self._lock:
            kept = None if _arrays.gpu_of(stack) is None else stack
            self._pending.setdefault(key, []).append((kept, user))

        def attempt(seconds: float) -> bool:
            return self._native.submit(_arrays.exported(stack), *key, angle, mas, seconds)

        taken = False
        try:
            taken = attempt(WARN_AFTER if timeout is None else timeout)
            if not taken and timeout is None:
                tell([(True, f"frame {id} is still waiting for a place in the queue: {HOLDERS}")])
                taken = attempt(math.inf)
        finally:
            if not taken:
                self._forget(key, -1)
        return taken

    def enqueue(self, frames: Array, ids: Sequence[int], out: Array, *, stream: int = 0) -> None:
        """Processes frames of the open sweep into `out`, both on the GPU, in the CUDA stream with
        this handle, which may be capturing. It does not wait, and the frames give no Result. Keep
        both arrays until that stream has done the work."""
        stacks = (
            self._checked(_arrays.as_stack(frames, "the frames")),
            _arrays.as_stack(out, "out"),
        )
        given, target = (_arrays.exported(one, _arrays.DLPACK_NO_STREAM) for one in stacks)
        if any(one < 0 for one in ids):
            raise UsageError("an id cannot be negative")
        self._native.enqueue(given, target, [int(one) for one in ids], stream)

    def wait(self, timeout: float | None = None) -> Result | None:
        """The next result. None if none comes in `timeout` seconds, or if the pipeline is closed
        and none is left."""
        with self._lock:
            result = self._untold.popleft() if self._untold else None
        if result is None:
            with self._taking("wait"):
                held = self._native.wait(math.inf if timeout is None else timeout)
            if held is None:
                return None
            facts = held.facts()
            key = (facts["sweep"], facts["id"])
            user = None if facts["is_volume"] else self._forget(key, 0)
            result = Result(**facts, user=user, _held=[held])
        try:
            tell(self._native.messages())
        except BaseException:
            self._untold.appendleft(result)
            raise
        return result

    def close(self) -> None:
        """Aborts an open sweep, and waits for the work in flight. Results stay valid, and threads
        that wait in other calls return."""
        self._telling(self._native.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        # Close first, as the arrays in flight must outlive the work on them.
        if hasattr(self, "_native"):
            self._native.close()

    def _checked(self, stack: Array) -> Array:
        dtype = _arrays.type_name(stack.dtype)
        if dtype != self._dtype:
            raise UsageError(f"the pipeline is for frames of type {self._dtype}, not {dtype}")
        return _arrays.on_host(stack) if _arrays.gpu_of(stack) is None else stack

    @contextmanager
    def _taking(self, call: str) -> Iterator[None]:
        with self._lock:
            if any(other != call for other in self._takers):
                raise UsageError("process and wait cannot run at once, as both take results")
            self._takers.append(call)
        try:
            yield
        finally:
            with self._lock:
                self._takers.pop()

    def _forget(self, key: tuple[int, int], place: int) -> object:
        """Drops the first or the last frame with this key, and returns the caller's object."""
        with self._lock:
            kept = self._pending.get(key, [(None, None)])
            _, user = kept.pop(place)
            if not kept:
                self._pending.pop(key, None)
        return user

    def _telling(self, call: Callable[[], T]) -> T:
        result = call()
        tell(self._native.messages())
        return result


_OPEN: "weakref.WeakSet[Pipeline]" = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    """Ends the work that daemon threads have left, while their arrays and CUDA still exist."""
    _native.prepare_exit()
    for pipeline in list(_OPEN):
        pipeline._native.close()
