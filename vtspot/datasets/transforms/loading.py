"""The first and the last step of a training pipeline."""

import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmdet.structures import DetDataSample, TrackDataSample
from mmocr.datasets.transforms import LoadImageFromFile, PackTextDetInputs

from vtspot.errors import InputError
from vtspot.geometry.polygons import as_polygon
from vtspot.registry import TRANSFORMS

from .frames import get_frames, set_polygons
from .orientation import orient_words


@TRANSFORMS.register_module()
class LoadClip(BaseTransform):
    """Read each frame's ``img_path`` and ``instances`` into the keys that :mod:`.frames` lists.

    A frame that already has ``img`` and ``img_shape`` keeps them.

    Args:
        orient_words: Find the reading direction of sideways words; see :mod:`.orientation`.
    """

    def __init__(self, orient_words: bool = True) -> None:
        self.orient_words = orient_words
        # Annotations refer to the stored pixels, whatever a camera's orientation tag says.
        self.load_image = LoadImageFromFile(color_type="color_ignore_orientation")

    def transform(self, results: dict) -> dict:
        frames = get_frames(results)
        for frame in frames:
            try:
                if "img" not in frame:
                    self.load_image(frame)
            except Exception as error:  # OpenCV has an error class of its own.
                cause = getattr(error, "strerror", None) or "is not an image"
                raise InputError(frame["img_path"], cause) from error
            if frame["img_shape"] != frames[0]["img_shape"]:
                raise InputError(frame["img_path"], "differs in size from the frame before it")
            words = frame.pop("instances")
            set_polygons(frame, [as_polygon(word["polygon"]) for word in words])
            ids = [word.get("instance_id", position) for position, word in enumerate(words)]
            frame.update(
                gt_bboxes_labels=np.zeros(len(words), np.int64),
                gt_texts=[word.get("text") or "" for word in words],
                gt_ignored=np.array([word.get("ignore", False) for word in words], bool),
                gt_instances_ids=np.array(ids, np.int64),
                scale_factor=(1.0, 1.0),
                flip=False,
                flip_direction=None,
            )
        if self.orient_words:
            orient_words(frames)
        return results


@TRANSFORMS.register_module()
class PackClipInputs(BaseTransform):
    """Pack a clip for mmdet's `TrackDataPreprocessor`.

    ``inputs`` is (T, 3, H, W). ``data_samples[t].gt_instances`` has what `PackTextDetInputs`
    gives for an image, and ``instances_ids``.
    """

    def __init__(self) -> None:
        self.pack_frame = PackTextDetInputs()

    def transform(self, results: dict) -> dict:
        images, samples = [], []
        for frame in get_frames(results):
            packed = self.pack_frame(frame)
            instances = packed["data_samples"].gt_instances
            instances.instances_ids = torch.from_numpy(frame["gt_instances_ids"])
            images.append(packed["inputs"])
            metainfo = packed["data_samples"].metainfo
            samples.append(DetDataSample(metainfo=metainfo, gt_instances=instances))
        clip = TrackDataSample(video_data_samples=samples)
        return {"inputs": torch.stack(images), "data_samples": clip}
