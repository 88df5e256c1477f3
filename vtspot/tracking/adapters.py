"""Adapters for video spotters that track words by themselves, such as TransDETR."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vtspot.ocr import ImageSpotter
from vtspot.ocr.lines import enclose_words, group_words
from vtspot.structures import Frame, Span, TextInstances, Track

from .spotter import VideoSpotter


class PerFrameSpotter(ImageSpotter):
    """Runs a video spotter on each image as on a video of its own, so that a tracker can link."""

    def __init__(self, video_spotter: VideoSpotter) -> None:
        self.video_spotter = video_spotter

    def detect(self, image: np.ndarray) -> TextInstances:
        self.video_spotter.reset()
        tracks = self.video_spotter.update(Frame(0, 0, 1, image)) + self.video_spotter.finish()
        scores = np.array([track.score for track in tracks], np.float32)
        polygons = [track.spans[0].polygon for track in tracks]
        return TextInstances(polygons, scores, [track.text for track in tracks], scores)


class LineJoiner(VideoSpotter):
    """Joins the word tracks of each line. The lines are returned when the video ends."""

    def __init__(self, word_spotter: VideoSpotter) -> None:
        self.word_spotter = word_spotter
        self.reset()

    def reset(self) -> None:
        self.word_spotter.reset()
        self._finished_words: list[Track] = []
        self._times: dict[int, tuple[float, float]] = {}

    def update(self, frame: Frame) -> list[Track]:
        self._times[frame.index] = (frame.start, frame.end)
        self._finished_words += self.word_spotter.update(frame)
        return []

    def finish(self) -> list[Track]:
        frames = defaultdict(list)
        for word in self._finished_words + self.word_spotter.finish():
            for index, span in word.frames():
                frames[index].append(replace(word, spans=[span]))
        lines: list[Track] = []
        line_by_word: dict[int, Track] = {}
        for index, words in sorted(frames.items()):
            for group, joined in _join_lines(words):
                # A line continues while any of its words does, unless it is taken in this frame.
                known = (line_by_word[word.id] for word in group if word.id in line_by_word)
                line = next((line for line in known if line.spans[-1].last < index), None)
                if line is None:
                    lines.append(line := Track(len(lines) + 1))
                if len(joined.text) > len(line.text):
                    line.text, line.score, line.best_frame = joined.text, joined.score, index
                line.extend(Span(index, index, joined.spans[0].polygon, *self._times[index]))
                line_by_word |= {word.id: line for word in group}
        return lines

    def get_active_tracks(self) -> list[Track]:
        return [line for _, line in _join_lines(self.word_spotter.get_active_tracks())]

    def get_notes(self) -> list[str]:
        return self.word_spotter.get_notes()


def _join_lines(words: Sequence[Track]) -> list[tuple[list[Track], Track]]:
    """Return each line's words and their union, given tracks that have one span in one frame."""
    lines = []
    for indices in group_words([word.spans[0].polygon for word in words]):
        group = [words[index] for index in indices]
        polygon = enclose_words([word.spans[0].polygon for word in group])
        text, score = " ".join(w.text for w in group), float(np.mean([w.score for w in group]))
        line = Track(group[0].id, text, score, [replace(group[0].spans[0], polygon=polygon)])
        lines.append((group, line))
    return lines
