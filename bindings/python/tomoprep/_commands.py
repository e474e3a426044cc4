"""The executable's `info` and `calibrate`."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from tomoprep import _arrays, _native, _options
from tomoprep._arrays import Array
from tomoprep._errors import UsageError, tell
from tomoprep._options import Options, Path

Series = Array | Path | Sequence[Path]


def info(source: Path | Sequence[Path], **options: Unpack[Options]) -> dict[str, Any]:
    """What `tomoprep info --json` prints: what a stack on disk is and where each value came from,
    or for a folder of several, each of its `sweeps`."""
    paths = _options.paths_in(source)
    if not paths:
        raise UsageError("`info` takes a file, a folder or a list of files")
    text, messages = _native.info(_options.to_native(options), paths)
    tell(messages)
    described: dict[str, Any] = json.loads(text)
    return described


def calibrate(
    output: Path,
    *,
    air_sweeps: Sequence[Series] = (),
    views: int | None = None,
    linearity: Sequence[Series] | Mapping[float, Series] = (),
    step: Series | None = None,
    lag_terms: int | None = None,
    saturation: float | None = None,
    beads: Series | None = None,
    bead_layout: Path | None = None,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Does what `tomoprep calibrate` does, and returns its summary. `dark`, `flat` and each other
    series are files or an array of frames. `linearity` may map each exposure to its series. The
    folder `output` gets the maps, and calibration.toml for `config`."""
    arrays: dict[str, Array] = {}

    def names(series: Series, name: str) -> list[str]:
        if series is None or _options.paths_in(series):
            return [os.fspath(path) for path in _options.paths_in(series)]
        arrays[name] = _arrays.as_stack(_arrays.on_host(series), name)
        return [name]

    def one_name(series: Series, name: str) -> str:
        if len(found := names(series, name)) > 1:
            raise UsageError(f"{name} must be one file, folder or pattern, or an array")
        return "".join(found)

    if _options.is_path(air_sweeps) or not isinstance(air_sweeps, Sequence):
        air_sweeps = [air_sweeps]
    levels = linearity.items() if isinstance(linearity, Mapping) else [(0, s) for s in linearity]
    options["dark"] = names(options.get("dark"), "the array of darks") or None
    options["flat"] = names(options.get("flat"), "the array of flats") or None
    summary: dict[str, Any] = json.loads(
        _native.calibrate(
            _options.to_native(options),
            output=output,
            air_sweeps=[one_name(one, f"air sweep {k}") for k, one in enumerate(air_sweeps)],
            views=views or 0,
            linearity=[
                (f"{float(mas)!r}=" if mas else "") + one_name(one, f"linearity series {k}")
                for k, (mas, one) in enumerate(levels)
            ],
            step=one_name(step, "the step response"),
            lag_terms=lag_terms or 0,
            saturation=saturation,
            beads=names(beads, "the array of beads"),
            bead_layout=bead_layout or "",
            overwrite=overwrite,
            arrays=arrays,
        )
    )
    tell((True, text) for text in summary["warnings"])
    return summary
