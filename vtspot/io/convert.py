"""Preparing a data set: joining its annotations with its videos, frames or images."""

import filecmp
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePath

import cv2
import numpy as np
from natsort import natsorted
from PIL import Image

from vtspot.errors import InputError
from vtspot.structures import SourceInfo, VideoResult

from .annotations import is_image_annotation, is_labeled, select_frames
from .annotations.names import join_names, pair_names
from .prepared import claim_directory, has_ground_truth, write_stills, write_video
from .sources import IMAGE_SUFFIXES, VIDEO_SUFFIXES, open_container, open_source
from .sources.container import select_video_stream

# Decoders disagree on a video's last frames. A larger deficit indicates a different video.
_MAX_MISSING_FRAMES = 2

type PathsByName = dict[str, list[Path]]


def prepare_split(
    annotations: Mapping[str, VideoResult],
    media: Path,
    output_directory: Path,
    report: Callable[[str], object] = lambda line: None,
) -> list[str]:
    """Write a split, skipping the videos and images that fail. Return the names written.

    Args:
        annotations: The ground truth, by name.
        media: A directory that holds the videos, frame directories or images at any depth, or
            one video.
        report: Called with one line for each video or image that was skipped or truncated.
    """
    media_paths = _locate_media(annotations, media, output_directory)
    missing = join_names([name for name in annotations if name not in media_paths])
    if not media_paths:
        raise InputError(media, f"holds no video, frame directory or image named {missing}")
    if missing:
        report(f"{media}: no video or image, or more than one, is named {missing}")
    claim_directory(output_directory)
    image_paths = {
        name + path.suffix: path
        for name, path in media_paths.items()
        if is_image_annotation(annotations[name])
    }
    if image_paths:
        _check_existing_images(output_directory, image_paths)
    written, images = [], []
    for name, path in media_paths.items():
        try:
            if is_image_annotation(annotations[name]):
                _check_size(annotations[name], path, _read_stored_size(path))
                images.append((name + path.suffix, annotations[name], path))
            elif is_labeled(annotations[name]):
                _prepare_video(name, annotations[name], path, output_directory, report)
            else:
                _prepare_unlabeled_video(name, annotations[name], path, output_directory)
            written.append(name)
        except InputError as error:
            report(f"skipped {name}: {error}")
    if images:
        write_stills(output_directory, images)
    return written


def list_unlabeled_videos(media: Path, output_directory: Path) -> dict[str, VideoResult]:
    """Return an empty annotation for each video file in `media`, or else each frame directory."""
    videos, _ = _index_media(media, output_directory)
    file_names = [name for name, paths in videos.items() if any(map(Path.is_file, paths))]
    if not videos or (media.is_file() and media.suffix.lower() not in VIDEO_SUFFIXES):
        raise InputError(media, "holds no video and no frame directory; unpack an archive first")
    return {
        name: VideoResult(SourceInfo(), settings={"video": True, "unlabeled": True})
        for name in natsorted(file_names or videos)
    }


def _check_existing_images(output_directory: Path, image_paths: Mapping[str, Path]) -> None:
    """Refuse to drop or replace an image, since a split's image list is rewritten as a whole."""
    for existing in (output_directory / "images").glob("[!.]*"):
        path = image_paths.get(existing.name)
        if path is None or not filecmp.cmp(existing, path, shallow=False):
            cause = f"holds other images, such as {existing.name}; delete it, or use another output"
            raise InputError(output_directory, cause)


def _locate_media(
    annotations: Mapping[str, VideoResult], media: Path, output_directory: Path
) -> dict[str, Path]:
    """Return the video, frame directory or image of each annotation that has exactly one."""
    videos, images = _index_media(media, output_directory)
    # One video given with one annotation is paired, whatever their names.
    if media.is_file() and len(annotations) == 1 and not is_image_annotation(*annotations.values()):
        return dict.fromkeys(annotations, media)
    media_paths = {}
    for candidates, are_images in ((videos, False), (images, True)):
        names = [name for name, gt in annotations.items() if is_image_annotation(gt) == are_images]
        pairs = pair_names(names, candidates)
        for name in names:
            stated = PurePath(annotations[name].source.path)
            paths = candidates.get(stated.stem) or candidates.get(pairs.get(name, ""), [])
            # Prefer a video file to its extracted frames, and the stated path to the same stem.
            paths = [path for path in paths if path.is_file()] or paths
            depth = len(stated.parts)
            paths = [path for path in paths if path.parts[-depth:] == stated.parts] or paths
            if len(paths) == 1:
                media_paths[name] = paths[0]
    return media_paths


