"""A whole stack in one call, and then the same frames one by one, as a detector would send them."""

import sys

import numpy as np

import tomoprep

VIEWS, ROWS, COLUMNS = 15, 256, 320
OPTIONS: tomoprep.Options = {
    "preset": "fbp",
    "dark": 400,
    "flat": 12400,
    "settings": {"geometry.pixel_mm": 0.5, "geometry.source_to_detector_mm": 650},
}


def main() -> int:
    frames = np.random.default_rng(1).integers(2000, 12000, (VIEWS, ROWS, COLUMNS), np.uint16)
    angles = np.linspace(-7.5, 7.5, VIEWS)
    whole = tomoprep.process(frames, **(OPTIONS | {"angles": angles}))

    same = 0
    with tomoprep.Pipeline((ROWS, COLUMNS), np.uint16, **OPTIONS) as pipeline:
        pipeline.begin_sweep(angles=angles)
        for number, frame in enumerate(frames):
            pipeline.submit(frame, number)
            result = pipeline.wait(timeout=10)
            if result is not None and result.outcome == "done":
                with result:
                    same += np.array_equal(result.array, whole[result.view])
        pipeline.end_sweep()
        print(f"{same} of {VIEWS} frames are the same, on the {pipeline.backend} back end")
    return 0 if same == VIEWS else 1


if __name__ == "__main__":
    sys.exit(main())
