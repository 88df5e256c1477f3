"""Videos with their text tracks: short clips for training, whole videos for testing."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.dataset import BaseDataset

from vtspot.errors import InputError
from vtspot.io.prepared import load_prepared
from vtspot.registry import DATASETS
from vtspot.structures import VideoResult

from .holdout import require_data_root, split_holdout


class ClipLength:
    """A number of frames in shared memory, so that a hook can change it under running workers."""

    def __init__(self, frames: int) -> None:
        self._frames = torch.zeros((), dtype=torch.long).share_memory_()
        self.set(frames)

    def get(self) -> int:
        return int(self._frames)

    def set(self, frames: int) -> None:
        if frames < 1:
            raise ValueError(f"a clip needs at least one frame, not {frames}")
        self._frames.fill_(frames)


def sample_clip(first: int, frame_count: int, length: int, max_interval: int) -> np.ndarray:
    """Return `length` evenly spaced frames of one video, from `first` or as near it as fits.

    A video shorter than the clip repeats its last frame.
    """
    largest_interval = (frame_count - 1) // max(length - 1, 1)
    interval = np.random.randint(1, np.clip(largest_interval, 1, max_interval) + 1)
    offsets = np.arange(length) * interval
    first = max(0, min(first, frame_count - 1 - offsets[-1]))
    return np.minimum(first + offsets, frame_count - 1)


@DATASETS.register_module()
class VideoTextDataset(BaseDataset):
    """The videos of a prepared directory.

    For training there is a clip for each frame, with or without text. The pipeline gets
    ``{"frames": [...]}``, each frame with MMOCR's keys ``img_path`` and ``instances``. With
    ``test_mode=True`` there is a :class:`Sample` for each video, and no pipeline.

    Args:
        data_root: The directory of one split.
        clip_length: Frames in a clip, until a `ClipLengthHook` changes it.
        max_interval: A clip takes every n-th frame, for one random n up to this.
        holdout: The fraction of videos that is excluded, or with `test_mode` the only one used.
    """

    def __init__(
        self,
        data_root: str,
        clip_length: int = 2,
        max_interval: int = 5,
        holdout: float = 0.0,
        **options: Any,
    ) -> None:
        require_data_root(data_root)
        self.holdout = holdout
        self.clip_length = ClipLength(clip_length)
        self.max_interval = max_interval
        super().__init__(data_root=data_root, **options)

    def load_data_list(self) -> list[dict]:
        samples = load_prepared(self.data_root)
        self.videos = [sample for sample in samples if Path(sample.truth.source.path).is_dir()]
        if not self.videos:
            raise InputError(self.data_root, "holds only images, which ImageTextDataset reads")
        unlabeled = [video.name for video in self.videos if not video.is_labeled]
        if unlabeled and not self.test_mode:
            cause = f"video {unlabeled[0]} has no annotations, so it can only be tested on"
            raise InputError(self.data_root, cause)
        self.videos = split_holdout(self.videos, self.holdout, self.test_mode, self.data_root)
        return [
            {"video": video, "first": first}
            for video, sample in enumerate(self.videos)
            for first in range(1 if self.test_mode else len(sample.frames))
        ]

    def prepare_data(self, index: int) -> Any:
        entry = self.get_data_info(index)
        video = self.videos[entry["video"]]
        if self.test_mode:
            return video
        length = self.clip_length.get()
        clip = sample_clip(entry["first"], len(video.frames), length, self.max_interval)
        frames = [
            {"img_path": str(video.frames[frame]), "instances": _get_instances(video.truth, frame)}
            for frame in clip
        ]
        return self.pipeline({"frames": frames})


def _get_instances(annotation: VideoResult, frame: int) -> list[dict]:
    # A track's index serves as its id: the annotation's own may be negative or huge.
    return [
        {
            "instance_id": index,
            "polygon": span.polygon,
            "text": track.text if span.text is None else span.text,
            "ignore": span.ignored,
        }
        for index, track in enumerate(annotation.tracks)
        if (span := track.at(frame)) is not None
    ]
