"""A flat panel with noise and lag, and the executable, for tests on data as detectors give it."""

import json
import subprocess
from pathlib import Path

import numpy as np

SHAPE = (72, 110)


class Panel:
    def __init__(self, seed=0, read_noise=3.0):
        self.random = np.random.default_rng(seed)
        self.gain = self.random.uniform(0.9, 1.1, SHAPE)
        self.offset = self.random.normal(400, 10, SHAPE)
        self.read_noise = read_noise

    def read(self, photons):
        """`photons` has a number or an image for each frame."""
        photons = np.asarray(photons, float)
        photons = photons[:, None, None] if photons.ndim == 1 else photons
        caught = self.random.poisson(photons * np.ones(SHAPE))
        counts = self.random.normal(caught * self.gain + self.offset, self.read_noise)
        return counts.round().clip(0, 65535).astype(np.uint16)

    def maps(self, photons=6000, frames=8):
        return {"dark": self.read([0] * frames), "flat": self.read([photons] * frames)}


def with_lag(photons):
    """Each frame leaves 2% of itself to the next, and a trail that falls as a power of time."""
    photons = np.asarray(photons, float)
    trail = np.r_[1, 0.02 / np.arange(1, len(photons)) ** 1.2]
    return np.convolve(photons, trail)[: len(photons)]


def _changing_one_view(change):
    def plant(frames, view):
        faulty = frames.copy()
        faulty[view] = change(frames, view, np.percentile(frames, 0.5))
        return faulty

    return plant


def _with_motion(frames, view):
    """The object moves three pixels before this view, and stays there. The detector does not."""
    faulty = frames.copy()
    faulty[view:, 40:-40] = np.roll(frames[view:], 3, axis=1)[:, 40:-40]
    return faulty


def _half_read(frames, view, _):
    return np.where(np.arange(frames.shape[1])[:, None] < frames.shape[1] // 2, frames[view], 0)


FAULTS = {
    "blank": _changing_one_view(lambda frames, view, dark: dark + frames[view] % 7),
    "partial": _changing_one_view(_half_read),
    "duplicate": _changing_one_view(lambda frames, view, _: frames[view - 1]),
    "exposure": _changing_one_view(lambda frames, view, dark: (frames[view] + dark) / 2),
    "motion": _with_motion,
}


def save(**arrays):
    for name, array in arrays.items():
        np.save(name, array)


def tomoprep_command(line, status=0):
    done = subprocess.run(["tomoprep", *line.split()], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done


def load_json(path):
    return json.loads(Path(path).read_text())
