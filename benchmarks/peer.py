"""The peer: RapidOCR with its defaults on every frame, its words linked by overlap."""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import av
import numpy as np

from vtspot.io.sources.container import (
    select_video_stream,
)  # Also turns ONNX Runtime's telemetry off.

MIN_IOU, MAX_GAP, MIN_FRAMES = 0.3, 10, 5
Word = tuple[str, float, list]


def link_words(frames: dict[int, list[Word]], path: Path, directory: Path) -> None:
    """Write the tracks that Hungarian matching makes of each frame's words."""
    from vtspot.geometry.polygons import as_polygon
    from vtspot.structures import SourceInfo, Span, TextInstances, Track, VideoResult
    from vtspot.tracking import Associator

    associator = Associator([{"type": "IoUCost"}], 1 - MIN_IOU)
    tracks: list[Track] = []
    votes: dict[Track, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for index, words in frames.items():
        alive = [track for track in tracks if index - track.spans[-1].last <= MAX_GAP + 1]
        old = TextInstances([track.spans[-1].polygon for track in alive], np.ones(len(alive)))
        new = TextInstances([as_polygon(box) for *_, box in words], np.ones(len(words)))
        owners = {word: alive[row] for word, row in associator.match(old, new).items()}
        for word, (text, score, _) in enumerate(words):
            if word not in owners:
                tracks.append(owners.setdefault(word, Track(len(tracks) + 1)))
            owners[word].extend(Span(index, index, new.polygons[word]))
            votes[owners[word]][text] += score
    for track in tracks:
        track.text = max(votes[track], key=votes[track].__getitem__)
    kept = [track for track in tracks if track.frame_count >= MIN_FRAMES]
    VideoResult(SourceInfo(str(path), frame_count=len(frames)), kept, "peer").save(directory)


def main() -> None:
    from rapidocr import RapidOCR

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, help="link the words, and write results here")
    parser.add_argument("--step", type=int, default=1, help="read only one frame in so many")
    args = parser.parse_args()
    read: Any = RapidOCR()
    ocr_seconds, count = 0.0, 0
    for path in args.inputs:
        frames = {}
        with av.open(str(path)) as container:
            try:
                for index, frame in enumerate(
                    container.decode(select_video_stream(container, path))
                ):
                    if count % args.step == 0:
                        started = time.perf_counter()
                        lines = read(frame.to_ndarray(format="bgr24"), return_word_box=True)
                        ocr_seconds += time.perf_counter() - started
                        frames[index] = (
                            [w for line in lines.word_results for w in line] if lines.txts else []
                        )
                    count += 1
            except av.InvalidDataError:
                pass  # A truncated clip counts as far as it goes.
        if args.output:
            link_words(frames, path, args.output)
    print(ocr_seconds * (args.step - 1))  # The seconds that the frames left out would have taken.


if __name__ == "__main__":
    main()
