"""Joining words into lines, and splitting lines into words."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vtspot.geometry.polygons import (
    from_sides,
    get_enclosing_quad,
    get_sides,
    get_text_angle,
    get_text_size,
    rotate_vertices,
)
from vtspot.structures import TextInstances

from .crops import slice_polygon
from .ctc import CTCPosterior
from .recognition import MIN_LEGIBLE_SCORE, RecognitionResult, compute_confidence, get_recognitions
from .regions import MAX_HEIGHT_RATIO

#: Limits between neighbouring words of a line: the gap along it and the offset across it, in text
#: heights, and the difference of their angles.
_MAX_GAP, _MAX_OFFSET, _MAX_ANGLE = 1.0, 0.4, 0.4
#: How far a word extends past the centres of its outer characters, in character pitches.
_WORD_EXTENT = 0.75


def group_words(polygons: Sequence[np.ndarray]) -> list[list[int]]:
    """Return the indices of each line's words, in reading order."""
    if len(polygons) < 2:
        return [[0]] * len(polygons)
    # Points are complex numbers, and matrices (N, N) go from a word's end to another's start.
    centre_lines = [sum(get_sides(polygon)) / 2 @ np.array([1, 1j]) for polygon in polygons]
    starts, ends = (np.array([line[index] for line in centre_lines]) for index in (0, -1))
    start_angles, end_angles = (
        np.angle([line[index + 1] - line[index] for line in centre_lines]) for index in (0, -2)
    )
    lengths, heights = np.array([get_text_size(polygon) for polygon in polygons]).clip(min=1).T
    turns = np.angle(np.exp(1j * (start_angles[None, :] - end_angles[:, None])))
    gaps = (starts[None, :] - ends[:, None]) * np.exp(-1j * (end_angles[:, None] + turns / 2))
    gaps /= np.maximum.outer(heights, heights)
    # The angle of a short word's polygon is unreliable.
    is_short = np.logical_or.outer(lengths < 2 * heights, lengths < 2 * heights)
    is_linked = np.abs(turns) < np.where(is_short, 2 * _MAX_ANGLE, _MAX_ANGLE)
    max_overlap = np.minimum.outer(lengths, lengths) / np.maximum.outer(heights, heights) / 2
    is_linked &= (gaps.real > -np.minimum(max_overlap, _MAX_GAP)) & (gaps.real < _MAX_GAP)
    is_linked &= np.abs(gaps.imag) < _MAX_OFFSET
    is_linked &= np.maximum.outer(heights, heights) < 2 * np.minimum.outer(heights, heights)

    lines = {word: [word] for word in range(len(polygons))}  # By each of their words.
    for word, successor in sorted(np.argwhere(is_linked).tolist(), key=lambda ij: abs(gaps[*ij])):
        head, tail = lines[word], lines[successor]
        if head is not tail and head[-1] == word and tail[0] == successor:
            head += tail
            lines |= dict.fromkeys(tail, head)
    return [line for word, line in lines.items() if line[0] == word]


def enclose_words(words: Sequence[np.ndarray]) -> np.ndarray:
    """Return one polygon around a line's words: a rectangle, unless the line is curved."""
    if len(words) == 1:
        return words[0]
    tops, bottoms = zip(*map(get_sides, words))
    band = from_sides(np.concatenate(tops), np.concatenate(bottoms))
    quads = (rotate_vertices(get_enclosing_quad(band), turns) for turns in range(4))
    quad = max(quads, key=lambda quad: np.cos(get_text_angle(quad) - get_text_angle(band)))
    is_straight = get_text_size(quad)[1] < MAX_HEIGHT_RATIO * get_text_size(band)[1]
    return quad if is_straight else band


def join_words(words: TextInstances) -> TextInstances:
    """Return the lines of recognized words. A line detector, too, breaks lines at wide spaces."""
    results = get_recognitions(words)
    is_legible = np.array([result.score >= MIN_LEGIBLE_SCORE for result in results], bool)
    legible = np.flatnonzero(is_legible)
    lines = [legible[line] for line in group_words(words[legible].polygons)]
    lines += list(np.flatnonzero(~is_legible)[:, None])
    joined = TextInstances(
        [enclose_words(words[line].polygons) for line in lines],
        np.array([words.scores[line].mean() for line in lines], np.float32),
    )
    if words.embeddings is not None:
        joined.embeddings = np.array([words.embeddings[line].mean(axis=0) for line in lines])
    return joined.with_recognitions([_join_results([results[i] for i in line]) for line in lines])


def _join_results(words: Sequence[RecognitionResult]) -> RecognitionResult:
    if len(words) == 1:
        return words[0]
    score = np.average([word.score for word in words], 0, [len(word.text) + 1 for word in words])
    posterior = CTCPosterior.join_words([word.get_posterior() for word in words])
    text = " ".join(word.text for word in words)
    return RecognitionResult(text, float(score), posterior=posterior)


def split_lines(
    lines: TextInstances, overhangs: Sequence[float] | None = None, trim: bool = True
) -> TextInstances:
    """Return one instance for each word of recognized lines.

    Args:
        overhangs: How far each crop extended past each end of its polygon, in polygon lengths.
        trim: Also move the ends of a single word in to its characters.
    """
    rows, polygons, results = [], [], []
    for row, (polygon, result) in enumerate(zip(lines.polygons, get_recognitions(lines))):
        overhang = overhangs[row] if overhangs else 0.0
        words = _split_result(result)
        for word, extent in words:
            start, stop = np.clip(np.multiply(extent, 1 + 2 * overhang) - overhang, 0, 1)
            is_part = stop > start and (trim or len(words) > 1)
            rows.append(row)
            polygons.append(slice_polygon(polygon, start, stop) if is_part else polygon)
            results.append(word)
    return replace(lines[rows], polygons=polygons).with_recognitions(results)


def _split_result(line: RecognitionResult) -> list[tuple[RecognitionResult, tuple[float, float]]]:
    """Return each word's result, and its start and stop as fractions of the crop's width."""
    length = len(line.text)
    if length <= 2:
        return [(line, (0.0, 1.0))]
    # The characters of a recognizer that gives no positions are taken to be evenly spaced.
    positions = np.array(line.positions or (np.arange(length) + 0.5) / length)
    line_pitch = np.ptp(positions) / (length - 1)
    words = []
    for match in re.finditer(r"[^\s·•]+", line.text):
        characters = slice(*match.span())
        own = positions[characters]
        extent = _WORD_EXTENT * (np.ptp(own) + line_pitch) / len(own)
        start, stop = own[0] - extent, own[-1] + extent
        scores = line.character_scores[characters]
        score = compute_confidence(scores) if scores and len(own) < length else line.score
        posterior = line.posterior
        if posterior and len(own) < length:
            steps = np.array([start, stop]).clip(0, 1) * len(posterior.probabilities)
            posterior = posterior.slice_steps(int(steps[0]), int(np.ceil(steps[1])))
        words.append((RecognitionResult(match[0], score, (), scores, posterior), (start, stop)))
    return words
