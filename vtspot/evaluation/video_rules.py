"""The rules in which the two evaluation protocols for video text differ."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from vtspot.geometry.overlap import Overlap
from vtspot.io.annotations.video_json import ARTVIDEO, BOVTEXT
from vtspot.io.annotations.video_xml import ICDAR_VIDEO
from vtspot.io.formats.icdar import round_corners
from vtspot.io.transcriptions import has_unofficial_script, normalize_official, normalize_unicode
from vtspot.structures import Span, Track, VideoResult

from .counts import AT_LEAST_HALF, OVER_HALF

type FrameInstances = Sequence[tuple[Track, Span]]

#: Which characters are compared. ``per-text`` is ``official`` for ground-truth texts in the
#: official data sets' scripts, and ``unicode`` for the others.
CHARSETS = ("official", "unicode", "per-text")


class VideoRules(ABC):
    """One protocol's rules for "don't care", for matching and for comparing text.

    Args:
        spotting: A match also requires the correct text.
        is_submission: The result is in ICDAR's format, whose text the server does not normalize.
        charset: One of `CHARSETS`.
    """

    #: Whether scores come from the summed counts of all videos, or are a mean over videos.
    pooled: ClassVar[bool]

    def __init__(self, spotting: bool, is_submission: bool, charset: str) -> None:
        self.spotting = spotting
        self.is_submission = is_submission
        self.charset = charset

    def get_scored_points(self, polygon: np.ndarray) -> np.ndarray:
        """Return the points (K, 2) whose convex hull is scored."""
        return polygon

    def match_texts(self, gt_instances: FrameInstances, predictions: FrameInstances) -> np.ndarray:
        """Return whether each prediction's text is correct for each ground truth, (G, P)."""
        gt_texts = [track.text for track, _ in gt_instances]
        pred_texts = [self.get_predicted_text(track, span) for track, span in predictions]
        is_unicode = np.array([self._uses_unicode(text) for text in gt_texts])
        official_matches = self.compare_texts(
            [normalize_official(text) for text in gt_texts],
            [self.normalize_prediction(text) for text in pred_texts],
        )
        if not is_unicode.any():
            return official_matches
        unicode_matches = self.compare_texts(
            [normalize_unicode(text) for text in gt_texts],
            [normalize_unicode(text) for text in pred_texts],
        )
        return np.where(is_unicode[:, None], unicode_matches, official_matches)

    def _uses_unicode(self, gt_text: str) -> bool:
        if self.charset == "per-text":
            return has_unofficial_script(gt_text)
        return self.charset == "unicode"

    def get_predicted_text(self, track: Track, span: Span) -> str:
        return track.text

    def normalize_prediction(self, text: str) -> str:
        """Normalize a predicted text as the official script does."""
        return normalize_official(text)

    @abstractmethod
    def is_ignored(self, track: Track, span: Span) -> bool:
        """Return whether a ground-truth instance is "don't care"."""

    @abstractmethod
    def find_suppressed(self, overlap: Overlap) -> np.ndarray:
        """Return whether each ground truth, if "don't care", removes each prediction, (G, P)."""

    @abstractmethod
    def passes_iou_threshold(self, iou: np.ndarray) -> np.ndarray:
        """Return whether each IoU is sufficient for a match."""

    @abstractmethod
    def compare_texts(self, gt_texts: Sequence[str], pred_texts: Sequence[str]) -> np.ndarray:
        """Return whether each pair of normalized texts matches, ignoring case, (G, P)."""


class RobustReadingRules(VideoRules):
    """The protocol of ICDAR 2013 and 2015 Video, and of DSText."""

    pooled = False

    def get_scored_points(self, polygon: np.ndarray) -> np.ndarray:
        return round_corners(polygon).clip(0)

    def normalize_prediction(self, text: str) -> str:
        # Any other result is scored as it would be submitted.
        return text if self.is_submission else normalize_official(text)

    def is_ignored(self, track: Track, span: Span) -> bool:
        return span.ignored or (self.spotting and track.ignored)

    def find_suppressed(self, overlap: Overlap) -> np.ndarray:
        return overlap.iof_second > OVER_HALF

    def passes_iou_threshold(self, iou: np.ndarray) -> np.ndarray:
        return iou > OVER_HALF

    def compare_texts(self, gt_texts: Sequence[str], pred_texts: Sequence[str]) -> np.ndarray:
        rows = np.array([text.upper() for text in gt_texts], object)
        columns = np.array([text.upper() for text in pred_texts], object)
        return rows[:, None] == columns


class BovtextRules(VideoRules):
    """The protocol of BOVText and ArTVideo."""

    pooled = True

    def get_predicted_text(self, track: Track, span: Span) -> str:
        return track.text if span.text is None else span.text

    def is_ignored(self, track: Track, span: Span) -> bool:
        return track.ignored if self.spotting else span.ignored

    def find_suppressed(self, overlap: Overlap) -> np.ndarray:
        return overlap.iou > OVER_HALF

    def passes_iou_threshold(self, iou: np.ndarray) -> np.ndarray:
        return iou > AT_LEAST_HALF

    def compare_texts(self, gt_texts: Sequence[str], pred_texts: Sequence[str]) -> np.ndarray:
        distances = process.cdist(
            gt_texts, pred_texts, scorer=Levenshtein.distance, processor=str.lower
        )
        max_lengths = np.maximum.outer(list(map(len, gt_texts)), list(map(len, pred_texts)))
        return (distances <= 1) | (10 * distances <= max_lengths)


VIDEO_RULES: dict[str, type[VideoRules]] = {"rrc": RobustReadingRules, "bovtext": BovtextRules}


def get_default_rules(ground_truths: Iterable[VideoResult]) -> str:
    """Return the name of the rules that belong to the annotations' file format."""
    formats = {annotation.settings.get("format") for annotation in ground_truths}
    return "bovtext" if formats <= {BOVTEXT, ARTVIDEO} else "rrc"


def get_default_charset(ground_truth: VideoResult, result: VideoResult) -> str:
    """Return ``unicode``, unless a side is in a benchmark's format and so has an official score."""
    if "charset" in ground_truth.settings:
        return ground_truth.settings["charset"]
    formats = {video.settings.get("format") for video in (ground_truth, result)}
    return "per-text" if formats & {ICDAR_VIDEO, BOVTEXT, ARTVIDEO} else "unicode"