def _index_media(media: Path, output_directory: Path) -> tuple[PathsByName, PathsByName]:
    """Return the videos and frame directories, and the images."""
    if not media.exists():
        raise InputError(media, "no such file or directory")
    if media.is_file():
        return {media.stem: [media]}, {media.stem: [media]}
    videos, images = defaultdict(list), defaultdict(list)
    prepared = {(output_directory / name).resolve() for name in ("videos", "images")}
    for root, subdirectories, file_names in os.walk(media, followlinks=True):
        directory = Path(root)
        # A symbolic link may lead to another disk, but not to an ancestor.
        excluded = prepared | {parent.resolve() for parent in (directory, *directory.parents)}
        subdirectories[:] = [
            name
            for name in subdirectories
            if not name.startswith(".") and (directory / name).resolve() not in excluded
        ]
        paths = [directory / name for name in file_names if not name.startswith(".")]
        for path in paths:
            if path.suffix.lower() in VIDEO_SUFFIXES:
                videos[path.stem].append(path)
            if path.suffix.lower() in IMAGE_SUFFIXES | {".gif"}:  # Some MLT images are GIFs.
                images[path.stem].append(path)
        if any(path.suffix.lower() in IMAGE_SUFFIXES for path in paths):
            videos[directory.resolve().name].append(directory)
    return videos, images


def _prepare_video(
    name: str,
    ground_truth: VideoResult,
    path: Path,
    output_directory: Path,
    report: Callable[[str], object],
) -> None:
    source = open_source(path)
    size = _get_annotated_size(ground_truth, source.info)
    _check_size(ground_truth, path, size)
    gt_frame_count = ground_truth.source.frame_count
    settings = dict(ground_truth.settings)
    annotated = range(*settings.pop("annotated", [gt_frame_count]))

    def describe_frame_counts() -> str:
        return f"has {source.info.frame_count} frames, its annotation {gt_frame_count}"

    def read_frames() -> Iterator[np.ndarray]:
        yield from (cv2.resize(frame.image, size) for frame in source if frame.index in annotated)
        # After a lost frame, every later one would be paired with the wrong ground truth.
        if source.damage:
            raise InputError(path, source.damage)
        if source.info.frame_count < gt_frame_count - _MAX_MISSING_FRAMES:
            raise InputError(path, describe_frame_counts())

    if "annotated" in ground_truth.settings:
        ground_truth = replace(select_frames(ground_truth, annotated), settings=settings)
    write_video(output_directory, name, ground_truth, read_frames())
    if source.info.frame_count != gt_frame_count:
        report(f"{path}: {describe_frame_counts()}; kept those that both have")


def _prepare_unlabeled_video(
    name: str, annotation: VideoResult, path: Path, output_directory: Path
) -> None:
    if has_ground_truth(output_directory, name):
        raise InputError(output_directory, "has ground truth for it, which would be replaced")
    source = open_source(path)
    size = _get_annotated_size(annotation, source.info)

    def read_frames() -> Iterator[np.ndarray]:
        yield from (cv2.resize(frame.image, size) for frame in source)
        if source.damage:
            raise InputError(path, source.damage)

    write_video(output_directory, name, annotation, read_frames())


def _get_annotated_size(ground_truth: VideoResult, video: SourceInfo) -> tuple[int, int]:
    """Return the coded size, which annotation tools use, unless the display size is stated."""
    display_size = video.width, video.height
    is_video_file = Path(video.path).suffix.lower() in VIDEO_SUFFIXES and Path(video.path).is_file()
    if display_size == (ground_truth.source.width, ground_truth.source.height) or not is_video_file:
        return display_size
    with open_container(video.path) as container:
        codec = select_video_stream(container, video.path).codec_context
        is_rotated = codec.height != video.height
        return (codec.height, codec.width) if is_rotated else (codec.width, codec.height)


def _read_stored_size(path: Path) -> tuple[int, int]:
    """Return the size before any EXIF rotation, which the data sets' polygons disregard."""
    open_source(path)  # Raises InputError for an invalid or oversized image.
    with Image.open(path) as image:
        return image.size


def _check_size(ground_truth: VideoResult, path: Path, size: tuple[int, int]) -> None:
    stated = ground_truth.source.width, ground_truth.source.height
    if all(stated) and stated != size:
        raise InputError(path, "is {}x{}, but its annotation is for {}x{}".format(*size, *stated))
