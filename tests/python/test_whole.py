import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import tomoprep


@pytest.mark.parametrize("dtype", ["uint16", "int16", "float32", "float64", "uint32", ">u2"])
def test_an_array_of_any_type_in_one_call(scan, backend, dtype):
    result = tomoprep.process(scan.frames.astype(dtype), backend=backend, **scan.maps)
    assert result.dtype == np.float32
    scan.check(result)


def test_one_frame_and_views_of_arrays(scan, backend):
    options = {"backend": backend, **scan.maps}
    scan.check(tomoprep.process(scan.frames[4], **options), 4)
    scan.check(tomoprep.process(scan.frames[::-2], **options), slice(None, None, -2))
    scan.check(tomoprep.process(np.asfortranarray(scan.frames), **options))
    wide = np.zeros((11, 37, 60), np.float32)
    out = wide[:, :, 3:56]
    assert tomoprep.process(scan.frames, out=out, **options) is out
    scan.check(out)
    assert not wide[:, :, 56:].any()
    half = tomoprep.process(scan.frames, result_dtype=np.float16, **options)
    assert half.dtype == np.float16
    np.testing.assert_allclose(half, scan.truth, rtol=1e-3, atol=1e-6)


def test_stages_and_settings_in_code(scan):
    bad = np.zeros((37, 53), bool)
    bad[0, 0] = True
    result = tomoprep.process(
        scan.frames,
        stages=["bad_pixels", {"type": "polynomial", "coefficients": np.array([1, 2])}, "crop"],
        settings={"crop.roi": (0, 0, 2, 1)},
        bad_pixels=bad,
    )
    neighbours = np.median(scan.frames[:, [0, 1, 1], [1, 0, 1]], axis=1)
    expected = 1 + 2 * np.stack([neighbours, scan.frames[:, 0, 1]], axis=1)[:, None]
    np.testing.assert_array_equal(result, expected)


def test_files_arrays_and_the_executable_agree(tmp_path, backend):
    def program(words):
        subprocess.run(["tomoprep", *words.split(), "--quiet"], cwd=tmp_path, check=True)

    program("phantom -o . --size 64x80 --views 5")
    program(f"run projections.tif -c scan.toml --preset fbp --backend {backend} -o cli.npy")
    expected = np.load(tmp_path / "cli.npy")
    source = tmp_path / "projections.tif"
    options = {"config": tmp_path / "scan.toml", "preset": "fbp", "backend": backend}
    np.testing.assert_array_equal(tomoprep.process(source, **options), expected)
    counts = tomoprep.process(str(source), preset="none").astype(np.uint16)
    np.testing.assert_array_equal(tomoprep.process(counts, **options), expected)

    report = tomoprep.run(source, tmp_path / "out.npy", export_geometry=["astra"], **options)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), expected)
    assert report == json.loads((tmp_path / "out.npy.json").read_text())
    assert list(tmp_path.glob("out*astra*"))
    with pytest.raises(tomoprep.UsageError, match="exists"):
        tomoprep.run(source, tmp_path / "out.npy", **options)


def test_files_and_arrays_can_be_mixed(scan, tmp_path):
    np.save(tmp_path / "frames.npy", scan.frames)
    np.save(tmp_path / "darks.npy", scan.darks)
    (tmp_path / "bad.txt").write_text("2 1\n")
    scan.check(tomoprep.process(tmp_path / "frames.npy", **scan.maps))
    result = tomoprep.process(
        scan.frames, dark=tmp_path / "darks.npy", flat=scan.flat, bad_pixels=tmp_path / "bad.txt"
    )
    assert np.argwhere(np.abs(result - scan.truth).max(axis=0) > 1e-4).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("kind", "text", "source", "options"),
    [
        (tomoprep.UsageError, "needs a flat", np.ones((2, 2)), {}),
        (tomoprep.UsageError, "2 or 3 dimensions", np.ones(4), {"flat": 1}),
        (tomoprep.UsageError, "no frames", np.ones((0, 2, 2)), {"flat": 1}),
        (tomoprep.UsageError, "real numbers", np.ones((2, 2), complex), {"flat": 1}),
        (tomoprep.UsageError, "'ramp'", np.ones((2, 2)), {"stages": ["rampe"]}),
        (tomoprep.UsageError, "not both", np.ones((2, 2)), {"stages": [], "preset": "fbp"}),
        (tomoprep.UsageError, "backend must", np.ones((2, 2)), {"backend": "gpu"}),
        (tomoprep.UsageError, "type float32", np.ones((2, 2)), {"flat": 1, "out": np.ones((2, 2))}),
        (tomoprep.DataError, "the flat is 3 x 2", np.ones((2, 2)), {"flat": np.ones((2, 3))}),
        (tomoprep.DataError, "3 values", np.ones((2, 2)), {"flat": 1, "angles": [1, 2, 3]}),
        (tomoprep.DataError, "absent.tif", "absent.tif", {"flat": 1}),
        (TypeError, "unknown option 'flats'", np.ones((2, 2)), {"flats": 1}),
    ],
)
def test_a_wrong_call_names_its_cause(kind, text, source, options):
    with pytest.raises(kind, match=text):
        tomoprep.process(source, **options)


def test_findings_are_warnings_at_the_callers_line():
    with pytest.warns(tomoprep.DataWarning, match="1 non-finite") as caught:
        tomoprep.process(np.array([[np.nan, 1]]), preset="none")
    assert caught[0].filename == __file__


def test_the_example():
    example = Path(__file__).parents[2] / "examples" / "stream.py"
    done = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True)
    assert "15 of 15 frames are the same" in done.stdout


def test_frames_are_chosen_and_flats_are_several_files(scan, folder):
    np.save("frames.npy", scan.frames)
    for index, dark in enumerate(scan.darks):
        np.save(f"dark{index}.npy", dark)
    maps = {"dark": sorted(folder.glob("dark*.npy")), "flat": scan.flat}
    scan.check(tomoprep.process("frames.npy", select=slice(1, None, 3), **maps), slice(1, None, 3))
    scan.check(tomoprep.process("frames.npy", select="5:8", skip=[6], **maps), [5, 7])
    scan.check(tomoprep.process(scan.frames, **maps))
    with pytest.raises(tomoprep.UsageError, match="give only the frames you mean"):
        tomoprep.process(scan.frames, skip=[6], **maps)


def test_a_run_on_files_lets_other_threads_work(tmp_path):
    np.save(tmp_path / "in.npy", np.ones((20, 300, 300), np.float32))
    stages = [{"type": "gaussian", "sigma": 3, "iterations": 20}]
    worker = threading.Thread(
        target=lambda: tomoprep.run(tmp_path / "in.npy", tmp_path / "out.npy", stages=stages)
    )
    worker.start()
    seen_at_work = False
    while worker.is_alive():
        seen_at_work |= any(tmp_path.glob(".out.npy.*partial"))
    assert seen_at_work
