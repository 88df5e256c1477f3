"""The Robust Reading Competition's result format for video: an XML file and a txt file."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.sax.saxutils import quoteattr

import cv2
import numpy as np

from vtspot.geometry.polygons import get_enclosing_quad, rectangle
from vtspot.io.transcriptions import normalize_for_icdar
from vtspot.registry import WRITERS
from vtspot.structures import VideoResult

from .writer import Writer

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def round_corners(polygon: np.ndarray) -> np.ndarray:
    """Return the four corners in whole pixels (4, 2) by which the competition knows a polygon."""
    return np.rint(polygon if len(polygon) == 4 else get_enclosing_quad(polygon)).astype(np.int32)


def get_submission_corners(polygon: np.ndarray) -> list[list[int]]:
    """Return corners that enclose something in the frame: the scripts divide by that area."""
    corners = round_corners(polygon)
    inside = corners.clip(0)
    if cv2.contourArea(cv2.convexHull(inside)) == 0:
        corners = round_corners(rectangle(*inside[0], *(inside[0] + 1)))
    return corners.tolist()


def iter_xml_lines(result: VideoResult) -> Iterator[str]:
    frames = result.by_frame()
    yield '<?xml version="1.0" encoding="utf-8"?>\n<Frames>\n'
    for index in range(max(result.source.frame_count, max(frames, default=0) + 1)):
        yield f'  <frame ID="{index + 1}">\n'
        for track, span in frames.get(index, ()):
            text = track.text if span.text is None else span.text
            text = "##DONT#CARE##" if span.ignored else _NOT_IN_XML.sub("\ufffd", text)
            yield f'    <object ID="{track.id}" Transcription={quoteattr(text)}>\n'
            for x, y in get_submission_corners(span.polygon):
                yield f'      <Point x="{x}" y="{y}"/>\n'
            yield "    </object>\n"
        yield "  </frame>\n"
    yield "</Frames>\n"


def iter_txt_lines(
    result: VideoResult, normalize: Callable[[str], str] = normalize_for_icdar
) -> Iterator[str]:
    # The competition strips only the ground truth, so a result that kept "it's" could never match.
    for track in result.tracks:
        if not track.ignored:
            yield f'"{track.id}","{normalize(track.text)}"\n'


@WRITERS.register_module("icdar")
class IcdarWriter(Writer):
    names = ("res_{stem}.xml", "res_{stem}.txt")

    def write(self, result: VideoResult, *paths: Path) -> None:
        for path, lines in zip(
            paths, (iter_xml_lines(result), iter_txt_lines(result)), strict=True
        ):
            with path.open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(lines)
