import gc
import os
import signal
import threading
import time
import warnings

import numpy as np
import pytest

import tomoprep


def build(scan, **options):
    return tomoprep.Pipeline(scan.frames.shape[1:], **scan.maps, **options)


def test_a_stream_from_one_reused_buffer(scan, backend):
    buffer = np.empty_like(scan.frames[0])
    with build(scan, backend=backend, queue=11) as pipeline:
        assert pipeline.backend == backend
        assert pipeline.begin_sweep(11, first_id=100) == 0
        for view in range(10):
            buffer[:] = scan.frames[view]
            assert pipeline.submit(buffer, 100 + view, timeout=0)
            buffer[:] = 0
        with pytest.warns(tomoprep.DataWarning, match="1 view missing"):
            assert pipeline.end_sweep() == 1
        results = [pipeline.wait(60) for _ in range(10)]
        assert pipeline.wait(0.01) is None
    del pipeline
    gc.collect()
    for view, result in enumerate(results):
        assert (result.id, result.view, result.outcome) == (100 + view, view, "done")
        assert result.counts["saturated"] == 0
        scan.check(result.array, view)


def test_an_array_holds_its_place_in_the_queue(scan, backend):
    with build(scan, backend=backend, queue=1) as pipeline:
        pipeline.begin_sweep()
        pipeline.submit(scan.frames[0], 0)
        array = pipeline.wait().array
        assert not pipeline.submit(scan.frames[1], 1, timeout=0.01)
        scan.check(array, 0)
        del array
        assert pipeline.submit(scan.frames[1], 1, timeout=0)
        with pipeline.wait() as result:
            array = result.array
        with pytest.raises(tomoprep.UsageError, match="released"):
            _ = result.array
        assert not pipeline.submit(scan.frames[2], 2, timeout=0.01)
        scan.check(array, 1)
        del array
        assert pipeline.submit(scan.frames[2], 2, timeout=0)
        result = pipeline.wait()
        array = result.array
        result.release()
        assert pipeline.submit(scan.frames[3], 3, timeout=0)
        del array


def test_a_submit_that_is_stuck_warns_and_an_error_takes_nothing(scan, monkeypatch):
    monkeypatch.setattr("tomoprep._pipeline.WARN_AFTER", 0.01)
    with build(scan, queue=1) as pipeline, warnings.catch_warnings():
        warnings.simplefilter("error")
        pipeline.begin_sweep()
        pipeline.submit(scan.frames[0], 0)
        with pytest.raises(tomoprep.DataWarning, match="waiting for a place"):
            pipeline.submit(scan.frames[2], 2)
        pipeline.wait().release()
        # A gap's warning comes from the first call after its frame is done, so wait is next.
        assert pipeline.submit(scan.frames[2], 2)
        with pytest.raises(tomoprep.DataWarning, match="1 frame missing"):
            pipeline.wait()
        scan.check(pipeline.wait(0).array, 2)


def test_closing_ends_another_threads_wait(scan):
    results = []
    with build(scan) as pipeline:
        consumer = threading.Thread(target=lambda: results.append(pipeline.wait()))
        consumer.start()
        while not pipeline._takers:
            time.sleep(0.001)
        with pytest.raises(tomoprep.UsageError, match="at once"):
            pipeline.process(scan.frames)
    consumer.join()
    assert results == [None]


def test_measured_values_take_the_place_of_planned_ones(scan, backend):
    options = {
        "stages": [{"type": "normalize", "method": "exposure"}, "cosine_weight"],
        "settings": {"geometry.pixel_mm": 2, "geometry.source_to_detector_mm": 100},
    }
    with tomoprep.Pipeline((37, 53), backend=backend, **options) as pipeline:
        expected = pipeline.process(scan.frames[:2], angles=[0, 40], mas=[1, 4])
        pipeline.begin_sweep(angles=[0, 1], mas=[1, 1])
        pipeline.submit(scan.frames[1], 1, angle=40, mas=4)
        with pytest.warns(tomoprep.DataWarning, match="1 frame missing"):
            result = pipeline.wait()
        assert result.missed == 1
        np.testing.assert_array_equal(result.array, expected[1])


def test_many_stacks_with_new_calibration(scan, backend, tmp_path):
    np.save(tmp_path / "flat.npy", scan.flat)
    with tomoprep.Pipeline((37, 53), flat=4000, backend=backend, queue=3) as pipeline:
        before = pipeline.process(scan.frames)
        np.testing.assert_allclose(before, -np.log(scan.frames / 4000), atol=1e-6)
        pipeline.set_calibration(dark=scan.darks, flat=tmp_path / "flat.npy")
        scan.check(pipeline.process(scan.frames))
        pipeline.set_calibration(dark=0, flat=4000)
        np.testing.assert_array_equal(pipeline.process(scan.frames), before)


def test_a_refused_call_leaves_the_pipeline_usable(scan):
    with build(scan, queue=1) as pipeline:
        with pytest.raises(tomoprep.UsageError, match="37 rows of 53"):
            pipeline.process(scan.frames[:, 1:])
        with pytest.raises(tomoprep.UsageError, match="uint16, not float64"):
            pipeline.process(scan.truth)
        with pytest.raises(tomoprep.UsageError, match="no sweep is open"):
            pipeline.submit(scan.frames[0], 0)
        with pytest.raises(tomoprep.UsageError, match="only a new pipeline"):
            pipeline.set_calibration(flat="auto")
        with pytest.raises(tomoprep.UsageError, match="no sweep 7"):
            pipeline.abort_sweep(7)
        pipeline.begin_sweep()
        pipeline.submit(scan.frames[0], 0)
        pipeline.end_sweep()
        with pytest.raises(tomoprep.UsageError, match="wait for the results"):
            pipeline.process(scan.frames)
        with pipeline.wait(), pytest.raises(tomoprep.UsageError, match="release them"):
            pipeline.process(scan.frames)
        scan.check(pipeline.process(scan.frames))
    with pytest.raises(tomoprep.UsageError, match="closed"):
        pipeline.begin_sweep()


def test_other_threads_run_during_the_work():
    frames = np.ones((24, 1024, 1024), np.float32)
    stage = {"type": "gaussian", "sigma": 3, "iterations": 4}
    options = {"stages": [stage], "backend": "cpu", "threads": 1}
    with tomoprep.Pipeline((1024, 1024), np.float32, **options) as pipeline:
        worker = threading.Thread(target=pipeline.process, args=(frames,))
        ticks = [time.perf_counter()]
        worker.start()
        while worker.is_alive():
            time.sleep(0.001)
            ticks.append(time.perf_counter())
    assert np.diff(ticks).max() < (ticks[-1] - ticks[0]) / 2


@pytest.fixture
def ctrl_c():
    """A shell starts its background jobs with SIGINT ignored, and Python keeps to that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: os.kill(os.getpid(), signal.SIGINT)
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_ends_a_wait(scan, ctrl_c):
    with build(scan) as pipeline:
        threading.Timer(0.1, ctrl_c).start()
        start = time.perf_counter()
        with pytest.raises(KeyboardInterrupt):
            pipeline.wait(30)
        assert time.perf_counter() - start < 20
        scan.check(pipeline.process(scan.frames))
