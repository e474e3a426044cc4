import subprocess
import sys

import numpy as np
import pytest

import tomoprep

ON_DEVICE = {"frame_memory": "device", "result_memory": "device"}


def up(library, array):
    return library.asarray(array, **({"device": "cuda"} if library.__name__ == "torch" else {}))


def down(array):
    return array.get() if hasattr(array, "get") else array.cpu().numpy()


def address(array):
    return array.__cuda_array_interface__["data"][0]


def test_arrays_go_in_and_out_on_the_device(scan, library):
    frames = up(library, scan.frames)
    result = tomoprep.process(frames, dark=scan.darks, flat=up(library, scan.flat))
    assert type(result) is type(frames)
    scan.check(down(result))
    scan.check(down(tomoprep.process(frames[3], **scan.maps)), 3)

    wide = up(library, np.zeros((11, 37, 60), np.float32))
    tomoprep.process(frames, out=wide[:, :, 3:56], **scan.maps)
    scan.check(down(wide)[:, :, 3:56])
    assert not down(wide)[:, :, 56:].any()
    scan.check(tomoprep.process(frames, out=np.empty((11, 37, 53), np.float32), **scan.maps))


def test_a_stream_on_the_device_shares_its_memory(scan, library):
    with tomoprep.Pipeline((37, 53), queue=11, **ON_DEVICE, **scan.maps) as pipeline:
        pipeline.begin_sweep()
        with pytest.raises(tomoprep.UsageError, match="must be on the device"):
            pipeline.submit(scan.frames[0], 0)
        for view in range(11):
            pipeline.submit(up(library, scan.frames[view]), view)  # No other reference is kept.
        for view in range(11):
            with pipeline.wait(60) as result:
                array = library.from_dlpack(result.array)
                assert address(array) == address(library.from_dlpack(result.array))
                scan.check(down(array), view)


def test_frames_are_ordered_after_the_librarys_current_stream(library):
    is_torch = library.__name__ == "torch"
    stream = library.cuda.Stream() if is_torch else library.cuda.Stream(non_blocking=True)
    frames = up(library, np.zeros((8, 2048, 2048), np.float32))
    with tomoprep.Pipeline((2048, 2048), np.float32, preset="none", **ON_DEVICE) as pipeline:
        with library.cuda.stream(stream) if is_torch else stream:
            for _ in range(500):
                frames += 1
            result = pipeline.process(frames)
        assert (down(result) == 500).all()


LOSE_THE_GPU = """
import cupy, tomoprep
frames = cupy.ones((3, 8, 8), "float32")
pipeline = tomoprep.Pipeline((8, 8), "float32", preset="none", frame_memory="device")
pipeline.begin_sweep()
pipeline.submit(frames[0], 0)
print(pipeline.wait(60).outcome)
cupy.RawKernel('''extern "C" __global__ void fail() {
    for (long long start = clock64(); clock64() - start < 1000000000;) {}
    __trap();
}''', "fail")((1,), (1,), ())
for view in (1, 2):
    pipeline.submit(frames[view], view)
print(pipeline.wait(60).outcome, pipeline.wait(60).outcome)
try:
    pipeline.wait()
except tomoprep.FatalError as error:
    print(error)
pipeline.close()
print("closed")
"""


@pytest.mark.parametrize("library", ["cupy"], indirect=True)
def test_a_context_that_another_kernel_kills_gives_a_fatal_error(library):
    done = subprocess.run(
        [sys.executable, "-c", LOSE_THE_GPU], capture_output=True, text=True, timeout=120
    )
    lines = done.stdout.splitlines()
    assert lines[:2] == ["done", "failed failed"], done.stderr
    assert lines[2].startswith("CUDA failed to")
    assert lines[3] == "closed"
