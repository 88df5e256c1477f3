"""The smallest directory tree that `MaterialsMixture` accepts."""

import cv2
import numpy as np
from PIL import ImageFont


def write_materials(directory):
    """Return the mixture's arguments: Pillow's font, one gray background, one word."""
    (directory / "default.ttf").write_bytes(ImageFont.load_default(10).font_bytes)
    (directory / "backgrounds").mkdir()
    cv2.imwrite(str(directory / "backgrounds/gray.jpg"), np.full((64, 64, 3), 99, np.uint8))
    (directory / "words.txt").write_text("harbour")
    return {
        "fonts": str(directory),
        "backgrounds": str(directory / "backgrounds"),
        "texts": [{"weight": 1, "vocabulary": "words", "files": [str(directory / "words.txt")]}],
    }
