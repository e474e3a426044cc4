"""The options that every entry point takes."""

import json
import numbers
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from tomoprep import _native
from tomoprep._arrays import Array, as_stack, on_host, type_name
from tomoprep._errors import UsageError
from tomoprep._stage import Stage

Path = str | os.PathLike[str]
Config = Path | Mapping[str, object]
Function = Stage | Callable[..., Array]
FrameList = str | slice | ArrayLike

BACKENDS = ("auto", "cuda", "cpu")
MAPS = ("dark", "flat", "bad_pixels")


class Options(TypedDict, total=False):
    """Keyword options, which mean the same as the executable's. None leaves an option out."""

    config: Config | Sequence[Config] | None
    """A TOML file or a dict of the same tables; or several, of which later ones win key by key."""
    preset: str | None
    stages: Sequence[str | Mapping[str, object] | Function] | None
    """Stages instead of a preset: types, tables such as {"type": "ramp", "window": "hann"}, or
    functions of a frame."""
    functions: Mapping[str, Function] | None
    """The functions of a configuration's stages of the type "custom", by their names."""
    scanner: str | None
    settings: Mapping[str, object] | None
    """Keys to override, as with --set: {"geometry.pixel_mm": 0.085}."""
    select: FrameList | None
    """The frames to take from a stack on disk: "0::2", a slice or indices."""
    skip: FrameList | None
    dark: Array | Path | Sequence[Path] | float | None
    """Dark frames, which are averaged, or one number for all pixels."""
    flat: Array | Path | Sequence[Path] | float | None
    """Flat frames, which are averaged, one number for all pixels, or "auto"."""
    bad_pixels: Array | Path | None
    angles: ArrayLike | Path | None
    """Each view's angle in degrees, or a file that lists them."""
    poses: ArrayLike | Path | None
    """12 numbers for each view, as ASTRA's cone_vec has them, or a file that lists them."""
    slices: Sequence[float] | None
    """(first, last) or (first, last, step), in mm. The result is then a volume."""
    result_dtype: DTypeLike | None
    """float32, the default, or float16."""
    backend: Literal["auto", "cuda", "cpu"] | None
    device: int | None
    threads: int | None
    fusion: bool | None
    graph: bool | None


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def paths_in(value: Any) -> list[Path]:
    """The value as a list of paths. Empty unless it is a path or a list of paths."""
    several = list(value) if isinstance(value, list | tuple) else [value]
    return several if all(map(is_path, several)) else []


def is_array(value: object) -> bool:
    return value is not None and not paths_in(value) and not isinstance(value, numbers.Real)


def frame_list(frames: FrameList) -> object:
    if isinstance(frames, slice):
        ends = (frames.start, frames.stop, frames.step)
        return ":".join("" if end is None else str(end) for end in ends)
    return frames


