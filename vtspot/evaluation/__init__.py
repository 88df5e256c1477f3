"""Scores that agree with the official ones, as pure functions."""

from .counts import Counts
from .images import score_frames, score_image
from .lexicons import Lexicon, Lexicons
from .subtitles import score_lines
from .videos import VideoCounts, score_video, summarize_videos

__all__ = [
    "Counts",
    "Lexicon",
    "Lexicons",
    "VideoCounts",
    "score_frames",
    "score_image",
    "score_lines",
    "score_video",
    "summarize_videos",
]
