import os
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # where the offscreen platform finds no system fonts
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(__file__).parent.parent / "resources" / "fonts"))
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    if config.getoption("numprocesses", None):  # the workers inherit this; their BLAS threads would compete for cores
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def write(tmp_path):
    """A function that writes text or bytes to a file in `tmp_path`, and returns its path."""

    def write_file(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def small_blocks(monkeypatch):
    """Shrink the block sizes, so that a file of a few hundred lines takes the code paths of a large one."""
    monkeypatch.setattr("pcadesk.io.detection.sampling.BLOCK_BYTES", 2000)
    monkeypatch.setattr("pcadesk.io.readers.delimited.MAX_VERBATIM_BYTES", 0)
    monkeypatch.setattr("pcadesk.io.detection.sampling._LINES_PER_WIDE_BLOCK", 1)
    monkeypatch.setattr("pcadesk.io.grid.MAX_SAMPLE_LINE_COUNT", 20)
