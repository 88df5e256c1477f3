"""Video annotations in XML: ICDAR's form (ICDAR 2013 and 2015, DSText, YVT, Minetto) and CVAT's."""

import re
from xml.etree.ElementTree import Element

import cv2
import numpy as np

from vtspot.errors import InputError
from vtspot.structures import SourceInfo, VideoResult

from .builder import AnnotationBuilder, clean_text, is_ignore_marker, parse_int
from .files import AnnotationFile

ICDAR_VIDEO = "icdar-video"
# A line of the txt file beside ICDAR's XML. Nothing in it is escaped, and empty cells may follow.
_TRACK_TEXT = re.compile(r'"?(-?\d+)"?\s*,\s*(?:"(.*?)"(?:,""|[\s,])*|([^"].*)?)')

_CVAT_TEXT = ("text", "transcription")


def read_icdar_video(
    file: AnnotationFile, root: Element, text_file: AnnotationFile | None
) -> VideoResult:
    builder = AnnotationBuilder(ICDAR_VIDEO)
    frames = []
    for position, frame in enumerate(_get_children(file, root, "frame", "Frames"), 1):
        with file.locate_errors(f"the frame in position {position}"):
            frames.append((parse_int(frame.attrib["id"]), frame))
    first = detect_first_frame_number(builder, [number for number, _ in frames])
    for number, frame in frames:
        with file.locate_errors(f"frame {number}"):
            builder.add_frame(number - first)
        for position, item in enumerate(_get_children(file, frame, "object", f"frame {number}"), 1):
            with file.locate_errors(
                f"frame {number}, object {item.get('id', f'in position {position}')}"
            ):
                points = [(point.attrib["x"], point.attrib["y"]) for point in item.iter("point")]
                if len(points) < 4:
                    raise ValueError(f"has {len(points)} points, and needs 4")
                text = item.get("transcription")
                ignored = "#" in (text or "")
                builder.add_instance(
                    points, text, ignored, number - first, parse_int(item.attrib["id"])
                )
    texts = None if text_file is None else _read_track_texts(text_file)
    if texts is None:
        builder.repairs["videos with no txt file given each track's most frequent text"] += 1
    return builder.build_video(texts)


def detect_first_frame_number(builder: AnnotationBuilder, numbers: list[int]) -> int:
    """Return 1, as the formats specify, or 0 for a file that has a frame 0."""
    if 0 not in numbers:
        return 1
    builder.repairs["videos with a frame 0 taken to count from 0"] += 1
    return 0


def _get_children(file: AnnotationFile, parent: Element, tag: str, location: str) -> list[Element]:
    # Skipping a misspelt element would silently lose its text.
    for child in parent:
        if child.tag != tag:
            raise InputError(file.path, f"{location}: holds <{child.tag}> instead of <{tag}>")
    return list(parent)


def _read_track_texts(file: AnnotationFile) -> dict[int, str]:
    texts: dict[int, str] = {}
    for number, line in file.read_lines():
        with file.locate_errors(f"line {number}"):
            match = _TRACK_TEXT.fullmatch(line)
            if match is None:
                raise ValueError('is not of the form "ID","text"')
            track, text = int(match[1]), clean_text(match[2] or match[3] or "")
            if texts.setdefault(track, text) != text:
                raise ValueError(f"gives object {track} a second text")
    return {track: text for track, text in texts.items() if not is_ignore_marker(text)}


def read_cvat_video(file: AnnotationFile, root: Element) -> VideoResult:
    """Read "CVAT for video". The text is a shape's attribute `text` or `transcription`."""
    if root.find("image") is not None or root.find("meta/project") is not None:
        raise InputError(file.path, 'is not one task or job exported as "CVAT for video"')
    with file.locate_errors("meta"):
        width, height = (
            parse_int(root.findtext(f"meta//original_size/{side}") or 0)
            for side in ("width", "height")
        )
        video = root.findtext("meta//source") or ""
        builder = AnnotationBuilder("cvat-video", SourceInfo(video, width, height))
        if stop := root.findtext("meta/*/stop_frame"):
            start = parse_int(root.findtext("meta/*/start_frame") or 0)
            step = parse_int((root.findtext("meta/*/frame_filter") or "1").removeprefix("step="))
            builder.add_frame(parse_int(stop))
            builder.annotation.settings["annotated"] = [
                max(start, 0),
                parse_int(stop) + 1,
                max(step, 1),
            ]
    for track in root.findall("track"):
        for shape in track:
            if shape.tag not in ("box", "polygon"):
                builder.repairs[f"shapes of type {shape.tag} skipped"] += 1
            elif shape.get("outside") != "1":
                with file.locate_errors(f"frame {shape.get('frame')}, object {track.get('id')}"):
                    _add_cvat_shape(builder, shape, parse_int(track.attrib["id"]))
    return builder.build_video()


def _add_cvat_shape(builder: AnnotationBuilder, shape: Element, track: int) -> None:
    values = {item.attrib["name"].lower(): item.text or "" for item in shape.findall("attribute")}
    text = next((values[name] for name in _CVAT_TEXT if name in values), None)
    if text is None:
        builder.repairs["shapes with no attribute `text` or `transcription` given no text"] += 1
    if shape.tag == "polygon":
        points = np.array(re.split("[,;]", shape.attrib["points"]), float)
    else:
        corners = np.array([shape.attrib[name] for name in ("xtl", "ytl", "xbr", "ybr")], float)
        start, end = corners.reshape(2, 2)
        box = tuple((start + end) / 2), tuple(end - start), float(shape.get("rotation", 0))
        points = cv2.boxPoints(box)[[1, 2, 3, 0]]
    ignored = values.get("ignore", "").lower() == "true"
    builder.add_instance(points, text, ignored, parse_int(shape.attrib["frame"]), track)
