"""What a release wrote opens whole, and its configurations give what they gave."""

import json
import shutil
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pytest

import tomoprep


@pytest.fixture
def stored(release, tmp_path, monkeypatch):
    shutil.copytree(release / "stored", tmp_path / "stored")
    monkeypatch.chdir(tmp_path / "stored")
    return tmp_path / "stored"


def assert_holds(new, old, where="report"):
    """Keys may have been added."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value, f"{where}.{key}")
    elif isinstance(old, list):
        for index, (one, other) in enumerate(zip(new, old, strict=True)):
            assert_holds(one, other, f"{where}[{index}]")
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old), where


def rerun(source, config, *options):
    command = ["tomoprep", "run", source, "-c", config, "-o", "new.npy", "--overwrite", *options]
    subprocess.run(command, check=True)
    return np.load("new.npy")


def assert_close(new, expected):
    assert new.shape == expected.shape
    assert np.linalg.norm(new - expected) <= 1e-4 * np.linalg.norm(expected)


def assert_same_report(output, but=()):
    old, new = (json.loads(Path(f"{name}.json").read_text()) for name in (output, "new.npy"))
    for key in ("program_version", "backend", "device", "warnings", *but):
        del old[key]
    # The report beside an input was read, and not listed.
    new["inputs"] = [file for file in new["inputs"] if file["role"] != "report"]
    # Without angles, `views` was empty.
    old["views"] = old["views"] or [{}] * old["output"]["frames"]
    assert_holds(new, old)


def test_a_configuration_gives_the_same_output_and_report(stored):
    assert_close(rerun("calibrated.npy", "short_scan.toml"), np.load("filtered.npy"))
    assert_same_report("filtered.npy")


def test_a_calibration_gives_the_same_output_less_the_constant_that_lag_added(stored):
    """`lag` once left the transmission too low by 1 + the sum of its weights."""
    stages = tomllib.loads(Path("maps/calibration.toml").read_text())["stage"]
    weights = next(stage["weight"] for stage in stages if stage["type"] == "lag")
    old = np.load("calibrated.npy")
    is_clamped = old > -np.log(1.0001e-5)
    expected = np.where(is_clamped, old, old - np.log(1 + sum(weights)))
    assert_close(rerun("sweep.tif", "maps/calibration.toml"), expected)
    assert_same_report("calibrated.npy")


def median_around(image):
    """Of 31 pixels along rows, and then along columns."""
    for _ in range(2):
        padded = np.pad(image, ((0, 0), (15, 15)), "reflect")
        image = np.median(np.lib.stride_tricks.sliding_window_view(padded, 31, 1), axis=2).T
    return image


def less_scatter(frame, is_inside):
    """As corrections.toml has the stage. Its pixels are so large that each is a cell."""

    def gaussian(length, sigma):
        distances = np.subtract.outer(np.arange(length), np.arange(length))
        return np.exp(-0.5 * (distances / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))

    primary, scatter = 1, 0
    for _ in range(4):
        primary = np.where(is_inside, frame, 1).clip(1e-6) / (1 + scatter / primary)
        source = is_inside * primary**0.9 * (-np.log(primary)).clip(0) ** 1.1
        scatter = sum(
            amplitude * gaussian(20, width / 12) @ source @ gaussian(24, width / 10)
            for width, amplitude in [(20, 0.04), (60, 0.06)]
        )
    return frame - np.minimum(scatter, 0.8 * frame).clip(0)


def through_corrections(is_dead, is_outside):
    """corrections.toml on its sweep, with the dead pixels and the outside as they are given.

    The stages that know nothing of the outside, and whose formula is unchanged, run in tomoprep.
    So does `lag`, as the list's normalisation by the mean cancels its new factor.
    """
    tables, *stages = Path("corrections.toml").read_text().split("[[stage]]")

    def run(frames, first, end, **options):
        geometry = tables[tables.index("[geometry]") :]
        Path("part.toml").write_text("[[stage]]".join([geometry, *stages[first:end]]))
        return tomoprep.process(frames.astype(np.float32), config="part.toml", **options)

    counts = np.fromfile("sweep.raw", ">u2", offset=8).reshape(4, 20, 24)
    flat = tomoprep.process("maps/flat.tif", preset="none")[0]
    is_bad = is_dead(flat)
    is_bad[tuple(np.loadtxt("defects.txt", int, skiprows=1).T[::-1])] = True
    frames = run((counts - 400.0) / (flat - 400), 1, 5, bad_pixels=is_bad.astype(np.uint8))
    for frame, marks in zip(frames, is_outside(frames), strict=True):
        is_inside = np.zeros_like(marks)
        for line, outside, inside in zip(frame.T, marks.T, is_inside.T, strict=True):
            # The margin is one pixel.
            first, last = np.flatnonzero(~outside)[[0, -1]] + [outside[0], -int(outside[-1])]
            line[:] = line[np.arange(20).clip(first, last)]
            inside[first : last + 1] = True
        frame /= frame[5:13, 20:24].mean(where=is_inside[5:13, 20:24])
        frame[:] = less_scatter(frame, is_inside)
    return run(frames, 9, None), is_bad


def test_a_configuration_gives_the_same_output_but_for_dead_pixels_and_blades(stored):
    """Its flat has pixels with hardly any response, and saturated ones among others that are not.

    Both kinds are dead now. The collimator's blades cover three rows at each end, where `field`
    once stopped at any pixel over its threshold.
    """
    old, _ = through_corrections(lambda flat: flat <= 400, lambda frames: frames < 0.01)
    assert_close(old, np.load("corrected.npy"))

    def is_dead(flat):
        is_saturated = (flat >= 10200) & (median_around(flat) < 10200)
        return is_saturated | (flat - 400 < 0.02 * median_around(flat - 400))

    is_behind_blade = np.zeros((4, 20, 24), bool)
    is_behind_blade[:, :3] = is_behind_blade[:, 17:] = True
    # Repairs have filled this pixel from the lit side, and two views fit the edge behind it.
    is_behind_blade[2:, 17, 0] = False
    new, is_bad = through_corrections(is_dead, lambda frames: (frames < 0.01) | is_behind_blade)
    assert_close(rerun("sweep.raw", "corrections.toml"), new)
    assert_same_report("corrected.npy", but=["counts"])
    assert json.loads(Path("new.npy.json").read_text())["counts"]["repaired"] == is_bad.sum()


def test_a_report_gives_its_domain_and_geometry_to_a_later_run(stored):
    old = json.loads((stored / "corrected.npy.json").read_text())
    new = tomoprep.run("corrected.npy", "new.npy", preset="none")
    for key in ("output", "geometry", "views"):
        assert_holds(new[key], old[key], key)
    with pytest.raises(tomoprep.UsageError, match="filtered"):
        tomoprep.process("corrected.npy", stages=["flat_field"], flat=1)


def test_a_batch_knows_its_earlier_outputs_as_its_own(stored):
    command = ["tomoprep", "batch", "archive", "-o", "batch", "--preset", "none", "--format", "npy"]
    old = json.loads((stored / "batch/batch-summary.json").read_text())
    new = json.loads(subprocess.check_output([*command, "--json"]))
    assert new["counts"]["done"] + new["counts"]["skipped"] == old["counts"]["done"] == 1
    assert old.keys() <= new.keys()
    assert old["studies"][0].keys() <= new["studies"][0].keys()


def test_each_format_holds_the_same_stack(stored):
    outputs = [path.with_suffix("") for path in stored.glob("formats/*.json")]
    assert len(outputs) >= 4
    for output in outputs:
        assert np.array_equal(tomoprep.process(output, preset="none"), np.load("calibrated.npy"))
