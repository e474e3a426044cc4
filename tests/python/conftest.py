import importlib
import os

import numpy as np
import pytest

import tomoprep


def need_gpu():
    try:
        tomoprep.Pipeline((1, 1), preset="none", backend="cuda").close()
    except tomoprep.DeviceError as error:
        if os.environ.get("TOMOPREP_REQUIRE_GPU") == "1":
            pytest.fail(str(error))
        pytest.skip(str(error))


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    if request.param == "cuda":
        need_gpu()
    return request.param


@pytest.fixture(params=["cupy", "torch"])
def library(request):
    need_gpu()
    if os.environ.get("TOMOPREP_REQUIRE_GPU") == "1":
        return importlib.import_module(request.param)
    return pytest.importorskip(request.param)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


class Scan:
    def __init__(self):
        random = np.random.default_rng(3)
        self.frames = random.integers(1000, 3000, (11, 37, 53), np.uint16)
        self.darks = random.integers(90, 110, (3, 37, 53), np.uint16)
        self.flat = random.uniform(3000, 3300, (37, 53))
        self.maps = {"dark": self.darks, "flat": self.flat}
        dark = self.darks.mean(axis=0)
        self.truth = -np.log((self.frames - dark) / (self.flat - dark))

    def check(self, result, views=slice(None)):
        np.testing.assert_allclose(result, self.truth[views], atol=2e-6, rtol=1e-5)
        assert result.shape == self.truth[views].shape


@pytest.fixture
def scan():
    return Scan()
