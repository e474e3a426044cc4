"""Darks, flats and step responses with the faults of real ones, by every way in."""

import numpy as np
import pytest
from detector import SHAPE, Panel, load_json, save, tomoprep_command, with_lag

import tomoprep

pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture(params=["arrays", "files", "files with arrays", "recalibrated"])
def process(request, backend):
    """Each way in has the same loader behind it."""

    def by_way(frames, **maps):
        if request.param == "arrays":
            return tomoprep.process(frames, backend=backend, **maps)
        if request.param == "recalibrated":
            with tomoprep.Pipeline(SHAPE, frames.dtype, flat=1e4, backend=backend) as pipeline:
                pipeline.set_calibration(**maps)
                return pipeline.process(frames)
        save(frames=frames, **maps)
        if request.param == "files":
            maps = {role: f"{role}.npy" for role in maps}
        return tomoprep.process("frames.npy", backend=backend, **maps)

    return by_way


@pytest.mark.parametrize(("photons", "frames"), [(6000, 8), (6000, 1), (120, 8)])
def test_dead_pixels_that_show_read_noise_are_repaired(process, photons, frames):
    panel = Panel()
    panel.gain[:, 17] = panel.gain[40] = panel.gain[5:14, 60:69] = 0
    maps = panel.maps(photons, frames)
    result = process(panel.read([photons] * 16), **maps).mean(axis=0)
    assert abs(result[panel.gain == 0]).max() < 4 * np.sqrt((1 / 16 + 1 / frames) / photons)


@pytest.mark.parametrize(("dtype", "top"), [("uint32", 2**32 - 1), ("uint16", 16383)])
def test_pixels_that_are_stuck_at_the_top_are_repaired(process, dtype, top):
    panel = Panel()
    frames, dark, flat = (panel.read([level] * 4).astype(dtype) for level in (2000, 0, 6000))
    frames[..., 50:53] = flat[..., 50:53] = top
    assert abs(process(frames, dark=dark, flat=flat) - np.log(3)).max() < 0.15


def test_stray_darks_and_flats_are_left_out(process):
    panel = Panel()
    dark, flat = panel.read([0, 0, 0, 150, 0]), panel.read([0, 3000, 6000, 6000, 6000, 6000])
    with pytest.warns(tomoprep.DataWarning) as caught:
        result = process(panel.read([60] * 4), dark=dark, flat=flat)
    messages = "\n".join(str(warning.message) for warning in caught)
    assert "left out of the mean: frame 3," in messages
    assert "left out of the mean: frames 0, 1," in messages
    assert np.exp(-result).mean() == pytest.approx(0.01, rel=0.005)


def test_drift_between_frames_before_and_after_a_scan_is_averaged(process):
    panel = Panel()
    dark, flat = panel.read([0, 0, 0, 12, 12, 12]), panel.read([6000] * 4 + [5100] * 2)
    result = process(panel.read([2853] * 2), dark=dark, flat=flat)
    assert result.mean() == pytest.approx(np.log(2), abs=0.002)


@pytest.mark.parametrize(
    ("darks", "flats", "cause"),
    [
        ([0, 0], [6000, 6000, 2000, 2000], "no level has a majority"),
        ([0, 6000], [6000, 6000], "no level has a majority"),
        ([0] * 4, [0] * 4, "has no lit part"),
        ([6000] * 4, [0] * 4, "swapped"),
    ],
)
def test_calibration_that_cannot_be_right_is_refused(process, darks, flats, cause):
    panel = Panel()
    with pytest.raises(tomoprep.DataError, match=cause):
        process(panel.read([100]), dark=panel.read(darks), flat=panel.read(flats))


def test_a_refused_calibration_leaves_a_pipeline_as_it_was(backend):
    panel = Panel()
    frames = panel.read([3000])
    with tomoprep.Pipeline(SHAPE, backend=backend, **panel.maps()) as pipeline:
        before = pipeline.process(frames)
        with pytest.raises(tomoprep.DataError, match="no lit part"):
            pipeline.set_calibration(flat=panel.read([0] * 8))
        assert np.array_equal(pipeline.process(frames), before)


