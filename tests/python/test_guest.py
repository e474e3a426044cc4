"""Stages of one's own, work in one's own stream, and an interpreter that forks or exits."""

import subprocess
import sys
import types

import numpy as np
import pytest

import tomoprep
from tomoprep import _arrays


def test_a_function_is_a_stage_anywhere_in_the_list(scan, backend):
    seen = []

    def scale(frame, view):
        seen.append((view.index, view.angle))
        return frame * (view.index + 1)

    stages = [np.fliplr, np.fliplr, "flat_field", "log", tomoprep.Stage(scale, with_view=True)]
    result = tomoprep.process(
        scan.frames, stages=stages, angles=range(11), backend=backend, **scan.maps
    )
    scan.check(result / np.arange(1, 12)[:, None, None])
    assert seen == [(view, view) for view in range(11)]


def test_a_configuration_names_a_function_for_files_too(scan, folder, backend):
    np.save("sweep.npy", scan.frames)
    config = {"stage": [{"type": "custom", "name": "root"}]}
    report = tomoprep.run(
        "sweep.npy", "out.npy", config=config, functions={"root": np.sqrt}, backend=backend
    )
    np.testing.assert_allclose(np.load("out.npy"), np.sqrt(scan.frames), rtol=1e-6)
    assert report["configuration"]["stage"][0]["name"] == "root"


@pytest.mark.parametrize(
    ("function", "cause"),
    [(lambda frame: 1 / 0, "ZeroDivisionError"), (lambda frame: frame[1:], "shape")],
)
def test_a_function_that_fails_says_why(scan, backend, function, cause):
    with pytest.raises(tomoprep.Error, match=cause):
        tomoprep.process(scan.frames, stages=[function], backend=backend)


def test_a_function_can_work_on_the_gpu(scan, library):
    stage = tomoprep.Stage(lambda frame: -library.log(frame), library=library.__name__)
    scan.check(
        tomoprep.process(scan.frames, stages=["flat_field", stage], backend="cuda", **scan.maps)
    )


def test_enqueue_is_captured_into_a_graph_of_cupys(scan, library):
    cupy = pytest.importorskip("cupy")
    frames = library.from_dlpack(cupy.asarray(scan.frames.astype(np.float32)))
    out = cupy.zeros(scan.frames.shape, np.float32)
    cupy.cuda.Device().synchronize()
    stream = cupy.cuda.Stream(non_blocking=True)
    sides = {"frame_memory": "device", "result_memory": "device"}
    with tomoprep.Pipeline(out.shape[1:], np.float32, **sides, **scan.maps) as pipeline, stream:
        pipeline.begin_sweep()
        stream.begin_capture()
        pipeline.enqueue(frames, range(11), out, stream=stream.ptr)
        graph = stream.end_capture()
        assert not out.any()
        graph.launch(stream)
        stream.synchronize()
    scan.check(out.get())


def test_a_result_tells_of_its_frame(scan, backend):
    packed = np.zeros((37, 39), np.uint8)
    packed[:, :3] = [0x21, 0x43, 0x65]
    options = {"region": (0, 0, 2, 37), "thumbnails": True, "preset": "none", "backend": backend}
    with tomoprep.Pipeline((37, 26), "mono12p", **options) as pipeline:
        pipeline.begin_sweep(first_id=255, lowest_id=1, highest_id=255)
        pipeline.submit(packed, 1, user=scan)
        with pytest.warns(tomoprep.DataWarning, match="1 frame missing"):
            result = pipeline.wait()
        assert (result.view, result.user, result.region_mean) == (1, scan, (0x321 + 0x654) / 2)
        assert list(result.array[5, :3]) == [0x321, 0x654, 0]
        assert result.thumbnail.dtype == np.uint8
        assert pipeline.describe()["output"]["width"] == 26


@pytest.mark.parametrize("dtype", ["uint32", "int32"])
def test_frames_of_32_bits(backend, dtype):
    frames = np.array([[[0, 70000, 2**30]]], dtype)
    np.testing.assert_array_equal(tomoprep.process(frames, preset="none", backend=backend), frames)


def test_an_array_is_exported_inside_its_own_gpu():
    """With one GPU or none, only a stand-in for CuPy can be on another."""
    calls = []

    class Device:
        def __enter__(self):
            calls.append("enter")

        def __exit__(self, *_):
            calls.append("exit")

    def fill(names):
        names.update(__module__="cupy", device=Device(), __dlpack_device__=lambda _: (2, 1))
        names.update(__dlpack__=lambda _, stream: calls.append(stream))

    _arrays.exported(types.new_class("ndarray", exec_body=fill)())
    assert calls == ["enter", 1, "exit"]


def run_script(text):
    head = "import os, sys, threading, time, numpy as np, tomoprep\n"
    done = subprocess.run(
        [sys.executable, "-c", head + text], capture_output=True, text=True, timeout=60, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "work", ["pipeline.wait()", "pipeline.process(frames)", "tomoprep.process(frames, **options)"]
)
@pytest.mark.parametrize("stage", ["{'type': 'gaussian', 'sigma': 3}", "np.sqrt"])
def test_the_interpreter_exits_under_a_daemon_thread(backend, work, stage):
    run_script(f"""
options = {{"stages": [{stage}], "backend": "{backend}"}}
frames = np.ones((20, 300, 300), np.uint16)
pipeline = tomoprep.Pipeline((300, 300), **options)
def work():
    while True:
        {work}
threading.Thread(target=work, daemon=True).start()
time.sleep(0.2)
""")


def test_a_forked_child_gets_an_error_and_exits(backend):
    assert "fork" in run_script(f"""
pipeline = tomoprep.Pipeline((8, 8), preset="none", backend="{backend}")
frames = np.ones((2, 8, 8), np.uint16)
if os.fork() == 0:
    try:
        pipeline.process(frames)
    except tomoprep.UsageError as error:
        print(error)
    sys.exit()
assert os.wait()[1] == 0
assert pipeline.process(frames).sum() == 128
""")
