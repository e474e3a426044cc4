"""A stage that is a Python function."""

import importlib
import math
import traceback
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from tomoprep._arrays import Array, gpu_of
from tomoprep._errors import UsageError


@dataclass(frozen=True)
class View:
    """What a stage's function can be told of its frame."""

    index: int
    """The view's number in its sweep."""
    angle: float | None
    """In degrees, as measured or else as planned."""
    mas: float
    """1 if it is not known."""
    elapsed: int
    """The frame periods since the view before. 0 where state, such as lag's, starts afresh."""


@dataclass(frozen=True)
class Stage:
    """A function of one frame, as float32, that returns a frame of the same shape. A plain function
    in `stages` is a Stage with these defaults. It runs on a thread of the pipeline's own."""

    function: Callable[..., Array]
    _: KW_ONLY
    library: Literal["numpy", "cupy", "torch"] = "numpy"
    """Whose array it gets. CuPy's and PyTorch's stay on the GPU, and need the CUDA back end."""
    with_view: bool = False
    """Whether it takes a View after the frame."""
    domain: Literal["counts", "transmission", "line_integral", "filtered"] | None = None
    """What its results mean, if that is not what its input does."""

    def __post_init__(self) -> None:
        if self.library not in ("numpy", "cupy", "torch") or not callable(self.function):
            raise UsageError('a stage is a function, for the library "numpy", "cupy" or "torch"')

    def run(self, frame: Any, out: Any, facts: tuple[int, float, float, int], stream: int) -> str:
        """Called by the native code. Returns what has gone wrong, or nothing."""
        index, angle, mas, elapsed = facts
        view = View(index, None if math.isnan(angle) else angle, mas, elapsed)
        try:
            self._apply(frame, out, (view,) if self.with_view else (), stream)
        except BaseException as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            return f"{error!r} in view {index}, at {where.filename}:{where.lineno}"
        return ""

    def _apply(self, frame: Any, out: Any, more: tuple[View, ...], stream: int) -> None:
        # The function gets a copy, which it may keep or change.
        if self.library == "numpy":
            return _store(self.function(np.array(frame), *more), out)
        if (gpu := gpu_of(frame)) is None:
            raise UsageError(f"a stage for {self.library} needs the CUDA back end")
        library = importlib.import_module(self.library)
        if self.library == "cupy":
            with library.cuda.Device(gpu), library.cuda.Stream.from_external(_Handle(stream)):
                own = library.from_dlpack(frame).copy()
                return _store(self.function(own, *more), library.from_dlpack(out))
        with library.cuda.stream(library.cuda.ExternalStream(stream, gpu)), library.no_grad():
            own = library.from_dlpack(frame).clone()
            return _store(self.function(own, *more), library.from_dlpack(out))


@dataclass
class _Handle:
    """A cudaStream_t, in the protocol by which CuPy takes one."""

    stream: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.stream


def _store(result: Array, out: Array) -> None:
    shape = tuple(getattr(result, "shape", ()))
    if shape != tuple(out.shape):
        raise UsageError(f"the function must return the shape {tuple(out.shape)}, not {shape}")
    out[...] = result
