"""Slices of a cylinder, whose line integrals and whose reconstruction are known exactly."""

import subprocess

import numpy as np
import pydicom
import pytest

import tomoprep

MU, RADIUS, HEIGHT = 0.05, 12.0, 30.0
DISTANCE, PITCH = 600.0, 0.5
SHAPE = (12, 241)
GEOMETRY = {
    "geometry.pixel_mm": PITCH,
    "geometry.source_to_detector_mm": DISTANCE,
    "geometry.sweep_axis": "x",
    "input.domain": "line_integral",
}
OPTIONS = {"stages": ["cosine_weight", "ramp"], "slices": (20, 40, 5), "settings": GEOMETRY}


def poses_at(angles, wobble=0.0):
    theta = np.radians(angles)
    poses = np.tile([0, 0, 0, 0, 0, 0, PITCH, 0, 0, 0, PITCH, 0], (len(theta), 1))
    poses[:, 0] = DISTANCE * np.sin(theta)
    poses[:, 2] = DISTANCE * np.cos(theta) + wobble * np.sin(3 * np.arange(len(theta)))
    return poses


def cylinder(poses):
    """The cylinder's axis runs along y."""
    x, z = poses[:, 0, None], poses[:, 2, None]
    along = (np.arange(SHAPE[1]) - SHAPE[1] // 2) * PITCH - x
    miss = (x * z + along * (z - HEIGHT)) / np.hypot(along, z)
    chords = 2 * MU * np.sqrt(np.maximum(RADIUS**2 - miss**2, 0))
    return np.repeat(chords[:, None], SHAPE[0], 1).astype(np.float32)


def volume_from(pipeline, views, **sweep):
    pipeline.begin_sweep(**sweep)
    for view, frame in enumerate(views):
        pipeline.submit(frame, id=view)
        assert not pipeline.wait(120).is_volume
    pipeline.end_sweep()
    result = pipeline.wait(120)
    assert result.is_volume
    return result.array.copy()


@pytest.mark.parametrize("wobble", [0, 2])
def test_a_cylinder_reads_mu_times_the_angle_over_pi(backend, wobble):
    poses = poses_at(np.linspace(-20, 20, 21), wobble)
    volume = tomoprep.process(cylinder(poses), poses=poses, backend=backend, **OPTIONS)
    assert volume.shape == (5, *SHAPE)
    end = np.radians(21)
    subtended = 2 * np.arctan2(DISTANCE * np.sin(end), DISTANCE * np.cos(end) - HEIGHT)
    assert volume[2, 6, 120] == pytest.approx(MU * subtended / np.pi, rel=0.01)


def test_each_sweep_of_a_stream_has_its_own_poses(backend):
    sweeps = [poses_at(np.linspace(-20, 20, 9), 2), poses_at(np.linspace(15, -10, 6))]
    with tomoprep.Pipeline(SHAPE, np.float32, backend=backend, **OPTIONS) as pipeline:
        assert pipeline.heights == [20, 25, 30, 35, 40]
        for poses in sweeps:
            views = cylinder(poses)
            whole = tomoprep.process(views, poses=poses, backend=backend, **OPTIONS)
            np.testing.assert_array_equal(volume_from(pipeline, views, poses=poses), whole)


def test_process_never_returns_the_volume_of_an_earlier_sweep(backend):
    poses = poses_at(np.linspace(-20, 20, 3))
    views = cylinder(poses)
    with tomoprep.Pipeline(SHAPE, np.float32, backend=backend, **OPTIONS) as pipeline:
        pipeline.begin_sweep(poses=poses)
        for view, frame in enumerate(views):
            pipeline.submit(frame, id=view)
            pipeline.wait(120)
        pipeline.end_sweep()
        with pytest.raises(tomoprep.UsageError, match="earlier sweeps"):
            pipeline.process(views, poses=poses)


def test_a_volume_stays_on_the_device(library):
    angles = np.linspace(-20, 20, 21)
    views = cylinder(poses_at(angles))
    on_host = tomoprep.process(views, angles=angles, backend="cuda", **OPTIONS)
    is_torch = library.__name__ == "torch"
    resident = library.from_numpy(views).cuda() if is_torch else library.asarray(views)
    volume = tomoprep.process(resident, angles=angles, **OPTIONS)
    np.testing.assert_array_equal(volume.cpu() if is_torch else volume.get(), on_host)


@pytest.mark.parametrize("form", ["multiframe", "series"])
def test_dicom_slices_hold_the_volume_in_a_new_series_of_the_study(folder, form):
    phantom = ["phantom", "-o", ".", "--size", "88x112", "--views", "7", "--dicom", form]
    subprocess.run(["tomoprep", *phantom, "--uniform", "--defects", "0"], check=True)
    source = next(folder.glob("projections.dcm" if form == "multiframe" else "projections/*"))
    study = source if form == "multiframe" else source.parent
    for name in ("volume.npy", "volume.dcm"):
        tomoprep.run(study, name, flat="auto", slices=(10, 50, 10), backend="cpu")
    volume, written, read = np.load("volume.npy"), *map(pydicom.dcmread, ("volume.dcm", source))

    assert written.SOPClassUID == pydicom.uid.BreastTomosynthesisImageStorage
    assert (written.StudyInstanceUID, written.PatientID) == (read.StudyInstanceUID, read.PatientID)
    assert written.SeriesInstanceUID != read.SeriesInstanceUID
    assert read.PatientID.encode() not in (folder / "volume.dcm.json").read_bytes()
    mapping = written.SharedFunctionalGroupsSequence[0].RealWorldValueMappingSequence[0]
    values = written.pixel_array * mapping.RealWorldValueSlope + mapping.RealWorldValueIntercept
    np.testing.assert_allclose(values, volume, rtol=0, atol=0.51 * mapping.RealWorldValueSlope)
    assert mapping.RealWorldValueSlope < np.ptp(volume) / 30000
    places = [
        frame.PlanePositionSequence[0].ImagePositionPatient
        for frame in written.PerFrameFunctionalGroupsSequence
    ]
    np.testing.assert_allclose(np.linalg.norm(np.diff(places, axis=0), axis=1), 10, rtol=1e-6)
