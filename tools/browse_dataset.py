"""Draw a data set's samples as its pipeline hands them to the model, a clip's frames in a row."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vtspot.cli.tools import build_config_parser, read_config, run_tool
from vtspot.errors import InputError
from vtspot.geometry.polygons import as_polygon
from vtspot.io.files import write_atomically
from vtspot.visualization.drawing import draw_tracks


def draw_frame(pixels: Any, sample: Any) -> np.ndarray:
    """Draw on a tensor (C, H, W). A dot marks each first vertex, and ignored words say so."""
    from vtspot.engine.visualizer import draw_instances

    image = np.ascontiguousarray(pixels.expand(3, -1, -1).permute(1, 2, 0), np.uint8)
    if "gt_text" in sample:  # A word crop: its label goes on a strip above it.
        corner = as_polygon([0, 20] * 4)
        framed = np.pad(image, [(20, 0), (0, 100), (0, 0)])
        return draw_tracks(framed, [(0, sample.gt_text.item, corner)])
    image = draw_instances(image, sample.gt_instances)
    for polygon in map(as_polygon, sample.gt_instances.polygons):
        cv2.circle(image, polygon[0].round().astype(int).tolist(), 3, (0, 0, 255), cv2.FILLED)
    return image


def main() -> None:
    parser = build_config_parser(__doc__)
    parser.add_argument("-o", "--output-dir", type=Path, default="outputs/browse")
    parser.add_argument("-n", "--show-number", type=int, default=16, help="samples to draw")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    config = read_config(args)
    if not config.get("train_dataloader"):
        raise InputError(args.config, "has no train_dataloader")

    from mmengine.registry import init_default_scope
    from mmengine.runner import set_random_seed

    from vtspot.registry import DATASETS

    init_default_scope(config.default_scope)
    set_random_seed(args.seed)
    dataset = DATASETS.build(config.train_dataloader.dataset)
    indices = np.random.permutation(len(dataset))[: args.show_number].tolist()
    for index in indices:
        item = dataset[index]
        pixels, sample = item["inputs"], item["data_samples"]
        frames = zip(pixels, sample.video_data_samples) if pixels.ndim == 4 else [(pixels, sample)]
        row = np.hstack([draw_frame(*frame) for frame in frames])
        with write_atomically(args.output_dir / f"{index:06}.jpg") as path:
            path.write_bytes(cv2.imencode(".jpg", row)[1])
    print(f"Wrote {len(indices)} images to {args.output_dir}")


if __name__ == "__main__":
    run_tool(main)
