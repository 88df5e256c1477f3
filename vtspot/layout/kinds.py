"""Classifying tracks as subtitle, watermark, ticker or scene text, from position and time alone.

The classifier has two stages, each a perceptron with one hidden layer. The second also sees which
related lines the first took for subtitles. tools/fit_kinds.py fits the parameters.
"""

import json
import math
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np

from vtspot.geometry.polygons import get_text_angle
from vtspot.structures import Track, VideoResult

from .features import compute_features
from .grouping import MAX_DURATION, find_components, get_sort_key, merge_lines
from .lines import MAX_LINE_GAP, MAX_STATIC_TRAVEL, SAMPLE_COUNT, Line, split_track

type Stage = dict[str, list]

KINDS = ("scene", "subtitle", "watermark", "ticker")
PARAMETER_PATH = Path(__file__).with_name("kinds.json")
#: Text that is tilted more is scene text. The angle of one or two characters is not reliable.
MAX_TILT = math.radians(6)
#: Text that moves further, in its own heights, is neither a subtitle nor a watermark.
MAX_OVERLAY_TRAVEL = 1.0
#: Text that runs further sideways, and stays on its row, is no sign under a panning camera.
MIN_TICKER_TRAVEL = 10
#: Nobody could read a subtitle in fewer seconds.
MIN_SUBTITLE_DURATION = 0.15
#: A ruby character's box has at most this fraction of the area of a base character's.
MAX_RUBY_AREA = 0.6

_PHONETIC = re.compile("[\u3041-\u312f]")  # Kana and bopomofo.
_HAN = re.compile("[\u3400-\u9fff]")


def assign_kinds(result: VideoResult) -> None:
    """Set each track's `kind`."""
    has_region = bool(result.settings.get("region"))
    lines = collect_lines(result)
    votes: dict[Track, np.ndarray] = defaultdict(lambda: np.zeros(len(KINDS)))
    if lines:
        first_stage, second_stage = _load_stages()
        probabilities = predict_probabilities(first_stage, extract_features(result, lines))
        features = extract_features(result, lines, probabilities)
        probabilities = predict_probabilities(second_stage, features)
        for line, row in zip(lines, probabilities):
            scores = _apply_definitions(line, row, result.source.width, has_region)
            for track in line.tracks:
                votes[track] += line.duration * scores
    for track in result.tracks:
        track.kind = KINDS[votes[track].argmax()]
    if has_region and all(track.kind != "subtitle" for track in result.tracks):
        for track in result.tracks:
            track.kind = "subtitle"


def collect_lines(result: VideoResult) -> list[Line]:
    """Return the lines that may be other than scene text, sorted by start."""
    tracks = (track for track in result.tracks if track.text.strip() and _is_upright(track))
    lines = [line for track in tracks for line in split_track(track)]
    stacks = find_components((line for line in lines if line.is_static), _is_adjacent)
    static = [line for stack in stacks for line in stack if not _is_ruby(line, stack)]
    moving = [line for line in lines if not line.is_static]
    return sorted(merge_lines(static) + moving, key=get_sort_key)


def extract_features(
    result: VideoResult, lines: list[Line], previous: np.ndarray | None = None
) -> np.ndarray:
    """Return a stage's input (N, F), given the `previous` stage's probabilities (N, 4), if any."""
    runs_sideways = [line.travel[0] > MAX_STATIC_TRAVEL > line.travel[1] for line in lines]
    weights = np.column_stack([[line.is_static for line in lines], runs_sideways]).astype(float)
    if previous is not None:
        weights = np.column_stack([weights, previous[:, KINDS.index("subtitle")]])
    frame_size = max(result.source.width, 1), max(result.source.height, 1)
    time_range = result.settings.get("start") or 0, result.source.duration
    return compute_features(lines, frame_size, time_range, weights)


def predict_probabilities(stage: Stage, features: np.ndarray) -> np.ndarray:
    """Return the probabilities (N, 4) of `KINDS`."""
    hidden = np.maximum(features @ stage["hidden_weight"] + stage["hidden_bias"], 0)
    logits = hidden @ stage["output_weight"] + stage["output_bias"]
    return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))


@cache
def _load_stages() -> list[Stage]:
    return json.loads(PARAMETER_PATH.read_text())


def _apply_definitions(
    line: Line, probabilities: np.ndarray, frame_width: int, has_region: bool
) -> np.ndarray:
    """Return `probabilities` (4,) without the kinds that `line` cannot be by their definition."""
    scene, subtitle, watermark, ticker = probabilities
    if line.travel[0] > MIN_TICKER_TRAVEL and line.travel[1] < MAX_STATIC_TRAVEL:
        scene, ticker = 0, scene + ticker
    if max(line.travel) > MAX_OVERLAY_TRAVEL:
        subtitle = watermark = 0
    elif line.is_static and not _touches_border(line, frame_width):
        ticker = 0
    if line.duration > MAX_DURATION:
        subtitle, watermark = 0, subtitle + watermark
    elif _is_fleeting(line):
        subtitle = 0
    elif has_region and line.is_static:
        scene, subtitle = 0, scene + subtitle
    return np.array([scene, subtitle, watermark, ticker])


def _is_upright(track: Track) -> bool:
    spans = track.spans[:: max(1, len(track.spans) // SAMPLE_COUNT)]
    # A column's polygon may start at any corner.
    tilts = [abs(math.remainder(get_text_angle(span.polygon), math.pi / 2)) for span in spans]
    return median(tilts) < MAX_TILT or len(track.text) <= 2


def _is_fleeting(line: Line) -> bool:
    """Whether it is too brief to be read, or mostly merged from such texts, as a counter is."""
    durations = np.array([track.end - track.start for track in line.tracks]).clip(max=line.duration)
    return durations[durations < MIN_SUBTITLE_DURATION].sum() > durations.sum() / 2


def _touches_border(line: Line, frame_width: int) -> bool:
    """A ticker that is longer than the frame seems to stay in position and change its text."""
    return min(line.box.left, frame_width - line.box.right) < line.height


def _is_ruby(line: Line, neighbours: list[Line]) -> bool:
    """Whether `line` is small phonetic text directly above Han characters, or to their right."""
    if len(_PHONETIC.findall(line.text)) <= len(_HAN.findall(line.text)):
        return False
    return any(
        _compute_character_area(line) < MAX_RUBY_AREA * _compute_character_area(base)
        for base in neighbours
        if base.box.bottom > line.box.bottom and _is_adjacent(line, base) and _HAN.search(base.text)
    )


def _is_adjacent(first: Line, second: Line) -> bool:
    """Whether two lines are stacked or overlap: a base line's box may include its ruby text."""
    along, across = first.measure_gaps(second)
    return along < 0 and across < MAX_LINE_GAP and first.is_concurrent_with(second)


def _compute_character_area(line: Line) -> float:
    return line.height * (line.box.right - line.box.left) / len(line.text)
