"""Checking each component of an installation."""

import platform
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.metadata import distributions, version
from itertools import islice
from typing import NamedTuple

_REINSTALL = "Run `pip install --force-reinstall .` in the vtspot directory."
_REINSTALL_MMENGINE = (
    "Run `pip install --force-reinstall --no-deps mmengine==0.10.7 mmengine-lite==0.10.7`, or give "
    "vtspot its own environment and reinstall your mmengine."
)
_FULL_STACK = (
    "Needed for training, TransDETR and TESTR. `python scripts/check.py` sets it up in .venv."
)


class CheckResult(NamedTuple):
    """The outcome of one check. A `required` one that fails makes `vtspot doctor` exit with 1."""

    component: str
    passed: bool
    detail: str
    required: bool
    remedy: str


def run_checks() -> Iterator[CheckResult]:
    checks: list[tuple[str, Callable[[], str], bool, str]] = [
        ("vtspot", _check_python, True, _REINSTALL),
        (
            "OpenCV",
            _check_opencv,
            True,
            "Run `pip install --force-reinstall --no-deps opencv-python-headless`.",
        ),
        ("mmengine", _check_mmengine, True, _REINSTALL_MMENGINE),
        ("video", _check_codecs, True, _REINSTALL),
        ("runtime", _check_runtime, True, _REINSTALL),
        ("builtin model", lambda: _check_model("builtin"), True, _REINSTALL),
        (
            "ppocr model",
            lambda: _check_model("ppocr"),
            False,
            "Connect to huggingface.co once, or pass --weights DIR.",
        ),
        ("torch", _check_torch, False, _FULL_STACK),
        (
            "mmcv ops",
            _check_mmcv_ops,
            False,
            "Install the wheel that `python scripts/build_mmcv.py` compiles for this torch.",
        ),
        ("OpenMMLab", _check_openmmlab, False, _FULL_STACK),
        ("Ray", lambda: version("ray"), False, "Needed for --ray only: `pip install ray`."),
    ]
    for component, check, required, remedy in checks:
        try:
            passed, detail = True, check()
        except Exception as error:  # A broken library can raise anything.
            passed, detail = False, str(error).strip().partition("\n")[0] or type(error).__name__
        yield CheckResult(component, passed, detail, required, remedy)


def _check_python() -> str:
    return f"{version('vtspot')}, Python {platform.python_version()} on {platform.machine()}"


def _check_opencv() -> str:
    import cv2

    return f"{cv2.__version__}, {cv2.getNumThreads()} threads"


def _check_mmengine() -> str:
    """Both distributions install the same package, so pip lets either overwrite the other."""
    import mmengine

    installed = {
        name: distribution.version
        for name in ("mmengine", "mmengine-lite")
        for distribution in islice(distributions(name=name), 1)
    }
    for name, expected in installed.items():
        if expected != mmengine.__version__:
            raise RuntimeError(
                f"{name} {expected} is installed, but was overwritten with {mmengine.__version__}"
            )
    return f"{mmengine.__version__}, from {' and '.join(installed)}"


def _check_codecs() -> str:
    import av

    for codec in ("h264", "hevc", "vp9"):
        av.Codec(codec)
    return f"PyAV {av.__version__} with H.264, HEVC and VP9"


def _check_runtime() -> str:
    from vtspot.runtime.openvino_backend import get_fast_precision

    return f"OpenVINO {version('openvino')}, computing in {get_fast_precision() or 'fp32'}"


def _check_model(model: str) -> str:
    import numpy as np
    from PIL import Image, ImageDraw

    from .inferencer import VideoTextInferencer

    image = Image.new("RGB", (320, 96), "white")
    ImageDraw.Draw(image).text((80, 24), "Welcome", "black", font_size=36)
    texts = [track.text for track in VideoTextInferencer(model)(np.asarray(image)).tracks]
    if texts != ["Welcome"]:
        raise RuntimeError(f"recognized a test image of 'Welcome' as {texts}")
    return "recognizes a test image"


def _check_torch() -> str:
    import torch

    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    return f"{torch.__version__}, {device}"


def _check_mmcv_ops() -> str:
    import torch
    from mmcv.ops import RoIAlignRotated

    device = "cuda" if torch.cuda.is_available() else "cpu"
    box = torch.tensor([[0.0, 2, 2, 2, 2, 0]], device=device)
    RoIAlignRotated(2, 1)(torch.ones(1, 1, 4, 4, device=device), box)
    return f"{version('mmcv')}, compiled for {device}"


def _check_openmmlab() -> str:
    import_module("vtspot.engine")
    return ", ".join(f"{name} {version(name)}" for name in ("mmengine", "mmdet", "mmocr"))
