"""Each fault of a view gets its own warning, which names the views."""

import warnings

import numpy as np
import pytest
from detector import SHAPE, Panel, load_json, save, tomoprep_command

import tomoprep

Y, X = np.indices(SHAPE)
DISC = np.hypot(X - 55, Y - 36) < 28


def warnings_of(frames, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tomoprep.process(frames, **options)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize(
    ("photons", "expected"),
    [
        (np.where(X < 9, 0, 3000), "a shadow along the border"),
        (np.zeros(SHAPE), "blank"),
        (np.where(DISC, 2, 3000), "photon starvation"),
        (np.where(abs(Y - 36) < 20, 2, 3000), "photon starvation"),
        (np.full(SHAPE, 4), "photon starvation"),
    ],
)
def test_pixels_with_no_signal_are_put_down_to_their_cause(backend, photons, expected):
    panel = Panel()
    options = {"backend": backend, **panel.maps()}
    (message,) = warnings_of(panel.read([photons]), **options)
    assert message.startswith(f"view 0: {expected}")
    # Between sound views, it may also get a flag.
    messages = warnings_of(
        panel.read([np.full(SHAPE, 3000), photons, np.full(SHAPE, 3000)]), **options
    )
    assert all(message.startswith("view 1: ") for message in messages)
    assert any(expected in message for message in messages)


def test_a_blank_view_that_field_replaces_is_still_told(backend):
    panel = Panel()
    options = {"stages": ["flat_field", "field", "log"], "settings": {"geometry.pixel_mm": 1}}
    (message,) = warnings_of(panel.read([3000, 0, 0]), backend=backend, **options, **panel.maps())
    assert message.startswith("views 1, 2: blank")


@pytest.mark.parametrize("options", [{"stages": ["log"]}, {"flat": 1}, {"flat": 9000}])
def test_a_second_logarithm_is_told(backend, options):
    lines = (3.0 * DISC + np.random.default_rng(0).normal(0, 0.01, SHAPE)).astype(np.float32)
    (message,) = warnings_of(lines, backend=backend, **options)
    assert "logarithm would be taken twice" in message
    (message,) = warnings_of(np.exp(-lines) * (X > 9), backend=backend, stages=["log"])
    assert "shadow" in message


def slab_sweep(shares):
    """Air on a share of each frame, beside a slab with a line integral of 2."""
    air = SHAPE[1] * np.reshape(shares, (-1, 1, 1)) > X
    return np.random.default_rng(1).poisson(8000 * np.where(air, 1, np.exp(-2))).astype(np.uint16)


def test_a_whole_stack_takes_its_air_level_from_later_views_too(backend, folder):
    frames = slab_sweep([0, 0, 0.1, 0.2, 0])
    with pytest.warns(tomoprep.DataWarning, match="views 0, 1, 4: no air") as caught:
        result = tomoprep.process(frames, flat="auto", backend=backend)
    assert len(caught) == 1
    np.testing.assert_allclose(result[..., 40:].mean(axis=(1, 2)), 2, atol=0.01)

    save(frames=frames)
    for output in ("out.tif", "out/"):
        tomoprep_command(f"run frames.npy --flat auto -o {output} --backend {backend}")
        assert np.array_equal(tomoprep.process(output, preset="none"), result)
    views = load_json("out.json")["views"]
    assert [view["flags"] for view in views] == [["no_air"]] * 2 + [[]] * 2 + [["no_air"]]
    np.testing.assert_allclose([view["air_level"] for view in views], 8000, rtol=0.005)


def test_a_stream_looks_back_for_its_air_level(backend):
    frames = slab_sweep([0, 0.1, 0, 0])
    frames[3] //= 2
    seen = []
    with tomoprep.Pipeline(SHAPE, flat="auto", backend=backend) as pipeline:
        pipeline.begin_sweep(mas=[2, 2, 2, 1])
        for number, frame in enumerate(frames):
            pipeline.submit(frame, number)
            with pipeline.wait() as result:
                seen.append((result.flags, round(result.air_level, -2)))
        with pytest.warns(tomoprep.DataWarning) as caught:
            pipeline.end_sweep()
    assert seen == [((), 1100), ((), 8000), (("no_air",), 8000), (("no_air",), 4000)]
    assert [str(one.message).split(":")[0] for one in caught] == ["views 2, 3", "view 0"]
