"""Running an ONNX graph on the CPU, through OpenVINO."""

import os
import platform
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vtspot.errors import InputError
from vtspot.threads import get_thread_count

from .cache import CompiledModelCache

#: Each channel's mean and standard deviation.
type Normalisation = tuple[list[float], list[float]]

_CPU_PROPERTIES = "FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES"
_CV_CPU_AVX_512F = 13


@cache
def _get_core() -> Any:
    import openvino

    return openvino.Core()


def is_low_precision_allowed() -> bool:
    """``VTSPOT_FP32=1`` disables bf16 and int8, and so gives the same results on every CPU."""
    return os.environ.get("VTSPOT_FP32") != "1"


def get_fast_precision() -> str | None:
    """Return ``bf16`` where this CPU has it, or else ``int8``, which is as fast but coarser.

    Arm gets neither. OpenVINO's default there is fp16, in which networks can overflow.
    """
    if not is_low_precision_allowed() or platform.machine().lower() not in ("x86_64", "amd64"):
        return None
    capabilities = _get_core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    # OpenVINO also lists BF16 for AVX2-VNNI-2, which converts bf16 but cannot compute in it.
    if "BF16" in capabilities and cv2.checkHardwareSupport(_CV_CPU_AVX_512F):
        return "bf16"
    return "int8" if "INT8" in capabilities else None


class OpenVinoBackend:
    """Compiles a graph at its first call, and again when the thread limit changes.

    The arguments are those of :class:`Graph`.
    """

    def __init__(
        self, path: Path, exact: bool, get_samples: Callable[[], Sequence[np.ndarray]] | None
    ) -> None:
        self.path = path
        self.exact = exact
        self.get_samples = get_samples
        self._request: Any = None
        self._thread_count = 0

    def infer(
        self, inputs: Sequence[np.ndarray], normalisation: Normalisation | None
    ) -> list[np.ndarray]:
        if self._thread_count != get_thread_count():
            self._request = self._load_model(normalisation).create_infer_request()
            self._thread_count = get_thread_count()
        return list(self._request.infer(inputs, share_inputs=True).values())

    def _load_model(self, normalisation: Normalisation | None) -> Any:
        precision = None if self.exact else get_fast_precision()
        if not (precision and self.get_samples):
            return self._build_model(precision, normalisation, [])
        samples = self.get_samples()
        conditions = repr([_describe_machine(), precision, normalisation]).encode()
        model_cache = CompiledModelCache(self.path.read_bytes(), conditions, *map(bytes, samples))
        if blob := model_cache.read():
            return _get_core().import_model(blob, "CPU", _get_settings(precision))
        compiled_model = self._build_model(precision, normalisation, samples)
        model_cache.write(compiled_model.export_model().getvalue())
        return compiled_model

    def _build_model(
        self,
        precision: str | None,
        normalisation: Normalisation | None,
        samples: Sequence[np.ndarray],
    ) -> Any:
        from .calibration import measure_input_ranges
        from .quantisation import quantise
        from .rewrites import add_preprocessing, simplify

        try:
            model = _get_core().read_model(str(self.path))
        except RuntimeError as error:
            raise InputError(self.path, "not an ONNX graph, or a damaged one") from error
        if normalisation:
            model = add_preprocessing(model, *normalisation)
        simplify(model)
        if samples and precision == "int8":
            quantise(model, measure_input_ranges(model, samples, _compile_model))
        return _compile_model(model, precision)


def _describe_machine() -> list[object]:
    """Return the properties that a compiled model depends on."""
    properties = (_get_core().get_property("CPU", key) for key in _CPU_PROPERTIES)
    return [_get_core().get_versions("CPU")["CPU"].build_number, *properties]


def _compile_model(model: Any, precision: str | None = None) -> Any:
    return _get_core().compile_model(model, "CPU", _get_settings(precision))


def _get_settings(precision: str | None) -> dict[str, object]:
    return {
        "INFERENCE_PRECISION_HINT": "bf16" if precision == "bf16" else "f32",
        "INFERENCE_NUM_THREADS": get_thread_count(),
        # Pinned threads of several workers would all run on the first core.
        "ENABLE_CPU_PINNING": False,
        # Kernels are cached for each input shape. The default lets them grow by hundreds of MB.
        "CPU_RUNTIME_CACHE_CAPACITY": "2500",
    }
