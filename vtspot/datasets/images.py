"""Images with their words."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from mmocr.datasets import OCRDataset

from vtspot.errors import InputError
from vtspot.geometry.polygons import as_polygon
from vtspot.registry import DATASETS

from .holdout import require_data_root, split_holdout


@DATASETS.register_module()
class ImageTextDataset(OCRDataset):
    """The images of a prepared directory, `data_root`, or of any file in MMOCR's format.

    Args:
        holdout: The fraction of images that is excluded, or with `test_mode` the only one used.
    """

    def __init__(
        self, ann_file: str = "annotations.json", holdout: float = 0.0, **options: Any
    ) -> None:
        require_data_root(options.get("data_root", ""))
        self.holdout = holdout
        super().__init__(ann_file=ann_file, **options)

    def load_data_list(self) -> list[dict]:
        """Omit the file's metainfo: `ConcatDataset` joins only sets that agree in it."""
        try:
            entries = json.loads(Path(self.ann_file).read_bytes())["data_list"]
            images = [self.parse_data_info(entry) for entry in entries]
        except OSError as error:
            cause = f"{error.strerror}; `vtspot convert` or `vtspot synth` writes it"
            raise InputError(self.ann_file, cause) from error
        except (AssertionError, KeyError, TypeError, ValueError) as error:
            raise InputError(self.ann_file, f"is not in MMOCR's format: {error}") from error
        if not images:
            raise InputError(self.ann_file, "lists no images")
        return split_holdout(images, self.holdout, self.test_mode, self.ann_file)

    def parse_data_info(self, entry: dict) -> dict:
        for number, word in enumerate(entry["instances"], 1):
            try:
                polygon = as_polygon(word["polygon"])
                is_valid = len(polygon) >= 3 and np.isfinite(polygon).all()
            except KeyError, ValueError:
                is_valid = False
            if not is_valid:
                cause = f"{entry['img_path']}, object {number}: its polygon is not 3 or more points"
                raise InputError(self.ann_file, cause)
        return super().parse_data_info(entry)
