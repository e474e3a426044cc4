"""A whole stack in one call."""

import json
from collections.abc import Sequence
from typing import Any, Unpack

from tomoprep import _arrays, _native, _options
from tomoprep._arrays import Array
from tomoprep._errors import UsageError, tell
from tomoprep._options import Options, Path
from tomoprep._pipeline import Memory, Pipeline
from tomoprep._scan import Scan


class _ForOneCall(Pipeline):
    _warns_of_fallback = False


class _IntoArrays(_ForOneCall):
    _external_results = True


def process(
    source: Array | Scan | Path | Sequence[Path],
    *,
    out: Array | None = None,
    with_report: bool | None = None,
    **options: Unpack[Options],
) -> Array:
    """Processes an array of (views, rows, columns), one frame, or a stack on disk.

    A CuPy or PyTorch array on a GPU gives one of the same kind there, and neither is copied.
    Anything else gives a NumPy array. For many stacks, a Pipeline saves planning each time.

    With `with_report`, which is the default if the source is a Scan, the result is a Scan: the
    array with its geometry and report. An array is then treated as a file is, by way of the host.
    """
    is_scan = isinstance(source, Scan)
    if with_report or is_scan or _options.paths_in(source):
        if out is not None:
            raise UsageError("`out` is for plain arrays; `run` writes a file")
        scan = _process_whole(source, options)
        return scan if (is_scan if with_report is None else with_report) else scan.array
    frames = _arrays.as_array(source)
    stack = _arrays.as_stack(frames, "the frames")
    gpu = _arrays.gpu_of(frames)
    results_gpu = gpu if out is None else _arrays.gpu_of(out)
    if options.get("device") is None:
        options["device"] = results_gpu if gpu is None else gpu
    _settle_direction(stack, options)
    kind = _ForOneCall if _native.makes_slices(_options.to_native(options)) else _IntoArrays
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
    strict: bool = False,
    export_geometry: Sequence[str] = (),
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Does what `tomoprep run` does, and returns the report that it writes beside the output."""
    paths = _options.paths_in(source)
    if not paths or _options.arrays_in(options):
        raise UsageError("`run` takes files, which its report names; `process` takes arrays")
    packages = export_geometry if isinstance(export_geometry, str) else ",".join(export_geometry)
    report: dict[str, Any] = json.loads(
        _native.run(_options.to_native(options), paths, output, overwrite, strict, packages)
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


def _process_whole(source: Array | Scan | Path | Sequence[Path], options: Options) -> Scan:
    paths = _options.paths_in(source)
    earlier = json.dumps(source.report) if isinstance(source, Scan) else ""
    given = source.array if isinstance(source, Scan) else source
    frames = None if paths else _arrays.as_stack(_arrays.on_host(given), "the frames")
    gpu = _arrays.gpu_of(given)
    if options.get("device") is None:
        options["device"] = gpu
    stack, text = _native.process_whole(
        _options.to_native(options), paths, frames, earlier, _options.arrays_in(options)
    )
    report = json.loads(text)
    tell((True, warning) for warning in report["warnings"])
    return Scan(stack if gpu is None else _arrays.copy_beside(given, stack), report)
