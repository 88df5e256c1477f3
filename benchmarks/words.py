"""Word accuracy of a model's recognizer on crops: letters and digits, with case ignored."""

import argparse
import re
from pathlib import Path

import cv2
import numpy as np

from vtspot.apis.zoo import load_config
from vtspot.io.word_crops import read_word_crops
from vtspot.registry import SPOTTERS


def normalize_label(text: str) -> str:
    """Keep letters and digits, in lower case."""
    return re.sub("[^a-z0-9]", "", text.lower())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crops", type=Path, nargs="+", help="directories or zips with labels.tsv")
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--weights")
    args = parser.parse_args()
    config = load_config(args.model).model.recognizer
    recognizer = SPOTTERS.build({**config, "weights": args.weights})
    for path in args.crops:
        files, labels = zip(*read_word_crops(path))
        results = recognizer(
            [cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR) for file in files]
        )
        correct_count = sum(
            normalize_label(result.text) == normalize_label(label)
            for result, label in zip(results, labels)
        )
        print(f"{path.name}: {correct_count} of {len(labels)}, {correct_count / len(labels):.1%}")


if __name__ == "__main__":
    main()