def to_toml(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if is_path(value):
        return json.dumps(os.fspath(value), ensure_ascii=False)
    if isinstance(value, int) and abs(value) < 2**53:
        return str(value)
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{to_toml(k)} = {to_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, Sequence):
        return "[" + ", ".join(map(to_toml, value)) + "]"
    raise UsageError(f"a setting cannot be {value!r}")


def given_in(options: Options) -> dict[str, Any]:
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option {name!r}; there are {', '.join(Options.__annotations__)}")
    return {name: value for name, value in options.items() if value is not None}


def arrays_in(options: Options) -> dict[str, Array]:
    """The calibration that is given as arrays."""
    given = given_in(options)
    return {
        name: as_stack(on_host(given[name]), name) for name in MAPS if is_array(given.get(name))
    }


def split_config(config: Any) -> tuple[list[str], list[tuple[int, str]]]:
    """The files, and each dict as TOML with the number of files that come before it."""
    files: list[str] = []
    texts: list[tuple[int, str]] = []
    for one in [config] if is_path(config) or isinstance(config, Mapping) else config:
        if isinstance(one, Mapping):
            lines = (f"{key} = {to_toml(value)}" for key, value in one.items())
            texts.append((len(files), "\n".join(lines)))
        elif os.fspath(one):
            files.append(os.fspath(one))
    return files, texts


def split_stages(stages: Any, named: Any) -> tuple[list[object], dict[str, Stage]]:
    """Each stage as a table, and the functions by their stages' names."""
    tables: list[object] = []
    functions = dict(named)
    for place, one in enumerate(stages, 1):
        if isinstance(one, Stage) or callable(one):
            functions[f"function_{place}"] = one
            tables.append({"type": "custom", "name": f"function_{place}"})
        else:
            tables.append({"type": one} if isinstance(one, str) else one)
    return tables, {k: f if isinstance(f, Stage) else Stage(f) for k, f in functions.items()}


def to_native(options: Options) -> _native.Options:
    """Converts the options for the native code, except calibration that is given as arrays."""
    given = given_in(options)
    if "stages" in given and "preset" in given:
        raise UsageError("give `stages` or `preset`, not both")
    if given.get("backend", "auto") not in BACKENDS:
        raise UsageError(f"backend must be one of {', '.join(BACKENDS)}, not {given['backend']!r}")
    if given.get("device", 0) < 0 or given.get("threads", 0) < 0:
        raise UsageError("the device and the threads cannot be negative")
    # Slices come first, as they choose the default stages that other settings may name.
    settings = {**slice_settings(given.get("slices")), **given.get("settings", {})}
    if "poses" in given:
        poses = given["poses"]
        settings["geometry.poses"] = poses if is_path(poses) else pose_list(poses)
    if is_array(given.get("angles")):
        settings["geometry.angles_deg"] = on_list(given["angles"], "angles")
    for name in MAPS:
        if isinstance(given.get(name), numbers.Real):
            settings[f"calibration.{name}"] = given[name]
    for name in given.keys() & {"select", "skip"}:
        settings[f"input.{name}"] = frame_list(given[name])
    files = {name: [p for p in paths_in(given.get(name)) if p] for name in (*MAPS, "angles")}
    if len(files["bad_pixels"]) > 1 or len(files["angles"]) > 1:
        raise UsageError("`bad_pixels` and `angles` take one file each")
    stages, functions = split_stages(given.get("stages", ()), given.get("functions", {}))
    settings |= {f"{name}.domain": one.domain for name, one in functions.items() if one.domain}
    config_files, config_texts = split_config(given.get("config", ()))
    return _native.Options(
        dark=files["dark"],
        flat=files["flat"],
        bad_pixels=next(iter(files["bad_pixels"]), ""),
        angles=next(iter(files["angles"]), ""),
        config=config_files,
        config_texts=config_texts,
        functions=functions,
        preset=given.get("preset", ""),
        stages=f"stage = {to_toml(stages)}" if "stages" in given else "",
        scanner=given.get("scanner", ""),
        settings=[f"{key}={to_toml(value)}" for key, value in settings.items()],
        dtype=result_type(options),
        backend=BACKENDS.index(given.get("backend", "auto")),
        device=int(given.get("device", 0)),
        threads=int(given.get("threads", 0)),
        fusion=bool(given.get("fusion", True)),
        graph=bool(given.get("graph", True)),
    )


def result_type(options: Options) -> str:
    return type_name(given_in(options).get("result_dtype", "float32"))


def on_list(values: ArrayLike | None, what: str) -> list[float]:
    """The values as a list of one number for each view. Empty for None."""
    if values is None:
        return []
    array = np.asarray(values, np.float64)
    if array.ndim != 1 or array.size == 0:
        raise UsageError(f"{what} must be one number for each view, not of shape {array.shape}")
    return [float(value) for value in array]


def pose_list(poses: ArrayLike | None) -> list[float]:
    """The poses as one list, view after view. Empty for None."""
    if poses is None:
        return []
    array = np.asarray(poses, np.float64)
    if array.ndim != 2 or array.shape[1] != 12 or array.size == 0:
        raise UsageError(f"poses must have the shape (views, 12), not {array.shape}")
    return on_list(array.ravel(), "poses")


def slice_settings(slices: Any) -> dict[str, object]:
    if slices is None:
        return {}
    if np.shape(slices) not in {(2,), (3,)}:
        raise UsageError(f"slices must be (first, last) or (first, last, step), not {slices!r}")
    return dict(zip(("slices.first_mm", "slices.last_mm", "slices.step_mm"), slices, strict=False))
