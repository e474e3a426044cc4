"""Results that carry their reports, the commands as functions, and dicts as configurations."""

import json

import numpy as np
import pytest
from detector import SHAPE, Panel, save, tomoprep_command

import tomoprep

GEOMETRY = {"pixel_mm": 0.2, "source_to_detector_mm": 650, "sweep_axis": "x", "chest_wall": "top"}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_scan_goes_back_in_with_its_geometry(scan, backend):
    options = {"config": {"geometry": GEOMETRY}, "angles": np.linspace(-9, 9, 11), **scan.maps}
    first = ["flat_field", {"type": "bin", "factor": 2}, "log"]
    lines = tomoprep.process(
        scan.frames, with_report=True, stages=first, backend=backend, **options
    )
    assert (lines.domain, lines.geometry["pixel_mm"]) == ("line_integral", [0.4, 0.4])
    filtered = tomoprep.process(lines, stages=["cosine_weight", "ramp"], backend=backend)
    at_once = tomoprep.process(
        scan.frames, stages=[*first, "cosine_weight", "ramp"], backend=backend, **options
    )
    assert filtered.domain == "filtered"
    np.testing.assert_allclose(filtered, at_once, atol=1e-5)
    with pytest.raises(tomoprep.UsageError, match="taken twice"):
        tomoprep.process(lines, stages=["log"])


def test_later_configurations_win_whether_files_or_dicts(folder):
    (folder / "flat.toml").write_text("calibration.flat = 8")
    stages = {"calibration": {"flat": 4}, "stage": [{"type": "flat_field"}]}
    frame = np.full((3, 3), 2, np.uint16)
    assert tomoprep.process(frame, config=[stages, "flat.toml"])[0, 0] == 0.25
    assert tomoprep.process(frame, config=["flat.toml", stages])[0, 0] == 0.5
    with pytest.raises(tomoprep.UsageError, match="pixel_mm"):
        tomoprep.process(frame, config={"geometry": {"pixle_mm": 1}})


def test_info_is_what_the_command_prints(scan, folder):
    save(sweep=scan.frames)
    assert tomoprep.info("sweep.npy") == json.loads(
        tomoprep_command("info sweep.npy --json").stdout
    )


@pytest.mark.parametrize(("per_photon", "read_noise"), [(0.4, 2), (1, 3), (7.5, 11)])
def test_calibrate_finds_the_noise_model_that_denoise_uses(folder, per_photon, read_noise):
    panel = Panel(read_noise=read_noise)
    panel.gain *= per_photon
    # The tube's output wanders from flat to flat, which is no noise of the panel's.
    flats = panel.read(np.linspace(3900, 4100, 8))
    summary = tomoprep.calibrate("maps", dark=panel.read([0] * 8), flat=flats)
    noise = summary["noise"]
    assert noise["counts_per_photon"] == pytest.approx(per_photon, rel=0.03)
    assert noise["read_noise"] == pytest.approx(read_noise, rel=0.1)
    frames = panel.read([300] * 2)
    plain, denoised = (
        tomoprep.process(frames, config="maps/calibration.toml", stages=["flat_field", *more])
        for more in ([], ["denoise"])
    )
    assert denoised.shape[1:] == SHAPE
    assert denoised.std() / plain.std() == pytest.approx(0.5**0.5, rel=0.1)