def test_per_view_flats_are_all_kept_and_each_is_checked(backend):
    panel = Panel()
    options = {"stages": [{"type": "flat_field", "per_view": True}, "log"], "backend": backend}
    options["dark"] = panel.read([0] * 8)
    frames = panel.read([3000, 500, 3000])
    result = tomoprep.process(frames, flat=panel.read([6000, 1000, 6000]), **options)
    np.testing.assert_allclose(result.mean(axis=(1, 2)), np.log(2), atol=0.005)
    with pytest.raises(tomoprep.DataError, match="frame 1 of the flat has no lit part"):
        tomoprep.process(frames, flat=panel.read([6000, 0, 6000]), **options)


def test_a_dark_of_0_is_shown_as_assumed():
    save(frames=Panel().read([3000]))
    assert "dark = 0" in tomoprep_command("run frames.npy --flat 6000 -o a.npy").stderr
    assert "calibration.dark" in load_json("a.npy.json")["assumed"]
    for line in ("--flat 6000 --dark 0", "--preset none"):
        tomoprep_command(f"run frames.npy {line} -o b.npy --overwrite")
        assert "calibration.dark" not in load_json("b.npy.json")["assumed"]


def calibrated_means(panel, options, photons):
    """The mean line integral of each view of a sweep with lag, after `calibrate`."""
    save(dark=panel.read([0] * 8))
    tomoprep_command(f"calibrate --dark dark.npy {options} -o maps")
    result = tomoprep.process(panel.read(with_lag(photons)), config="maps/calibration.toml")
    return result.mean(axis=(1, 2))


@pytest.mark.parametrize(("rise", "fall"), [(0, 0), (0.3, 0.75), (0.8, 0.2), (0, 0.04)])
@pytest.mark.parametrize("in_succession", [False, True])
def test_calibrate_leaves_no_afterglow_in_a_sweep(rise, fall, in_succession):
    panel = Panel()
    step = np.r_[0, 0, rise, [1] * 20, fall, [0] * 40] * 6000
    flats = with_lag([6000] * 12) if in_succession else [6000] * 12
    save(step=panel.read(with_lag(step)), flat=panel.read(flats))
    means = calibrated_means(panel, "--flat flat.npy --step step.npy", [6000] * 6 + [600] * 4)
    np.testing.assert_allclose(means, [0] * 6 + [np.log(10)] * 4, atol=0.02 if fall else 0.005)
    assert abs(means[0]) < 0.003
    summary = load_json("maps/summary.json")
    assert ("afterglow_in_flats" in summary["lag"]) == in_succession
    assert not summary["warnings"]


def test_calibrate_leaves_stray_frames_out():
    panel = Panel()
    save(dark=panel.read([6000] + [0] * 8), flat=panel.read([0, 0] + [6000] * 8))
    done = tomoprep_command("calibrate --dark dark.npy --flat flat.npy -o maps")
    assert done.stderr.count("left out of the mean") == 2
    result = tomoprep.process(panel.read([3000]), config="maps/calibration.toml")
    assert result.mean() == pytest.approx(np.log(2), abs=0.002)
    assert (
        "no lit part"
        in tomoprep_command("calibrate --dark dark.npy --flat dark.npy -o no", 1).stderr
    )


@pytest.mark.parametrize("in_one_stack", [False, True])
def test_calibrate_averages_air_sweeps_view_by_view(in_one_stack):
    panel = Panel()
    air = np.array([3000, 3200, 3400, 3200, 3000])
    missed = air * [1, 1, 0, 1, 1]
    sweeps = [panel.read(with_lag(exposures)) for exposures in (air, missed, air)]
    save(a=sweeps[0], b=sweeps[1], c=sweeps[2], all=np.concatenate(sweeps))
    save(step=panel.read(with_lag([6000] * 20 + [0] * 40)))
    given = "--air-sweep a.npy --air-sweep b.npy --air-sweep c.npy"
    given = "--air-sweep all.npy --views 5" if in_one_stack else given
    means = calibrated_means(panel, f"{given} --step step.npy", air / 2)
    np.testing.assert_allclose(means, np.log(2), atol=0.004)
    flats = tomoprep.process("maps/flat.tif", preset="none")
    noise = ((flats[0] - panel.offset) / panel.gain).std()
    assert noise == pytest.approx(np.sqrt(3000 / 3), rel=0.1)
