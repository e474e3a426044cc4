"""Presets over configured stages, several files, and lists that are run in parts."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from detector import Panel, load_json, save, tomoprep_command

import tomoprep

pytestmark = pytest.mark.usefixtures("folder")

GEOMETRY = """
[input]
domain = "counts"
[geometry]
pixel_mm = 0.5
source_to_detector_mm = 300
sweep_axis = "x"
chest_wall = "top"
angles_deg = { first = -10, last = 20, count = 4 }
reverse_angles = true
"""
REQUIRED = {
    "lag": "decay = [1]\nweight = [0.1]",
    "polynomial": "coefficients = [0, 1]",
    "bin": "factor = 2",
    "flip": "axis = 'x'",
    "gaussian": "sigma = 1",
    "deglare": "fraction = 0.1\nrange_mm = 2",
}


def write_config(name, stages, tables=GEOMETRY):
    blocks = [f"[[stage]]\ntype = '{kind}'\n{REQUIRED.get(kind, '')}\n" for kind in stages.split()]
    Path(name).write_text(tables + "".join(blocks))


@pytest.fixture(autouse=True)
def frames(folder):
    counts = Panel().read([3000] * 4)
    counts[:, 30:32, 40:42] = 0
    save(frames=counts)


def resolved(options):
    return tomllib.loads(tomoprep_command(f"plan frames.npy --flat 6000 {options}").stdout)


@pytest.mark.parametrize(
    ("configured", "preset", "expected"),
    [
        ("lag deglare", "fbp", "flat_field bad_pixels lag deglare field log cosine_weight ramp"),
        ("polynomial", "line-integrals", "flat_field bad_pixels log polynomial"),
        ("polynomial flat_field bin", "line-integrals", "polynomial flat_field bad_pixels bin log"),
        (
            "flat_field log normalize",
            "fbp",
            "flat_field bad_pixels field log normalize cosine_weight ramp",
        ),
        (
            "lag log cosine_weight flip ramp gaussian",
            "line-integrals",
            "flat_field bad_pixels lag log flip",
        ),
        ("flat_field lag log", "none", ""),
    ],
)
def test_a_preset_keeps_the_configured_stages_before_its_end(configured, preset, expected):
    write_config("c.toml", configured)
    stages = resolved(f"-c c.toml --preset {preset}")["stage"]
    assert [stage["type"] for stage in stages] == expected.split()
    assert all(stage["weight"] == [0.1] for stage in stages if stage["type"] == "lag")


def test_a_later_file_wins_key_by_key_and_replaces_the_stages():
    write_config("a.toml", "flat_field lag log")
    write_config("b.toml", "", "[geometry]\npixel_mm = 2\nsource_foot_px = [3, 4]\n")
    write_config("c.toml", "flat_field", "")
    both = resolved("-c a.toml -c b.toml")
    assert len(both["stage"]) == 3
    assert both["geometry"]["pixel_mm"] == 2
    assert both["geometry"]["reverse_angles"]
    assert "chest_wall" not in both["geometry"]
    assert len(resolved("-c a.toml -c b.toml -c c.toml")["stage"]) == 1
    report = tomoprep.run("frames.npy", "out.npy", config=["b.toml", "a.toml"], flat=6000)
    assert report["geometry"]["pixel_mm"] == [0.5, 0.5]
    assert [file["role"] for file in report["inputs"]].count("configuration") == 2


def test_a_list_gives_the_same_whole_and_in_parts(backend):
    parts = ["flat_field bin", "flip transpose", "log cosine_weight", "ramp"]
    write_config("whole.toml", " ".join(parts))
    tomoprep_command(f"run frames.npy -c whole.toml --flat 6000 -o whole.npy --backend {backend}")
    source = "frames.npy --flat 6000"
    for number, stages in enumerate(parts):
        write_config("part.toml", stages)
        tomoprep_command(f"run {source} -c part.toml -o {number}.npy --backend {backend}")
        source = f"{number}.npy"
    np.testing.assert_allclose(np.load(source), np.load("whole.npy"), atol=1e-4)
    assert load_json(f"{source}.json")["geometry"] == load_json("whole.npy.json")["geometry"]


def test_a_value_that_differs_from_an_earlier_run_wins():
    write_config("c.toml", "flat_field bin log")
    tomoprep_command("run frames.npy -c c.toml --flat 6000 -o a.npy")
    settings = {"geometry.pixel_mm": 0.7, "geometry.reverse_angles": False}
    report = tomoprep.run("a.npy", "b.npy", config="c.toml", preset="none", settings=settings)
    assert report["geometry"]["pixel_mm"] == [0.7, 0.7]
    assert report["geometry"]["angles_deg"] == [-10, 0, 10, 20]
    assert "line_integral" in tomoprep_command("run a.npy -c c.toml --flat 1 -o c.npy", 2).stderr


@pytest.mark.parametrize(
    ("trajectory", "given", "expected"),
    [
        ("arc", [340, 350, 0, 10], [-20, -10, 0, 10]),
        ("linear", {"first": 15, "last": 345}, [15, 5, -5, -15]),
        ("circular", [200, 300, 40, 140], [200, 300, 400, 500]),
        ("circular", [-170, 170, 150, 130], [-170, -190, -210, -230]),
        ("arc", [0, 90, 180, 270], [0, 90, 180, 270]),
    ],
)
def test_angles_are_unwrapped(trajectory, given, expected):
    settings = {"geometry.trajectory": trajectory, "geometry.angles_deg": given}
    report = tomoprep.run("frames.npy", "out.npy", preset="none", settings=settings)
    assert report["geometry"]["angles_deg"] == expected


def test_counted_angles_are_for_that_many_views():
    settings = {"geometry.angles_deg": {"first": -10, "last": 10, "count": 5}}
    with pytest.raises(tomoprep.DataError, match="5 values but the input has 4 views"):
        tomoprep.process("frames.npy", preset="none", settings=settings)
    with tomoprep.Pipeline((2, 2), preset="none", settings=settings) as pipeline:
        pipeline.begin_sweep()
        with pytest.warns(tomoprep.DataWarning, match="5 views missing"):
            pipeline.end_sweep()
