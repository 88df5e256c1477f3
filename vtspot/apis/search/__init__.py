"""Finding text in stored results."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from typing import Literal, NamedTuple

from vtspot.errors import InputError
from vtspot.io.formats.result_files import is_directory, iter_json_files
from vtspot.io.formats.result_texts import ResultTexts, read_texts

from .matchers import ExactMatcher, FuzzyMatcher, Match, Matcher, RegexMatcher
from .phrases import match_chains

type SearchMode = Literal["fuzzy", "exact", "regex"]

_MATCHERS: dict[SearchMode, Callable[[str], Matcher]] = {
    "fuzzy": FuzzyMatcher,
    "exact": ExactMatcher,
    "regex": RegexMatcher,
}


class Hit(NamedTuple):
    """A track that contains the query, or several tracks that do when read in order.

    Attributes:
        source: The path of the video.
        start, end: The seconds in which all the tracks are displayed.
        text: The tracks' texts, joined by spaces.
        result_path: The JSON file that holds `track_ids`.
    """

    source: str
    start: float
    end: float
    text: str
    match: Match
    result_path: str
    track_ids: tuple[int, ...]


def _raise_error(error: InputError) -> None:
    raise error


def search(
    query: str,
    paths: Iterable[str | PathLike],
    on_error: Callable[[InputError], None] = _raise_error,
    mode: SearchMode = "fuzzy",
) -> list[Hit]:
    """Search JSON results and trees of them. The closest hits come first, then by video and time.

    `on_error` is called for each file that cannot be read; if it returns, the search continues.
    """
    matcher = _MATCHERS[mode](query)
    hits: list[Hit] = []
    for path in paths:
        has_results = False
        for result_path in iter_json_files(path, on_error):
            try:
                if (texts := read_texts(result_path)) is None:
                    continue
                hits += _iter_hits(matcher, texts, result_path)
            except InputError as error:
                on_error(error)
            has_results = True
        if not has_results:
            cause = "holds no vtspot results" if is_directory(path) else "not a vtspot result"
            on_error(InputError(path, f"{cause}; `vtspot spot` writes them as JSON"))
    hits.sort(key=lambda hit: (hit.match.rank, hit))
    # Several files can hold copies of one result.
    unique_hits: dict[tuple[str, float, str], Hit] = {}
    for hit in hits:
        unique_hits.setdefault((hit.source, hit.start, hit.text), hit)
    return list(unique_hits.values())


def _iter_hits(matcher: Matcher, texts: ResultTexts, result_path: str) -> Iterator[Hit]:
    for chain, match in match_chains(matcher, texts).items():
        tracks = [texts.tracks[index] for index in chain]
        yield Hit(
            source=texts.source or result_path,
            start=max(track.start for track in tracks),
            end=min(track.end for track in tracks),
            text=" ".join(track.text for track in tracks),
            match=match,
            result_path=result_path,
            track_ids=tuple(track.id for track in tracks),
        )
