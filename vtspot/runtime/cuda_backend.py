"""Running an ONNX graph on an NVIDIA GPU, through ONNX Runtime."""

from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np

from vtspot.errors import InputError, UsageError
from vtspot.threads import get_thread_count

from .openvino_backend import Normalisation

PROVIDER = "CUDAExecutionProvider"
_LOG_SEVERITY_FATAL = 4


class CudaBackend:
    """An ONNX Runtime session on GPU `device_index`. It never falls back to the CPU."""

    def __init__(self, path: Path, device_index: int) -> None:
        remedy = "uninstall onnxruntime if you have it, and install vtspot with its [cuda] extra"
        try:
            import onnxruntime
        except ImportError as error:
            raise UsageError(f"--device cuda needs onnxruntime-gpu: {remedy}") from error
        if PROVIDER not in onnxruntime.get_available_providers():
            raise UsageError(f"this ONNX Runtime has no {PROVIDER}: {remedy}")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = get_thread_count()
        options.log_severity_level = _LOG_SEVERITY_FATAL
        onnxruntime.set_default_logger_severity(_LOG_SEVERITY_FATAL)
        # The default search times every convolution algorithm again for each new input shape.
        provider_options = {"device_id": device_index, "cudnn_conv_algo_search": "HEURISTIC"}
        # Both calls print their failures, and the second then creates a CPU session.
        with redirect_stdout(StringIO()):
            onnxruntime.preload_dlls()
            try:
                self.session = onnxruntime.InferenceSession(
                    path, options, providers=[(PROVIDER, provider_options)]
                )
            except Exception as error:  # Its error classes have no common base.
                cause = str(error).strip().splitlines()[0]
                raise InputError(path, f"ONNX Runtime cannot load it: {cause}") from error
        if PROVIDER not in self.session.get_providers():
            raise UsageError(
                f"ONNX Runtime cannot use cuda:{device_index}: check that `nvidia-smi` lists that "
                "GPU, and that its driver supports the CUDA version of onnxruntime-gpu"
            )
        self.session.disable_fallback()
        self._input_names = [entry.name for entry in self.session.get_inputs()]

    def infer(
        self, inputs: Sequence[np.ndarray], normalisation: Normalisation | None
    ) -> list[np.ndarray]:
        if normalisation:
            mean, deviation = np.array(normalisation, np.float32)[..., None, None]
            pixels = inputs[0].transpose(0, 3, 1, 2).astype(np.float32, order="C")
            pixels -= mean
            pixels /= deviation
            inputs = [pixels]
        try:
            return self.session.run(None, dict(zip(self._input_names, inputs, strict=True)))
        except Exception as error:
            raise RuntimeError(str(error)) from error
