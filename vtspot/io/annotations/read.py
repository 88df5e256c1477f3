"""Detecting an annotation's format from its content, and reading whole directories and zips."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from os import PathLike
from pathlib import Path, PurePath

from vtspot.errors import InputError, UsageError
from vtspot.io.formats.result_json import parse_result
from vtspot.structures import VideoResult

from .files import AnnotationFile, open_file, open_files
from .image_files import read_ctw1500, read_total_text
from .image_json import COCO_TEXT, read_bezier_json, read_coco_text, read_mmocr
from .names import join_names, strip_affixes
from .polygon_lines import has_confidence_column, is_polygon_line, read_polygon_lines
from .video_json import read_artvideo, read_bovtext
from .video_xml import read_cvat_video, read_icdar_video

Annotations = dict[str, VideoResult]

# What `vtspot spot` may write next to {stem}.json, with a suffix that annotations also have.
_EXPORT_NAMES = ("res_{stem}.xml", "res_{stem}.txt", "{stem}.txt", "{stem}.mot.txt")


def read_annotations(
    source: str | PathLike,
    encoding: str | None = None,
    split: str | None = None,
    report: Callable[[str], object] = lambda line: None,
) -> Annotations:
    """Read ground truth or results in any known format, by the name of their video or image.

    Args:
        source: A file, a directory or a zip.
        encoding: Of the files, where it is not UTF-8 and they do not declare it.
        split: Which of COCO-Text's sets to read.
        report: Called with one line for each kind of omission or repair.
    """
    source = Path(source)
    annotations: Annotations = {}
    origins: dict[str, PurePath] = {}
    unknown = []
    with open_files(source, encoding) as files:
        is_single_file = [file.path for file in files] == [source]
        if is_single_file and source.suffix.lower() == ".xml":
            siblings = (
                path
                for path in source.parent.iterdir()
                if _get_stem_key(path) == _get_stem_key(source)
            )
            files += [
                open_file(path, encoding) for path in siblings if path.suffix.lower() == ".txt"
            ]
        pairs = _attach_text_files(files)

        @cache
        def source_has_confidences() -> bool:
            return any(has_confidence_column(file) for file, _ in pairs if file.suffix == ".txt")

        for file, text_file in pairs:
            parsed: VideoResult | Iterable[VideoResult] | None = None
            if file.suffix == ".xml":
                parsed = _read_xml(file, text_file)
            elif file.suffix == ".json":
                parsed = _read_json(file, split)
            elif file.suffix == ".txt":
                parsed = _read_txt(file, is_single_file, source_has_confidences)
            if parsed is None:
                unknown.append(file.path.name)
                continue
            for name, annotation in _index_by_name(file, parsed).items():
                if origins.setdefault(name, file.path) != file.path:
                    raise InputError(file.path, f"describes {name}, and so does {origins[name]}")
                annotations[name] = annotation
    if not annotations:
        raise InputError(source, "holds no annotations in a format that vtspot reads")
    # Ignoring `split` could put a directory's test files into a training split.
    if split and any(item.settings.get("format") != COCO_TEXT for item in annotations.values()):
        raise UsageError(f"{source}: --split is for COCO-Text only; name the split's own directory")
    if unknown:
        report(f"{source}: skipped files that are not annotations: {join_names(unknown)}")
    for line in _describe_repairs(annotations):
        report(f"{source}: {line}")
    return annotations


def _get_stem_key(path: PurePath) -> PurePath:
    return path.with_name(path.stem.casefold())


def _attach_text_files(
    files: list[AnnotationFile],
) -> list[tuple[AnnotationFile, AnnotationFile | None]]:
    """Give each XML file the txt of its name, and skip the exports of a JSON result."""
    xml_stems = {_get_stem_key(file.path).name for file in files if file.suffix == ".xml"}
    json_paths = [file.path for file in files if file.suffix == ".json"]
    exports = {
        path.with_name(template.format(stem=path.stem).casefold())
        for path in json_paths
        for template in _EXPORT_NAMES
    }
    texts: dict[str, AnnotationFile] = {}
    others = []
    for file in files:
        stem = _get_stem_key(file.path).name
        if file.path.with_name(file.path.name.casefold()) in exports:
            continue
        if file.suffix != ".txt" or stem not in xml_stems:
            others.append(file)
        elif texts.setdefault(stem, file) is not file:
            raise InputError(file.path, f"describes the same video as {texts[stem].path}")
    return [(file, texts.get(_get_stem_key(file.path).name)) for file in others]


def _index_by_name(
    file: AnnotationFile, parsed: VideoResult | Iterable[VideoResult]
) -> Annotations:
    if not isinstance(parsed, VideoResult):
        return _index_by_image_name(file, list(parsed))
    name = strip_affixes(file.path.stem)
    if name == "annotations":  # CVAT gives every export this name.
        name = PurePath(parsed.source.path).stem or file.path.parent.stem or name
    return {name: parsed}


def _read_xml(file: AnnotationFile, text_file: AnnotationFile | None) -> VideoResult | None:
    root = file.read_xml()
    if root.tag == "frames":
        return read_icdar_video(file, root, text_file)
    if root.tag == "annotations":
        is_cvat = any(root.find(tag) is not None for tag in ("version", "meta", "track"))
        return read_cvat_video(file, root) if is_cvat else read_ctw1500(file, root)
    return None


def _read_json(
    file: AnnotationFile, split: str | None
) -> VideoResult | Iterable[VideoResult] | None:
    content = file.read_json()
    if not isinstance(content, dict):
        return None
    if "format_version" in content:
        return parse_result(file.load(), file.path)
    if "data_list" in content:
        return read_mmocr(file, content)
    if {"imgs", "anns"} <= content.keys():
        return read_coco_text(file, content, split)
    if {"images", "annotations"} <= content.keys():
        return read_bezier_json(file, content)
    if {"frame", "annotations"} <= content.keys():
        return read_artvideo(file, content)
    if not content or any(key.isdecimal() for key in content):
        return read_bovtext(file, content)
    return None


def _read_txt(
    file: AnnotationFile, is_single_file: bool, source_has_confidences: Callable[[], bool]
) -> VideoResult | None:
    """Return None for a file that is no annotation, such as a lexicon."""
    lines = file.read_lines()
    if lines and re.fullmatch(r'"\d+","[^,]*"', lines[0][1]):
        raise InputError(file.path, "holds the texts of tracks, but their XML file is not with it")
    if lines and lines[0][1].startswith("x:"):
        return read_total_text(file, lines)
    is_expected = is_single_file or strip_affixes(file.path.stem) != file.path.stem
    if is_expected or not lines or any(is_polygon_line(line) for _, line in lines):
        return read_polygon_lines(file, lines, source_has_confidences)
    return None


def _index_by_image_name(file: AnnotationFile, images: list[VideoResult]) -> Annotations:
    paths = [PurePath(image.source.path) for image in images]
    names = [path.stem for path in paths]
    if len(set(names)) < len(names):
        names = ["_".join(path.parts).strip("/._") for path in paths]
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(file.path, f"lists the image {name} {count} times")
    return dict(zip(names, images))


def _describe_repairs(annotations: Mapping[str, VideoResult]) -> list[str]:
    counts: dict[str, Counter[str]] = {}
    for name, annotation in annotations.items():
        for repair, count in annotation.settings.pop("repairs", {}).items():
            counts.setdefault(repair, Counter())[name] = count
    return [
        f"{repair}: {by_name.total()} ({join_names(list(by_name), 3)})"
        for repair, by_name in counts.items()
    ]
