"""Pairing ground truths, results and videos by file name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

_AFFIXES = re.compile(r"^(res|gt|poly_gt)_(?=.)|(?<=.)_gt$", re.IGNORECASE)
_VIDEO_NAME = re.compile(r"(video_\d+)_\d+_\d+", re.IGNORECASE)


def strip_affixes(stem: str) -> str:
    """Return the name of the video or image that an annotation file describes."""
    return _AFFIXES.sub("", stem)


def shorten_name(name: str) -> str:
    """Return ``video_7`` for ``Video_7_4_1``, and ``1001`` for ``0001001``."""
    if name.isdecimal():
        return name.lstrip("0") or "0"
    video = _VIDEO_NAME.fullmatch(name)
    return video[1].lower() if video else name


def pair_names(names: Iterable[str], candidates: Iterable[str]) -> dict[str, str]:
    """Map each of `names` to the equivalent one of `candidates`, where that is unique."""
    pairs: dict[str, str] = {}
    names, candidates = list(names), list(candidates)
    # Both sides are never shortened at once: Video_1_1_1 is not Video_1_2_1.
    for name_key, candidate_key in (
        (str, str),
        (_normalize, _normalize),
        (_shorten, _normalize),
        (_normalize, _shorten),
    ):
        paired = set(pairs.values())
        groups: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for name in names:
            if name not in pairs:
                groups[name_key(name)][0].append(name)
        for name in candidates:
            if name not in paired:
                groups[candidate_key(name)][1].append(name)
        pairs |= {
            left[0]: right[0] for left, right in groups.values() if len(left) == len(right) == 1
        }
    return pairs


def join_names(names: Sequence[str], limit: int = 10) -> str:
    """Join the first `limit` names for a one-line message."""
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def _normalize(name: str) -> str:
    return unicodedata.normalize("NFC", strip_affixes(name)).casefold()


def _shorten(name: str) -> str:
    return shorten_name(_normalize(name))
