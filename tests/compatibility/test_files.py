"""What a release wrote opens whole, and its configurations give what they gave."""

import json
import shutil
import subprocess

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


@pytest.mark.parametrize(
    ("source", "config", "output"),
    [
        ("sweep.tif", "maps/calibration.toml", "calibrated.npy"),
        ("sweep.raw", "corrections.toml", "corrected.npy"),
        ("calibrated.npy", "short_scan.toml", "filtered.npy"),
    ],
)
def test_a_configuration_gives_the_same_output_and_report(stored, source, config, output):
    subprocess.run(["tomoprep", "run", source, "-c", config, "-o", "new.npy"], check=True)
    old, new = np.load(output), np.load("new.npy")
    assert new.shape == old.shape
    assert np.linalg.norm(new - old) <= 1e-4 * np.linalg.norm(old)
    report = json.loads((stored / f"{output}.json").read_text())
    for key in ("program_version", "backend", "device", "warnings"):
        del report[key]
    assert_holds(json.loads((stored / "new.npy.json").read_text()), report)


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
