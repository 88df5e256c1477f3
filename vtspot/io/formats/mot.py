"""MOTChallenge's text format, which TrackEval and most multi-object tracking tools read."""

from collections.abc import Iterator
from pathlib import Path

from vtspot.geometry.polygons import get_bounds
from vtspot.registry import WRITERS
from vtspot.structures import VideoResult

from .writer import Writer


def format_mot_lines(result: VideoResult) -> Iterator[str]:
    """Yield ``frame,id,left,top,width,height,confidence,-1,-1,-1`` for each box, in frame order.

    Frames and pixels count from 1. A "don't care" box has confidence 0, as in MOT15's ground truth.
    """
    for index, instances in sorted(result.by_frame().items()):
        for track, span in instances:
            left, top, right, bottom = get_bounds(span.polygon).tolist()
            box = f"{left + 1:.2f},{top + 1:.2f},{right - left:.2f},{bottom - top:.2f}"
            confidence = 0 if span.ignored else track.score
            yield f"{index + 1},{track.id},{box},{confidence:.4g},-1,-1,-1\n"


@WRITERS.register_module("mot")
class MotWriter(Writer):
    """Writes each track's axis-aligned bounding box in each frame, without its text."""

    names = ("{stem}.mot.txt",)

    def write(self, result: VideoResult, *paths: Path) -> None:
        with paths[0].open("w", encoding="ascii", newline="\n") as file:
            file.writelines(format_mot_lines(result))
