"""Scoring subtitles against a list of their lines, without times."""

from collections.abc import Sequence

from rapidfuzz import fuzz, process
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import maximum_bipartite_matching

from .counts import Counts

MIN_RATIO = 75


def score_lines(gt_lines: Sequence[str], pred_lines: Sequence[str]) -> Counts:
    """Match lines one to one in any order, at `MIN_RATIO` or more on their letters and digits."""
    rows, columns = (
        ["".join(filter(str.isalnum, line)) for line in side] for side in (gt_lines, pred_lines)
    )
    is_similar = process.cdist(rows, columns, scorer=fuzz.ratio) >= MIN_RATIO
    matched_rows = maximum_bipartite_matching(csr_matrix(is_similar))
    return Counts(len(gt_lines), len(pred_lines), int((matched_rows >= 0).sum()))
