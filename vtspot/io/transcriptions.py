"""Normalizing transcriptions for comparison in video text spotting."""

import re
import unicodedata
from functools import lru_cache

_NOT_OFFICIAL = re.compile("[^A-Za-z0-9\u4e00-\u9fa5]")
# What the official data sets are written in: Western European languages, Chinese, full-width forms.
_OFFICIAL_SCRIPTS = re.compile("[\x00-\xffŒœŸ\u4e00-\u9fa5\uff10-\uff5a]")


def normalize_official(text: str) -> str:
    """Keep what the official scripts keep: ASCII letters, ASCII digits and Chinese characters."""
    return _NOT_OFFICIAL.sub("", text)


@lru_cache(65536)
def normalize_unicode(text: str) -> str:
    """Keep the letters, marks and digits of every script, in NFKC; if none, keep the symbols."""
    text = "".join(unicodedata.normalize("NFKC", text).split())
    return "".join(char for char in text if unicodedata.category(char)[0] in "LMN") or text


@lru_cache(65536)
def has_unofficial_script(text: str) -> bool:
    """Return whether `text` has a letter or digit of a script that no official data set scores."""
    return any(char.isalpha() or char.isdecimal() for char in _OFFICIAL_SCRIPTS.sub("", text))


def normalize_for_icdar(text: str) -> str:
    """Normalize as the official scripts do, unless that would delete another script's letters."""
    return normalize_unicode(text) if has_unofficial_script(text) else normalize_official(text)
