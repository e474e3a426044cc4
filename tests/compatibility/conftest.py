from pathlib import Path

import pytest

RELEASES = sorted(Path(__file__).parent.glob("v*/"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param
