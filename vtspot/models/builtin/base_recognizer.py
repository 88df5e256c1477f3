"""The loss, decoding and export of the word recognizers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from mmengine.model import BaseModel
from torch import Tensor

from vtspot.datasets.caseless import CaselessText
from vtspot.models.losses.caseless import fold_case, merge_cases
from vtspot.models.ops.device import copy_to_device
from vtspot.models.preprocessors import CropDistorter
from vtspot.ocr.spotter import UNREADABLE
from vtspot.synthesis.crops import HEIGHT

from .export import export_as_ppocr


class BaseWordRecognizer(BaseModel):
    """A CTC recognizer of crops (N, in_channels, 32, W) from -1 to 1, padded on the right with 0.

    As in PP-OCR, class 0 is the blank and the last is the space. Subclasses implement
    :meth:`compute_logits`.

    Args:
        alphabet: The other classes. It must hold `UNREADABLE`, the target of unknown characters.
        in_channels: 1 for gray, or 3 for blue, green and red.
    """

    def __init__(self, alphabet: str, in_channels: int, **options: Any) -> None:
        preprocessor = CropDistorter(grayscale=in_channels == 1)
        super().__init__(**{"data_preprocessor": preprocessor, **options})
        self.in_channels = in_channels
        self.classes = ("", *alphabet, " ")
        self.class_indices = {character: index for index, character in enumerate(self.classes)}

    def compute_logits(self, crops: Tensor) -> Tensor:
        """Return (N, T, classes)."""
        raise NotImplementedError

    def forward(self, inputs: Tensor, texts: Sequence[str] = (), mode: str = "tensor") -> Any:
        """In mode ``tensor``, return probabilities (N, T, classes)."""
        logits = self.compute_logits(inputs)
        if mode == "loss":
            return {"loss_ctc": self.compute_loss(logits, texts)}
        if mode == "tensor":
            return logits.softmax(dim=2)
        return [
            {"pred_text": {"item": prediction}, "gt_text": {"item": text}}
            for prediction, text in zip(self.decode_logits(logits), texts)
        ]

    def decode_logits(self, logits: Tensor) -> list[str]:
        """Return the text of each crop's best path."""
        paths = (path.unique_consecutive().tolist() for path in logits.argmax(dim=2).cpu())
        return ["".join(self.classes[index] for index in path) for path in paths]

    def compute_loss(self, logits: Tensor, texts: Sequence[str]) -> Tensor:
        """Return the CTC loss per character, counting one more for the end of each text."""
        is_caseless = [isinstance(text, CaselessText) for text in texts]
        characters = "".join(
            fold_case(text, self.classes) if flag else text
            for text, flag in zip(texts, is_caseless)
        )
        unknown = self.class_indices[UNREADABLE]
        targets = [self.class_indices.get(character, unknown) for character in characters]
        total = F.ctc_loss(
            merge_cases(logits, is_caseless, self.classes).log_softmax(dim=2).transpose(0, 1),
            copy_to_device(torch.tensor(targets, dtype=torch.long), logits.device),
            [logits.shape[1]] * len(texts),
            [len(text) for text in texts],
            reduction="sum",
            zero_infinity=True,
        )
        return total / (len(targets) + len(texts))

    def export(self, directory: Path) -> None:
        """Write the graph and the settings that :class:`CTCRecognizer` runs."""
        preprocess = {"RecResizeImg": {"image_shape": [self.in_channels, HEIGHT, 2 * HEIGHT]}}
        postprocess = {"name": "CTCLabelDecode", "character_dict": list(self.classes[1:-1])}
        example = torch.rand(2, self.in_channels, HEIGHT, 96)
        export_as_ppocr(self, directory, example, [0, 3], preprocess, postprocess)


def get_content_mask(crops: Tensor) -> Tensor:
    """Return (N, 1, 1, W): 1 for a column of the crop, and 0 for one of padding."""
    return (crops.abs().amax(dim=(1, 2), keepdim=True) > 0).to(crops.dtype)


def compute_masked_mean(values: Tensor, mask: Tensor, dims: tuple[int, ...] = (2, 3)) -> Tensor:
    """Average `values` (N, C, H, W) over `dims`, without the columns where `mask` is 0."""
    content_ratio = mask.mean(dim=3, keepdim=True).clamp(min=1e-6)
    return (values * mask).mean(dim=dims, keepdim=True) / content_ratio


def standardize_crops(crops: Tensor, mask: Tensor) -> Tensor:
    """Give each channel zero mean and each crop unit variance. The padding stays 0."""
    crops = (crops - compute_masked_mean(crops, mask)) * mask
    return crops / (compute_masked_mean(crops * crops, mask, (1, 2, 3)) + 1e-3).sqrt()
