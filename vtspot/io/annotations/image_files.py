"""Annotations with a file for each image, in Total-Text's and CTW1500's own formats."""

import re
from xml.etree.ElementTree import Element

from vtspot.structures import VideoResult

from .builder import AnnotationBuilder
from .files import AnnotationFile

# The closing bracket is optional, since released files are reported to lack it.
_TOTAL_TEXT_RECORD = re.compile(
    r"x:\s*\[\[(?P<x>[^]]*)]],\s*y:\s*\[\[(?P<y>[^]]*)]],\s*ornt:\s*\[[^]]*],\s*"
    r"transcriptions:\s*\[(?:u?(['\"])(?P<text>.*)\3)?]?"
)


def read_total_text(file: AnnotationFile, lines: list[tuple[int, str]]) -> VideoResult:
    """Read Total-Text's own records, which NumPy printed and so wrapped over lines."""
    records: list[tuple[int, list[str]]] = []
    for number, line in lines:
        if line.startswith("x:"):
            records.append((number, []))
        records[-1][1].append(line)
    builder = AnnotationBuilder("total-text")
    for number, parts in records:
        with file.locate_errors(f"line {number}"):
            record = _TOTAL_TEXT_RECORD.fullmatch(" ".join(parts))
            if record is None:
                raise ValueError("is not a record of x, y, ornt and transcriptions")
            xs, ys = (record[axis].replace(",", " ").split() for axis in "xy")
            if len(xs) != len(ys):
                raise ValueError(f"has {len(xs)} x and {len(ys)} y coordinates")
            # Python 2 wrote the text, with escapes for what is not ASCII.
            text = (record["text"] or "#").encode("raw_unicode_escape").decode("unicode_escape")
            # The released files have records of one point, which are skipped and reported.
            builder.add_instance(list(zip(xs, ys)), text, ignored=len(xs) < 3)
    return builder.build_image()


def read_ctw1500(file: AnnotationFile, root: Element) -> VideoResult:
    """Read the XML of CTW1500's training set. Its test set has polygon lines."""
    builder = AnnotationBuilder("ctw1500")
    for position, box in enumerate(root.iter("box"), 1):
        with file.locate_errors(f"box {position}"):
            parts = {part.tag: part.text or "" for part in box}
            builder.add_instance(parts["segs"].split(","), parts["label"].strip())
    return builder.build_image()
