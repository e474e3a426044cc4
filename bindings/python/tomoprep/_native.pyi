from collections.abc import Callable
from os import PathLike
from typing import Any

from numpy.typing import NDArray

_Path = str | PathLike[str]
_Messages = list[tuple[bool, str]]

version: str

class Options:
    def __init__(self, **given: object) -> None: ...

class Result:
    def facts(self) -> dict[str, Any]: ...
    def array(self) -> Any: ...
    def release(self, stream: int, /) -> None: ...

class Pipeline:
    def __init__(
        self,
        options: Options,
        sources: dict[str, Any],
        shape: tuple[int, int],
        dtype: str,
        queue: int,
        device_frames: bool,
        device_results: bool,
        external_results: bool,
        region: tuple[int, ...],
        thumbnails: bool,
        /,
    ) -> None: ...
    def messages(self) -> _Messages: ...
    def backend(self) -> str: ...
    def result_shape(self) -> tuple[int, int]: ...
    def heights(self) -> list[float]: ...
    def recalibrate(self, sources: dict[str, Any], /) -> None: ...
    def begin(
        self,
        views: int,
        angles: list[float],
        tilts: list[float],
        mas: list[float],
        poses: list[float],
        first_id: int | None,
        idle_frames: int | None,
        ids: tuple[int, int],
        /,
    ) -> int: ...
    def end(self) -> int: ...
    def abort(self, sweep: int | None, /) -> None: ...
    def submit(
        self,
        frame: object,
        sweep: int,
        id: int,
        angle: float | None,
        mas: float | None,
        timeout: float,
        /,
    ) -> bool: ...
    def wait(self, timeout: float, /) -> Result | None: ...
    def process(self, frames: object, out: object, /) -> None: ...
    def enqueue(self, frames: object, out: object, ids: list[int], stream: int, /) -> None: ...
    def describe(self) -> str: ...
    def device(self) -> str: ...
    def close(self) -> None: ...

def run(
    options: Options,
    inputs: list[_Path],
    output: _Path,
    overwrite: bool,
    strict: bool,
    packages: str,
    /,
) -> str: ...
def process_whole(
    options: Options,
    inputs: list[_Path],
    frames: NDArray[Any] | None,
    report: str,
    calibration: dict[str, Any],
    /,
) -> tuple[NDArray[Any], str]: ...
def info(options: Options, inputs: list[_Path], /) -> tuple[str, _Messages]: ...
def calibrate(options: Options, /, **given: object) -> str: ...
def direction_of(
    options: Options, views: int, shape: tuple[int, int], read: Callable[[int], Any], /
) -> tuple[dict[str, object], _Messages]: ...
def makes_slices(options: Options, /) -> bool: ...
def prepare_exit() -> None: ...
