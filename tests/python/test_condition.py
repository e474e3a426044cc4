"""Faults planted in single views of a sweep, and what is made of them."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from detector import FAULTS, Panel, load_json, save, tomoprep_command

import tomoprep

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantom")
    tomoprep_command(
        f"phantom --no-step -o {folder} --size 352x448 --views 15 --calibration-frames 3"
    )
    frames = tomoprep.process(folder / "projections.tif", preset="none").astype(np.uint16)
    return frames, {"config": folder / "scan.toml"}


def test_a_sound_sweep_has_means_and_no_flags(sweep, backend):
    frames, options = sweep
    scan = tomoprep.process(frames, with_report=True, preset="fbp", backend=backend, **options)
    assert scan.flags == {}
    means = [view["mean"] for view in scan.report["views"]]
    np.testing.assert_allclose(means, frames.mean(axis=(1, 2)), rtol=1e-5)


@pytest.mark.parametrize("flag", ["blank", "partial", "duplicate", "exposure", "motion"])
@pytest.mark.parametrize("view", [4, 9])
def test_one_fault_flags_one_view(sweep, backend, flag, view):
    frames, options = sweep
    with pytest.warns(UserWarning, match=f"view {view}"):
        scan = tomoprep.process(
            FAULTS[flag](frames, view), with_report=True, backend=backend, **options
        )
    assert scan.flags == {view: [flag]}


@pytest.mark.parametrize("flag", ["blank", "partial", "exposure"])
@pytest.mark.parametrize("view", [0, 14])
def test_the_ends_of_a_sweep_are_judged_too(sweep, flag, view):
    frames, options = sweep
    assert tomoprep.process(FAULTS[flag](frames, view), with_report=True, **options).flags == {
        view: [flag]
    }


def test_a_planned_mas_explains_a_darker_view(sweep):
    frames, options = sweep
    with tomoprep.Pipeline(frames.shape[1:], **options) as pipeline:
        pipeline.begin_sweep(mas=[5 if view == 7 else 10 for view in range(15)])
        for view, frame in enumerate(FAULTS["exposure"](frames, 7)):
            pipeline.submit(frame, view)
            assert not pipeline.wait().flags


@pytest.mark.parametrize("flag", ["blank", "partial", "duplicate"])
def test_slices_leave_an_unusable_view_out(sweep, backend, folder, flag):
    frames, options = sweep
    save(faulty=FAULTS[flag](frames, 6))
    options = {**options, "slices": (20, 30, 5), "backend": backend}
    scan = tomoprep.process("faulty.npy", with_report=True, **options)
    assert scan.flags == {6: [flag]}
    np.testing.assert_array_equal(scan.array, tomoprep.process("faulty.npy", skip=[6], **options))


def test_a_second_run_keeps_the_flags_of_the_first(sweep, folder):
    frames, options = sweep
    save(faulty=FAULTS["blank"](frames, 6))
    tomoprep.run("faulty.npy", "lines.npy", **options)
    assert tomoprep.process("lines.npy", stages=["ramp"], with_report=True).flags == {6: ["blank"]}


def test_strict_fails_on_a_warning_and_writes_nothing(folder):
    panel = Panel()
    save(
        sound=panel.read([3000] * 7),
        faulty=panel.read([3000] * 3 + [0] + [3000] * 3),
        **panel.maps(),
    )
    line = "--dark dark.npy --flat flat.npy --strict"
    tomoprep_command(f"run sound.npy -o kept.npy {line}")
    assert "view 3" in tomoprep_command(f"run faulty.npy -o lost.npy {line}", 1).stderr
    assert not list(Path().glob("*lost*"))
    Path("archive").mkdir()
    for name in ("sound.npy", "faulty.npy"):
        Path(name).rename(f"archive/{name}")
    tomoprep_command(f"batch archive -o all {line}", 1)
    outcomes = {s["name"]: s["outcome"] for s in load_json("all/batch-summary.json")["studies"]}
    assert outcomes == {"sound": "done", "faulty": "failed"}


def test_air_far_above_the_flat_names_normalize():
    panel = Panel()
    maps = panel.maps(photons=2000)
    with pytest.warns(UserWarning, match="normalize"):
        tomoprep.process(panel.read([6000] * 5), with_report=True, **maps)
    with warnings.catch_warnings(action="error"):
        tomoprep.process(panel.read([2000] * 5), with_report=True, **maps)
