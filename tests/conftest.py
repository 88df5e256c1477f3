import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import vtspot  # noqa: F401  Turns telemetry off before a test imports a runtime.
from vtspot.runtime.openvino_backend import get_fast_precision

from .ppocr_weights import write_ppocr_weights

# Expected texts and tolerances are those of fp32, on any CPU.
os.environ["VTSPOT_FP32"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def reset_mmengine_singletons():
    """Drop mmengine's global logger, message hub and visualizer after each test.

    They are named by the second, so a quick next test would inherit them, and log to a stream
    that pytest has closed.
    """
    yield
    for module, name in (
        ("mmengine.logging.logger", "MMLogger"),
        ("mmengine.logging.message_hub", "MessageHub"),
        ("mmengine.visualization.visualizer", "Visualizer"),
    ):
        if module in sys.modules:
            getattr(sys.modules[module], name)._instance_dict.clear()


@pytest.fixture(scope="session")
def shared_data():
    directory = Path(__file__).parents[2] / "shared" / "data"
    if not directory.is_dir():
        pytest.skip(
            "needs the real videos and ground truth in ../shared/data, which are not distributed"
        )
    return directory


@pytest.fixture(scope="session")
def ppocr_weights(tmp_path_factory):
    return write_ppocr_weights(tmp_path_factory.mktemp("ppocr"))


@pytest.fixture
def user_cache(monkeypatch, tmp_path_factory):
    """An empty directory that stands for the user's cache."""
    directory = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: directory / name)
    return directory


@pytest.fixture
def bf16(monkeypatch, user_cache):
    monkeypatch.delenv("VTSPOT_FP32")
    if get_fast_precision() != "bf16":
        pytest.skip("needs a CPU with bf16 instructions")
    return user_cache


@pytest.fixture
def int8(monkeypatch, user_cache):
    monkeypatch.delenv("VTSPOT_FP32")
    if not get_fast_precision():
        pytest.skip("needs an x86 CPU")
    monkeypatch.setattr("vtspot.runtime.openvino_backend.get_fast_precision", lambda: "int8")
    return user_cache
