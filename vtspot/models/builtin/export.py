"""The ONNX export of the built-in detector and recognizers."""

import warnings
from pathlib import Path

import torch
import yaml
from torch import nn


def export_as_ppocr(
    model: nn.Module,
    directory: Path,
    example: torch.Tensor,
    dynamic_axes: list[int],
    preprocess: dict,
    postprocess: dict,
) -> None:
    """Write a model's graph and its settings, as PP-OCR lays them out."""
    with warnings.catch_warnings():
        # The newer exporter needs another package, and these graphs have no control flow.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            model,
            (example,),
            directory / "inference.onnx",
            input_names=["x"],
            dynamic_axes={"x": {axis: "NCHW"[axis] for axis in dynamic_axes}},
            opset_version=17,
            dynamo=False,
        )
    settings = {"PreProcess": {"transform_ops": [preprocess]}, "PostProcess": postprocess}
    text = yaml.safe_dump(settings, allow_unicode=True, default_flow_style=None, sort_keys=False)
    (directory / "inference.yml").write_text(text, "utf-8")
