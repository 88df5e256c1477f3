"""Drawing data samples through mmengine's visualizer interface."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mmengine.dist import master_only
from mmengine.visualization import Visualizer

from vtspot.geometry.polygons import as_polygon
from vtspot.io.files import write_atomically
from vtspot.registry import VISUALIZERS
from vtspot.visualization.drawing import draw_tracks


def draw_instances(image: np.ndarray, instances: Any, min_score: float = 0.0) -> np.ndarray:
    """Return a BGR image with `gt_instances` or `pred_instances` drawn on it."""
    count = len(instances)
    ids = instances.instances_ids.tolist() if "instances_ids" in instances else range(count)
    rows = zip(
        ids,
        instances.get("texts", [""] * count),
        instances.get("polygons", []),
        instances.get("ignored", [False] * count),
        instances.get("scores", [1.0] * count),
    )
    visible = [
        (track_id, "(ignored)" if ignored else text, as_polygon(polygon))
        for track_id, text, polygon, ignored, score in rows
        if score >= min_score
    ]
    return draw_tracks(image, visible)


@VISUALIZERS.register_module()
class TextSpottingVisualizer(Visualizer):
    """Draws polygons, track ids and transcriptions: ground truth left, predictions right."""

    @master_only
    def add_datasample(
        self,
        name: str,
        image: np.ndarray,
        data_sample: Any = None,
        draw_gt: bool = True,
        draw_pred: bool = True,
        show: bool = False,
        wait_time: float = 0,
        out_file: str | None = None,
        pred_score_thr: float = 0.0,
        step: int = 0,
    ) -> np.ndarray:
        """Draw on an RGB image and return it, with the arguments of MMOCR's visualizers.

        The result goes to a window if `show`, to `out_file` if given, and else to the backends.
        """
        bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
        fields = {"gt_instances": draw_gt, "pred_instances": draw_pred}
        panels: Sequence[np.ndarray] = [
            draw_instances(bgr, data_sample.get(field), pred_score_thr)
            for field, is_drawn in fields.items()
            if is_drawn and field in (data_sample or ())
        ]
        drawn = np.hstack(panels or [bgr])
        self.set_image(cv2.cvtColor(drawn, cv2.COLOR_BGR2RGB))
        rgb = self._image
        if show:
            self.show(rgb, win_name=name, wait_time=wait_time)
        if out_file:
            with write_atomically(Path(out_file)) as path:
                path.write_bytes(cv2.imencode(Path(out_file).suffix, drawn)[1])
        elif not show:
            self.add_image(name, rgb, step)
        return rgb
