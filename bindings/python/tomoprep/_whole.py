"""A whole stack in one call."""

import json
from collections.abc import Sequence
from typing import Any, Unpack

from tomoprep import _arrays, _native, _options
from tomoprep._arrays import Array
from tomoprep._errors import UsageError, tell
from tomoprep._options import Options, Path
from tomoprep._pipeline import Memory, Pipeline


class _IntoArrays(Pipeline):
    _external_results = True


def process(
    source: Array | Path | Sequence[Path], *, out: Array | None = None, **options: Unpack[Options]
) -> Array:
    """Processes an array of (views, rows, columns), one frame, or a stack on disk.

    A CuPy or PyTorch array on a GPU gives one of the same kind there, and neither is copied.
    Anything else gives a NumPy array. For many stacks, a Pipeline saves planning each time.
    """
    if paths := _options.paths_in(source):
        if out is not None:
            raise UsageError("`out` is for arrays; `run` writes a file")
        return _process_files(paths, options)
    frames = _arrays.as_array(source)
    stack = _arrays.as_stack(frames, "the frames")
    gpu = _arrays.gpu_of(frames)
    results_gpu = gpu if out is None else _arrays.gpu_of(out)
    if options.get("device") is None:
        options["device"] = results_gpu if gpu is None else gpu
    _settle_direction(stack, options)
    kind = Pipeline if _native.makes_slices(_options.to_native(options)) else _IntoArrays
    with kind(
        stack.shape[1:],
        stack.dtype,
        queue=min(max(len(stack), 1), 4 if gpu is None else 8),
        frame_memory=_memory(gpu),
        result_memory=_memory(results_gpu),
        **options,
    ) as pipeline:
        return pipeline.process(frames, out=out)


def run(
    source: Path | Sequence[Path],
    output: Path,
    *,
    overwrite: bool = False,
    export_geometry: Sequence[str] = (),
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Does what `tomoprep run` does, and returns the report that it writes beside the output."""
    paths = _options.paths_in(source)
    if not paths or _options.arrays_in(options):
        raise UsageError("`run` takes files, which its report names; `process` takes arrays")
    packages = export_geometry if isinstance(export_geometry, str) else ",".join(export_geometry)
    report: dict[str, Any] = json.loads(
        _native.run(_options.to_native(options), paths, output, overwrite, packages)
    )
    tell((True, text) for text in report["warnings"])
    return report


def _settle_direction(stack: Array, options: Options) -> None:
    """Adds what the views show of the sweep's axis and sign to the options."""
    if len(stack) < 2:
        return
    settled, messages = _native.direction_of(
        _options.to_native(options),
        len(stack),
        stack.shape[1:],
        lambda view: _arrays.as_stack(_arrays.on_host(stack[view]), "the frames"),
    )
    tell(messages)
    options["settings"] = {**settled, **(options.get("settings") or {})}


def _memory(gpu: int | None) -> Memory:
    return "host" if gpu is None else "device"


def _process_files(paths: list[Path], options: Options) -> Array:
    native, arrays = _options.to_native(options), _options.arrays_in(options)
    stack, messages = _native.process_files(native, paths, arrays)
    tell(messages)
    return stack
