"""A TransDETR model behind the `QueryNetwork` protocol, and its export to ONNX."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from vtspot.models.layers.temporal import QueryState
from vtspot.models.ops.device import copy_to_device
from vtspot.ocr.exports import write_settings

from .base import copy_to_arrays
from .onnx import make_example_image, write_graph

if TYPE_CHECKING:
    from .transdetr import TransDETR


@dataclass(frozen=True)
class TorchQueryNetwork:
    """See :class:`vtspot.tracking.transdetr.QueryNetwork`."""

    model: TransDETR

    def decode_frame(
        self, image: np.ndarray | Tensor, state: Any
    ) -> tuple[np.ndarray, np.ndarray, Any, Any]:
        """Take BGR pixels (H, W, 3), or a normalized tensor (1, 3, H, W)."""
        with self.model.enter_inference():
            if isinstance(image, np.ndarray):
                image = self.model.normalize_image(image)
            scores, boxes, state, maps = self._decode_tensor(image, state)
        scores, boxes = copy_to_arrays([scores, boxes])
        return scores, boxes, state, maps

    def recognize_boxes(
        self, features: Any, size: tuple[int, int], boxes: np.ndarray
    ) -> np.ndarray:
        with self.model.enter_inference():
            return self.model.recognizer.recognize(features, size, boxes).cpu().numpy()

    def _decode_tensor(self, image: Tensor, tracks: QueryState | None) -> tuple:
        maps, memory = self.model.encode(image)
        predictions, state = self.model.step(memory, tracks)
        size = copy_to_device(torch._shape_as_tensor(image)[[3, 2, 3, 2]], image.device)
        boxes = torch.cat([predictions.boxes[-1] * size, predictions.angles[-1, :, None]], 1)
        return predictions.logits[-1].sigmoid(), boxes, state, maps

    def export(self, directory: Path) -> None:
        """Write both graphs and the settings. There a state is one row for each query."""
        model, recognizer = self.model, self.model.recognizer
        example = make_example_image(model.guidance.num_queries)
        state = self.decode_frame(example.numpy(), None)[2]
        widths = [tensor.shape[1] for tensor in state.get_tensors()]

        def decode_frame(pixels: Tensor, rows: Tensor) -> tuple[Tensor, ...]:
            tracks = QueryState(*rows.split(widths, 1))
            scores, boxes, state, maps = self._decode_tensor(model.normalize_image(pixels), tracks)
            fused = recognizer.fuse_maps(maps)[0].permute(1, 2, 0)
            return scores, boxes, torch.cat(state.get_tensors(), 1), fused

        def predict_characters(pooled: Tensor) -> Tensor:
            return recognizer.predict_characters(pooled.permute(0, 3, 1, 2))

        inputs = {"pixels": example, "state": torch.ones(3, sum(widths))}
        outputs = "scores", "boxes", "next_state", "fused_map"
        write_graph(directory / "step.onnx", model, decode_frame, inputs, outputs)
        inputs = {"pooled": torch.zeros(2, *recognizer.bins, recognizer.channels)}
        write_graph(
            directory / "recognizer.onnx", model, predict_characters, inputs, ["characters"]
        )
        layout = {"state_width": sum(widths), "bins": recognizer.bins}
        write_settings(directory, "TransDETR", model.get_spotter_settings() | layout)
