"""Render the images on which exported networks are calibrated for int8."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from vtspot import PACKAGE_ROOT
from vtspot.cli import main as vtspot


def render_images(*options: str) -> list[np.ndarray]:
    """Return the images that `vtspot synth` writes with these options."""
    with TemporaryDirectory() as directory:
        vtspot(["synth", *options, "--output", directory])
        return [cv2.imread(str(path)) for path in sorted(Path(directory).rglob("*.jpg"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=PACKAGE_ROOT / "weights" / "samples")
    directory = parser.parse_args().output
    directory.mkdir(parents=True, exist_ok=True)

    scene_options = ("images", "--count", "3", "--size", "320x192")
    small_text = render_images(*scene_options, "--seed", "5", "--text-height", "8", "40")
    large_text = render_images(
        *scene_options, "--seed", "6", "--text-height", "20", "120", "--signs", "1", "3"
    )
    cv2.imwrite(str(directory / "scenes.jpg"), np.vstack(small_text + large_text))

    crops = render_images("words", "--count", "24", "--seed", "5")
    words = [cv2.resize(crop, (128, 48)) for crop in crops]
    rows = [np.hstack(words[start : start + 3]) for start in range(0, len(words), 3)]
    cv2.imwrite(str(directory / "words.jpg"), np.vstack(rows))


if __name__ == "__main__":
    main()
