"""The layout that training reads, whichever data set or generator it came from.

One directory holds one split::

    videos/<name>/000000.jpg ...    frames, counted from 0
    videos/<name>.json              their ground truth, as a vtspot result
    images/<file>                   images
    annotations.json                their ground truth, in MMOCR's format
"""

import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from natsort import natsorted
from PIL import Image

from vtspot.errors import InputError
from vtspot.geometry.polygons import get_bounds
from vtspot.structures import SourceInfo, VideoResult

from .annotations import is_labeled, read_annotations, select_frames
from .annotations.files import PREPARED_MARKER
from .files import write_atomically
from .formats.result_json import JsonWriter, read_result

#: BGR pixels, the bytes of an image file, or its path.
ImageSource = np.ndarray | bytes | Path

_METAINFO = {
    "dataset_type": "TextSpotDataset",
    "task_name": "textspotting",
    "category": [{"id": 0, "name": "text"}],
}


@dataclass
class Sample:
    """A video or an image. ``truth.source.path`` is its directory of frames, or its image."""

    name: str
    truth: VideoResult
    frames: list[Path]

    @property
    def is_labeled(self) -> bool:
        """False for a test video that was prepared without ground truth."""
        return is_labeled(self.truth)


def load_prepared(directory: str | PathLike) -> list[Sample]:
    """Return a split's videos, then its images."""
    directory = Path(directory)
    samples = []
    for path in natsorted((directory / "videos").glob("[!.]*.json")):
        ground_truth, frames = read_result(path), path.with_suffix("")
        ground_truth.source.path = str(frames)
        paths = [
            frames / _get_frame_name(index) for index in range(ground_truth.source.frame_count)
        ]
        if not (paths and paths[-1].is_file()):
            raise InputError(frames, "frames are missing; prepare this video again")
        samples.append(Sample(path.stem, ground_truth, paths))
    if (directory / "annotations.json").exists():
        for name, ground_truth in read_annotations(directory / "annotations.json").items():
            image = directory / ground_truth.source.path
            ground_truth.source.path = str(image)
            samples.append(Sample(name, ground_truth, [image]))
    if not samples:
        raise InputError(directory, "holds no prepared data; `vtspot convert` or `synth` writes it")
    return samples


def has_ground_truth(directory: Path, name: str) -> bool:
    """Return whether the split holds a labeled video called `name`."""
    path = directory / "videos" / f"{name}.json"
    return path.is_file() and is_labeled(read_result(path))


def write_video(
    directory: str | PathLike, name: str, ground_truth: VideoResult, frames: Iterable[np.ndarray]
) -> None:
    """Add a video to a split, or replace it. Processes may add different videos at once."""
    if name.startswith(".") or Path(name).name != name or not name:
        raise InputError(name, "cannot be the name of a prepared video")
    target = claim_directory(directory) / "videos" / name
    partial, source = target.with_name(f".{name}.partial"), SourceInfo(name)
    with write_atomically(target.with_name(f"{name}.json")) as json_path:
        try:
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            for index, frame in enumerate(frames):
                _write_image(frame, partial / _get_frame_name(index))
                source = SourceInfo(name, frame.shape[1], frame.shape[0], index + 1)
            if any(track.spans[-1].last >= source.frame_count for track in ground_truth.tracks):
                ground_truth = select_frames(ground_truth, range(source.frame_count))
            JsonWriter().write(replace(ground_truth, source=source), json_path)
            # Remove the old JSON first and rename the new one last: it never has other frames.
            target.with_name(f"{name}.json").unlink(missing_ok=True)
            shutil.rmtree(target, ignore_errors=True)
            partial.rename(target)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def write_stills(
    directory: str | PathLike, images: Iterable[tuple[str, VideoResult, ImageSource]]
) -> None:
    """Write all images of a split, each given as (file name, ground truth, image)."""
    directory = claim_directory(directory)
    with write_atomically(directory / "annotations.json") as partial, partial.open("w") as file:
        file.write(f'{{"metainfo": {json.dumps(_METAINFO)}, "data_list": [')
        for position, (name, ground_truth, image_source) in enumerate(images):
            with write_atomically(directory / "images" / name) as image_path:
                _write_image(image_source, image_path)
                with Image.open(image_path) as image:
                    entry = {
                        "img_path": f"images/{name}",
                        "width": image.width,
                        "height": image.height,
                    }
            entry["instances"] = _to_mmocr_instances(ground_truth)
            file.write(f"{',' if position else ''}\n{json.dumps(entry)}")
        file.write("\n]}\n")


def claim_directory(directory: str | PathLike) -> Path:
    """Mark a directory as a split. Refuse one in which writing could replace the user's files."""
    directory = Path(directory)
    existing = [
        name for name in ("videos", "images", "annotations.json") if (directory / name).exists()
    ]
    if existing and not (directory / PREPARED_MARKER).exists():
        raise InputError(
            directory, f"has its own {existing[0]}; prepare the data in another directory"
        )
    try:
        directory.mkdir(parents=True, exist_ok=True)
        (directory / PREPARED_MARKER).touch()
    except OSError as error:
        raise InputError(directory, f"cannot be written: {error.strerror}") from error
    return directory


def _get_frame_name(index: int) -> str:
    return f"{index:06}.jpg"


def _write_image(image_source: ImageSource, path: Path) -> None:
    if isinstance(image_source, Path):
        shutil.copyfile(image_source, path)
    else:
        # cv2.imwrite would hide a full disk, and fails on some paths under Windows.
        path.write_bytes(
            image_source
            if isinstance(image_source, bytes)
            else cv2.imencode(path.suffix, image_source)[1]
        )


def _to_mmocr_instances(ground_truth: VideoResult) -> list[dict[str, Any]]:
    instances = []
    for track, span in ground_truth.by_frame().get(0, ()):
        polygon = span.polygon.astype(float).round(1)
        geometry = {"polygon": polygon.ravel().tolist(), "bbox": get_bounds(polygon).tolist()}
        text = track.text if span.text is None else span.text
        instances.append(geometry | {"bbox_label": 0, "text": text, "ignore": span.ignored})
    return instances
