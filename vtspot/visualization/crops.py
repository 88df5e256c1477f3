"""Each track's best crop as an image file, with a CSV that names them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from vtspot.errors import InputError
from vtspot.geometry.polygons import expand_polygon, get_enclosing_quad
from vtspot.io.formats.table import write_table
from vtspot.io.formats.writer import Writer
from vtspot.ocr.crops import crop_polygon
from vtspot.registry import WRITERS
from vtspot.structures import Frame, Track, VideoResult

from .footage import open_footage
from .report.images import group_by_crop_frame
from .report.ticker import TickerScanner, needs_stitching

#: The margin around the text, in text heights.
PADDING = 0.15


@WRITERS.register_module("crops")
class CropsWriter(Writer):
    """A directory with one upright PNG for each track, at the source's resolution."""

    # Outputs take their names in reverse order, so the CSV never names a missing file.
    names = ("{stem}.csv", "{stem}.crops/")
    includes = ("csv",)

    def write(self, result: VideoResult, *paths: Path) -> None:
        self.write_outputs(result, paths, paths)

    def write_outputs(
        self, result: VideoResult, paths: Sequence[Path], targets: Sequence[Path]
    ) -> None:
        table_path, directory = paths
        directory.mkdir()
        crop_names = {}
        for track, image in iter_best_crops(result, open_footage(result)):
            file_name = f"{track.id:04}.png"
            (directory / file_name).write_bytes(cv2.imencode(".png", image)[1])
            crop_names[track] = f"{targets[1].name}/{file_name}"
        if result.tracks and not crop_names:
            raise InputError(result.source.path, "it has none of the frames of the result's tracks")
        write_table(table_path, result.tracks, crop_names)


def iter_best_crops(
    result: VideoResult, frames: Iterable[Frame]
) -> Iterator[tuple[Track, np.ndarray]]:
    """Yield each track with its BGR crop. A ticker's crop is stitched from several frames."""
    tracks_by_frame = group_by_crop_frame(result)
    scanners: list[TickerScanner] = []
    for frame in frames:
        for track in tracks_by_frame.pop(frame.index, ()):
            if needs_stitching(track, result.source.width):
                scanners.append(TickerScanner(track, *frame.image.shape[1::-1]))
            else:
                yield track, _crop_track(track, frame)
        for scanner in scanners.copy():
            scanner.update(frame)
            if frame.index >= scanner.track.spans[-1].last:
                scanners.remove(scanner)
                yield scanner.track, scanner.stitch_segments()
        if not tracks_by_frame and not scanners:
            break
    yield from ((scanner.track, scanner.stitch_segments()) for scanner in scanners)


def _crop_track(track: Track, frame: Frame) -> np.ndarray:
    polygon = (track.at(frame.index) or track.best_span).polygon
    polygon = get_enclosing_quad(polygon) if len(polygon) % 2 else polygon
    return crop_polygon(frame.image, expand_polygon(polygon, PADDING))
