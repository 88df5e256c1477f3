"""What the kind classifier knows of a line: its geometry, and its relations to other lines."""

import numpy as np
from rapidfuzz import fuzz, process

from .grouping import MAX_DURATION, MAX_HEIGHT_RATIO, MIN_SIMILARITY, normalize_text
from .lines import MAX_LINE_GAP, MIN_ROW_OVERLAP, TIME_TOLERANCE, Line

#: Lines are compared in blocks of this size, each with itself and the blocks on either side.
BLOCK_SIZE = 96
#: Counts, and distances in text heights, saturate here. Long videos then look like short ones.
SATURATION = 16
#: Two lines are aligned if their left edges, right edges or centres are within this many heights.
ALIGNMENT_TOLERANCE = 0.6
#: The first and the last line of one subtitle are at most this many heights apart.
MAX_BLOCK_GAP = 4
#: Text of one size is within this ratio of heights.
SAME_SIZE_RATIO = 1.35


def compute_features(
    lines: list[Line],
    frame_size: tuple[int, int],
    time_range: tuple[float, float],
    weights: np.ndarray,
) -> np.ndarray:
    """Return the features (N, F) of lines that are sorted by start.

    Args:
        weights: (N, K). Each relation gives K features: the sums of the related lines' weights.
    """
    blocks = []
    for first in range(0, len(lines), BLOCK_SIZE):
        block = lines[first : first + BLOCK_SIZE]
        context = slice(max(0, first - BLOCK_SIZE), first + 2 * BLOCK_SIZE)
        sums = _compute_relations(block, lines[context], time_range) @ weights[context]  # (R, B, K)
        blocks.append(np.hstack(list(sums)))
    geometry = np.array([_describe_line(line, frame_size, time_range) for line in lines])
    return np.log1p(np.hstack([geometry, np.vstack(blocks)]).clip(0, SATURATION))


def _describe_line(
    line: Line, frame_size: tuple[int, int], time_range: tuple[float, float]
) -> list[float]:
    left, top, right, bottom = line.frame_box
    width, height = frame_size
    center_x, center_y = (left + right) / 2 / width, (top + bottom) / 2 / height
    digit_count = sum(map(str.isdigit, line.text))
    return [
        line.duration,
        1 / max(line.duration, 1 / SATURATION),
        line.duration / max(time_range[1] - time_range[0], line.duration, 1e-6),
        *(SATURATION * np.tanh(line.travel)),
        line.travel[0] / max(line.duration, TIME_TOLERANCE),
        line.is_vertical,
        SATURATION * abs(center_x - 0.5),
        abs(center_x - 0.5) * width / line.height,
        min(left, width - right) / line.height,
        center_y,
        abs(center_y - 0.5),
        SATURATION * line.height / max(width, height),
        (line.box.right - line.box.left) / line.height,
        digit_count / max(digit_count + sum(map(str.isalpha, line.text)), 1),
    ]


def _compute_relations(
    lines: list[Line], context: list[Line], time_range: tuple[float, float]
) -> np.ndarray:
    """Return the strength (R, B, C) of each relation between B lines and C context lines."""
    rows, columns = (
        np.array([(o.start, o.end, *o.box, o.height, o.is_vertical) for o in side]).T
        for side in (lines, context)
    )
    own, other = rows[:, :, None], columns[:, None, :]  # (8, B, 1) and (8, 1, C)
    start, end, *_, height, _ = own
    d_start, d_end, d_left, d_top, d_right, _, _, d_vertical = other - own
    latest_start, _, max_left, max_top, _, _, max_height, _ = np.maximum(own, other)
    _, earliest_end, _, _, min_right, min_bottom, min_height, _ = np.minimum(own, other)
    duration, other_duration = end - start, other[1] - other[0]
    time_overlap = (earliest_end - latest_start).clip(0)
    tolerance = np.minimum(TIME_TOLERANCE, np.minimum(duration, other_duration) / 2)
    row_gap = np.where(d_vertical == 0, (max_top - min_bottom) / min_height, np.inf)
    offset = np.abs([d_left, d_right, (d_left + d_right) / 2]).min(axis=0) / height
    texts = ([normalize_text(line.text) for line in side] for side in (lines, context))
    similarity = process.cdist(*texts, scorer=fuzz.ratio) / 100

    concurrent = time_overlap > tolerance
    same_start, same_end = abs(d_start) <= tolerance, abs(d_end) <= tolerance
    same_row = (row_gap < -MIN_ROW_OVERLAP) & (max_height < MAX_HEIGHT_RATIO * min_height)
    same_size = max_height < SAME_SIZE_RATIO * min_height
    aligned = offset < ALIGNMENT_TOLERANCE
    same_block = ~same_row & (row_gap < MAX_BLOCK_GAP) & (max_left < min_right)
    stacked = same_block & (row_gap < MAX_LINE_GAP)
    elsewhere = ~same_row & ~same_block
    successive = same_row & aligned & ~concurrent
    repeated = same_row & aligned & (similarity == 1)

    window_start = np.maximum(start - MAX_DURATION, time_range[0])
    window_end = np.minimum(start + MAX_DURATION, time_range[1])
    in_window = np.minimum(other[1], window_end) - np.maximum(other[0], window_start)
    window_fraction = in_window.clip(0) / np.maximum(window_end - window_start, TIME_TOLERANCE)
    return np.array(
        [
            successive & (similarity < MIN_SIMILARITY),
            successive & (similarity >= MIN_SIMILARITY) & ~repeated,
            repeated * other_duration,
            repeated * window_fraction,
            same_row & ~aligned & ~concurrent,
            stacked & same_start & same_end,
            stacked & aligned & concurrent & (same_start ^ same_end),
            stacked & aligned & ~concurrent,
            same_start & same_end,
            same_start & same_end & same_block,
            same_start & same_end & elsewhere,
            elsewhere * time_overlap / np.maximum(duration, 1e-6),
            concurrent & (d_start > tolerance) & (d_end < -tolerance),
            elsewhere & same_size & ~concurrent,
            elsewhere & ~same_size,
            elsewhere & (d_top > 0),
        ],
        float,
    )
