"""Simulated tracks with known kinds, without pixels: the kind classifier's training data.

Each video mixes subtitles with the text that is mistaken for them, and with a tracker's jitter and
fragmentation.
"""

import math
import string
from collections.abc import Iterator
from itertools import pairwise
from random import Random

import numpy as np

from vtspot.geometry.polygons import rectangle
from vtspot.structures import SourceInfo, Span, Track, VideoResult

type Interval = tuple[float, float]

FRAME_RATE = 25
FRAME_SIZES = 5 * [(1280, 720)] + 2 * [(720, 1280)] + [(960, 720), (1280, 540)]
HAN_CHARACTERS = "日月山川木水火土"
SHORT_SIDE = 720
CHARACTER_ASPECT = 0.48
STRIP_SIZE = (1280, 110)  # A video that was cropped to its subtitles.


class TrackSimulator:
    """Generates one video's tracks, each with its true kind."""

    def __init__(self, seed: int) -> None:
        self.rng = rng = Random(seed)
        self.is_strip = rng.random() < 0.05
        self.width, self.height = STRIP_SIZE if self.is_strip else rng.choice(FRAME_SIZES)
        self.duration = self.sample_log_uniform(2, 45)
        self.jitter = rng.choice([0.01, 0.03, 0.06, 0.1])
        self.tracks: list[Track] = []

    def simulate_video(self) -> VideoResult:
        generators = {
            self.add_subtitles: 0.7,
            self.add_watermark: 0.45,
            self.add_signs: 0.55,
            self.add_ticker: 0.08,
            self.add_counter: 0.1,
            self.add_screen: 0.08,
            self.add_name_plates: 0.08,
            self.add_slides: 0.12,
            self.add_credits: 0.04,
            self.add_false_positives: 0.3,
        }
        if self.is_strip:
            generators = {self.add_subtitles: 0.8, self.add_name_plates: 0.3}
            if self.rng.random() < 0.2:
                generators = {self.add_ticker: 1}
        for generator, probability in generators.items():
            if self.rng.random() < probability:
                generator()
        frame_count = round(self.duration * FRAME_RATE)
        return VideoResult(
            SourceInfo("", self.width, self.height, frame_count, self.duration), self.tracks
        )

    def sample_log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.rng.uniform(math.log(low), math.log(high)))

    def sample_text(self, low: int, high: int, alphabet: str = string.ascii_lowercase) -> str:
        if alphabet == string.ascii_lowercase and self.rng.random() < 0.2:
            alphabet += string.digits
        return "".join(self.rng.choices(alphabet, k=self.rng.randint(low, max(low, high))))

    def sample_intervals(self, low: float, high: float, gap: float) -> list[Interval]:
        """Return successive intervals of `low` to `high` seconds, with a mean `gap` between."""
        intervals, start = [], self.rng.choice([0, self.rng.uniform(0, 2 * gap)])
        while start < self.duration - 0.5:
            end = min(start + self.sample_log_uniform(low, high), self.duration)
            intervals.append((start, end))
            start = end + self.rng.choice([0, 1, 2]) * self.rng.expovariate(1) * gap
        return intervals

    def add_track(
        self,
        kind: str,
        text: str,
        interval: Interval,
        anchor: tuple[float, float],
        size: float,
        alignment: float = 0.5,
        velocity: tuple[float, float] = (0, 0),
        vertical: bool = False,
        label: str | None = None,
    ) -> None:
        """Add a line.

        Args:
            alignment: The fraction of the line's length that comes before `anchor`.
            label: The track's text, where only a part of `text` is in the frame.
        """
        rng = self.rng
        length = size * len(text) * (0.9 if vertical else CHARACTER_ASPECT)
        size *= math.exp(rng.gauss(0, 0.09))
        if len(text) < 4:
            size *= rng.uniform(1, 1.5)
        box = np.array([-alignment * length, -size / 2, (1 - alignment) * length, size / 2])
        if vertical:
            box = box[[1, 0, 3, 2]]
        box += np.tile(anchor, 2) + [rng.gauss(0, 0.06 * size) for _ in range(4)]
        first, stop = (round(time * FRAME_RATE) for time in interval)
        stop = max(stop, first + 1)
        span_count = min(stop - first, 9) if any(velocity) or rng.random() < 0.2 else 1
        spans = []
        for a, b in pairwise(np.linspace(first, stop, span_count + 1).round().astype(int).tolist()):
            shift = np.multiply(velocity, (a - first) / FRAME_RATE)
            shift += [rng.gauss(0, self.jitter * size) for _ in "xy"]
            corners = (box + np.tile(shift, 2)).clip(0, 2 * (self.width, self.height))
            if min(corners[2:] - corners[:2]) > 4:
                spans.append(Span(a, b - 1, rectangle(*corners), a / FRAME_RATE, b / FRAME_RATE))
        if spans:
            self.tracks.append(Track(len(self.tracks), label or text, 0.95, spans, kind))

    def sample_subtitle_position(self) -> tuple[float, float, float, bool]:
        """Return the anchor's x and y, the alignment, and whether lines are vertical."""
        rng, width, height = self.rng, self.width, self.height
        y_range = rng.choices([(0.78, 0.95), (0.5, 0.8), (0.05, 0.5)], [7, 2, 1])[0]
        y = height * rng.uniform(*y_range)
        column_x = width * rng.uniform(*rng.choice([(0.8, 0.96), (0.08, 0.2)]))
        positions = [
            (width * rng.gauss(0.5, 0.004), y, 0.5, False),
            (width * rng.uniform(0.03, 0.3), y, 0, False),
            (width * rng.uniform(0.8, 0.97), y, 1, False),
            (column_x, height * rng.uniform(0.03, 0.25), 0, True),
        ]
        return rng.choices(positions, [70, 18, 2, 10])[0]

    def sample_cues(
        self, alphabet: str, max_length: int, max_repeat_probability: float
    ) -> Iterator[tuple[int, str, Interval]]:
        """Yield each line's row, text and interval. Row 0 starts a cue."""
        rng = self.rng
        line_counts = rng.choice([[1], [1], [1, 1, 2], [1, 2, 2], [2], [1, 2, 2, 3], [2, 3, 4]])
        repeat_probability = rng.choice([0.02, 0.02, 0.02, 0.1, max_repeat_probability])
        held_probability = rng.choice([0, 0, 0, 0.4])
        prefix = self.sample_text(4, min(14, max_length), alphabet)
        numbered_probability = rng.choice(8 * [0.03] + [0.5, 1])
        durations = rng.choice([0.3, 0.6, 1.5]), rng.choice([1.5, 3, 5, 10])
        intervals = self.sample_intervals(*durations, gap=rng.choice([0.1, 0.3, 1, 4]))
        if self.duration < 6 and rng.random() < 0.3:
            intervals = [(0, self.duration)]
        elif rng.random() < 0.2:
            intervals = intervals[: rng.randint(1, 6)]
        texts: list[str] = []
        for index, (start, end) in enumerate(intervals):
            if not texts or rng.random() > repeat_probability:
                line_count = rng.choice(line_counts)
                texts = [self.sample_text(1, max_length, alphabet) for _ in range(line_count)]
                if rng.random() < numbered_probability:
                    texts[0] = f"{prefix} {index}"
            first_start = start
            if len(texts) > 1 and end - start > 1.5 and rng.random() < held_probability:
                first_start = (start + end) / 2  # Row 0 changes while the others stay.
            yield 0, texts[0], (first_start, end)
            yield from ((row, texts[row], (start, end)) for row in range(1, len(texts)))
            if first_start > start:
                yield 0, texts[0][::-1], (start, first_start)

    def add_subtitles(self) -> None:
        rng, width, height = self.rng, self.width, self.height
        size = SHORT_SIDE * self.sample_log_uniform(0.04, 0.11)
        usual_x, usual_y, alignment, vertical = self.sample_subtitle_position()
        alphabet, max_length = string.ascii_lowercase, min(45, int(1.6 * width / size))
        if vertical:
            alphabet, max_length = HAN_CHARACTERS, int(0.7 * height / size)
        second_size = size * rng.choice([1, 1, 1, rng.uniform(0.55, 1)])
        pitch = size * rng.uniform(0.9, 1.5) * rng.choice([-1, -1, 1])
        top_probability = rng.choice([0, 0, 0, 0.15, 0.3])
        roaming_probability = rng.choice(5 * [0] + [0.35])
        # Off centre, a line that keeps repeating could not be told from a watermark.
        cues = self.sample_cues(alphabet, max_length, 0.7 if alignment == 0.5 else 0.1)
        for row, text, interval in cues:
            if row == 0:
                x, y = usual_x, usual_y
                if alignment == 0.5 and rng.random() < top_probability:
                    y = height * 0.09 + max(-pitch, 0)
                elif alignment == 0.5 and rng.random() < roaming_probability:
                    x, y = width * rng.uniform(0.15, 0.85), height * rng.uniform(0.3, 0.8)
            anchor = (x + row * pitch, y) if vertical else (x, y + row * pitch)
            line_size = second_size if row else size
            self.add_track(
                "subtitle", text, interval, anchor, line_size, alignment, (0, 0), vertical
            )

    def add_watermark(self) -> None:
        rng = self.rng
        size = SHORT_SIDE * self.sample_log_uniform(0.025, 0.09)
        x = rng.choice([rng.uniform(0.06, 0.2), rng.uniform(0.8, 0.94), rng.uniform(0.1, 0.9), 0.5])
        y = rng.uniform(*rng.choice([(0.03, 0.2), (0.03, 0.2), (0.8, 0.98), (0.2, 0.8)]))
        if x == 0.5 and self.duration < 15:  # At the bottom, it could not be told from a subtitle.
            y = rng.uniform(0.03, 0.2)
        subtitles = [track for track in self.tracks if track.kind == "subtitle"]
        if subtitles and rng.random() < 0.2:  # In a corner, on the subtitles' row.
            polygon = rng.choice(subtitles).spans[0].polygon
            x, y = rng.choice([0.07, 0.93]), float(polygon[:, 1].mean()) / self.height
        for row in range(rng.choice([1, 1, 1, 2])):
            text, intervals = self.sample_text(2, 16), [(0.0, self.duration)]
            if rng.random() < 0.4 and (x != 0.5 or y < 0.5):
                intervals = self.sample_intervals(0.5, 10, rng.choice([0.1, 0.6]))
            for interval in intervals:
                recognized_text = text if rng.random() < 0.85 else text[:-1] + "x"
                anchor = x * self.width, y * self.height + row * size
                self.add_track("watermark", recognized_text, interval, anchor, size)

    def add_signs(self) -> None:
        rng, shots = self.rng, []
        max_count, static_probability = rng.choice([1, 2, 4, 6, 10]), rng.choice([0.1, 0.5, 0.9])
        for start, end in self.sample_intervals(1, 7, rng.choice([0.1, 2, 6])):
            signs = [
                (
                    self.sample_text(
                        1,
                        14,
                        rng.choice(4 * [string.ascii_lowercase] + [string.digits, HAN_CHARACTERS]),
                    ),
                    (rng.random() * self.width, rng.betavariate(1.5, 1.8) * self.height),
                    SHORT_SIDE * self.sample_log_uniform(0.02, 0.2),
                )
                for _ in range(rng.randint(1, max_count))
            ]
            shots.append(signs)
            velocity = (0.0, 0.0)
            if rng.random() > static_probability:
                speed = self.sample_log_uniform(5, 150)
                velocity = rng.gauss(0, speed), rng.gauss(0, speed / 2)
            for text, anchor, size in rng.choice([signs, signs, rng.choice(shots)]):
                visible = (start, end)
                if rng.random() < 0.3:
                    visible = (rng.uniform(start, end), end)
                vertical = not text.isascii() and rng.random() < 0.5
                self.add_track("scene", text, visible, anchor, size, 0.5, velocity, vertical)
                if rng.random() < 0.25:
                    below = anchor[0], anchor[1] + 1.2 * size
                    self.add_track(
                        "scene", self.sample_text(3, 14), visible, below, size, 0.5, velocity
                    )

    def add_ticker(self) -> None:
        """Add a row of headlines. A tracker splits each as its visible part changes."""
        rng = self.rng
        size = SHORT_SIDE * rng.uniform(0.03, 0.07)
        y = self.height * rng.choice([rng.uniform(0.88, 0.97), rng.uniform(0.88, 0.97), 0.05, 0.5])
        speed, advance = size * rng.uniform(1.5, 8), CHARACTER_ASPECT * size
        max_length, max_track_duration = rng.choice([30, 60, 300]), rng.choice([0.5, 2, 20])
        duration = min(self.duration, 15)
        left = self.width * rng.uniform(-0.3, 1)
        max_gap = rng.choice([6, 6, 200])
        while left < self.width + speed * duration:
            text = self.sample_text(max_length // 4, max_length)
            for start, end in self.sample_intervals(max_track_duration / 4, max_track_duration, 0):
                x = left - speed * start
                first, stop = (max(0, round((edge - x) / advance)) for edge in (0, self.width))
                if start < duration and (visible := text[first : stop + 1]):
                    interval, box_length = (start, min(end, duration)), advance * len(text)
                    self.add_track(
                        "ticker",
                        text,
                        interval,
                        (x + box_length / 2, y),
                        size,
                        0.5,
                        (-speed, 0),
                        label=visible,
                    )
            left += advance * len(text) + size * rng.uniform(1, max_gap)

    def add_counter(self) -> None:
        rng = self.rng
        anchor = (
            self.width * rng.uniform(0.08, 0.92),
            self.height * rng.choice([0.06, 0.94, rng.random()]),
        )
        prefix = rng.choice(["", "12:", "2020-01-01 10:", "km "])
        period, size = rng.choice([0.3, 1, 1, 4]), self.height * rng.uniform(0.03, 0.07)
        for index, interval in enumerate(self.sample_intervals(period, period, 0)[:60]):
            self.add_track("scene", f"{prefix}{index + 100}", interval, anchor, size)

    def add_screen(self) -> None:
        """Add messages that replace each other on a display in the scene."""
        rng = self.rng
        x = rng.choice([rng.uniform(0.2, 0.4), rng.uniform(0.6, 0.8)])
        # Centred and alone, they could not be told from subtitles.
        if any(track.kind == "subtitle" for track in self.tracks):
            x = rng.choice([x, 0.5])
        anchor = self.width * x, self.height * rng.uniform(0.2, 0.6)
        size, alignment = self.height * self.sample_log_uniform(0.025, 0.1), rng.choice([0, 0.5])
        for interval in self.sample_intervals(0.7, 4, 1)[: rng.randint(2, 5)]:
            self.add_track("scene", self.sample_text(4, 20), interval, anchor, size, alignment)

    def add_name_plates(self) -> None:
        rng = self.rng
        x = self.width * rng.choice([rng.uniform(0.04, 0.15), rng.uniform(0.7, 0.85)])
        y = self.height * rng.uniform(0.6, 0.8)
        size = SHORT_SIDE * rng.uniform(0.04, 0.07)
        for start, end in self.sample_intervals(2.5, 5, 10)[:4]:
            self.add_track("scene", self.sample_text(8, 18), (start, end), (x, y), size, 0)
            self.add_track(
                "scene", self.sample_text(8, 25), (start, end), (x, y + size), 0.7 * size, 0
            )

    def add_slides(self) -> None:
        rng = self.rng
        size, pitch = self.height * rng.uniform(0.035, 0.07), rng.uniform(1.2, 2)
        alignment = rng.choice([0, 0.5])
        x = self.width * (alignment or rng.uniform(0.05, 0.2))
        has_title = rng.random() < 0.5
        title_alignment, is_revealed = rng.choice([alignment, 0.5]), rng.random() < 0.3
        for start, end in self.sample_intervals(1.5, rng.choice([5, 30]), 0)[: rng.randint(2, 8)]:
            anchor = self.width / 2 if title_alignment else x, 0.1 * self.height
            if has_title:
                title = self.sample_text(6, 25)
                self.add_track("scene", title, (start, end), anchor, 1.4 * size, title_alignment)
            row_count = rng.randint(3 if has_title else 5, 9)
            for row in range(row_count):
                interval = start + (end - start) * row / row_count if is_revealed else start, end
                anchor = x, 0.24 * self.height + row * pitch * size
                self.add_track(
                    "scene",
                    self.sample_text(4, rng.choice([15, 40])),
                    interval,
                    anchor,
                    size,
                    alignment,
                )

    def add_credits(self) -> None:
        size, speed = self.height * self.rng.uniform(0.03, 0.07), self.sample_log_uniform(10, 150)
        interval = self.sample_intervals(1, 8, 0)[0]
        for y in np.arange(0.3 * self.height, self.height, self.rng.uniform(1.3, 3) * size):
            text, anchor = self.sample_text(5, 30), (self.width / 2, y)
            self.add_track("scene", text, interval, anchor, size, 0.5, (0, -speed))

    def add_false_positives(self) -> None:
        rng = self.rng
        for interval in self.sample_intervals(0.04, 0.6, rng.choice([1, 5])):
            anchor = rng.random() * self.width, rng.random() * self.height
            text = self.sample_text(1, 4, string.ascii_lowercase + string.digits)
            self.add_track("scene", text, interval, anchor, self.sample_log_uniform(12, 120))
