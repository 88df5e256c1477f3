"""Replacing each predicted text by the nearest word of a lexicon, as the benchmarks do."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import inf
from os import PathLike
from pathlib import Path

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from vtspot.errors import InputError
from vtspot.io.annotations.builder import clean_text
from vtspot.io.annotations.files import open_files
from vtspot.structures import TextInstances

from .counts import check_choice

#: The distance at which each mode drops a prediction instead of correcting it.
LEXICON_MODES = {"full": inf, "strong": 2.5, "weak": 2.5, "generic": inf}


class Lexicon:
    """A list of words, compared in upper case. Of equally near words the first wins.

    Args:
        max_distance: A prediction at this distance or more from every word is dropped.
        spellings: The output for each word whose ground-truth spelling differs.
    """

    def __init__(
        self,
        words: Iterable[str],
        max_distance: float = inf,
        spellings: Mapping[str, str] | None = None,
    ) -> None:
        spelling_map = {word.upper(): spelling for word, spelling in (spellings or {}).items()}
        self.words = list(words)
        self.max_distance = max_distance
        self._upper = [word.upper() for word in self.words]
        self._outputs = [spelling_map.get(word.upper()) or word for word in self.words]

    def correct(
        self,
        predictions: TextInstances,
        probabilities: Sequence[np.ndarray] | None = None,
        alphabet: str = "",
    ) -> TextInstances:
        """Replace each text by its nearest word, and drop instances at `max_distance` or more.

        Args:
            probabilities: For each instance, (characters of its text, len(alphabet)). With
                them, an edit costs less where the recognizer had lower confidence.
        """
        kept_rows, words = [], []
        for row, text in enumerate(predictions.texts or ()):
            if probabilities is None:
                edits = process.cdist([text.upper()], self._upper, scorer=Levenshtein.distance)
                distances = edits[0]
            else:
                distances = self.compute_weighted_distances(text, probabilities[row], alphabet)
            if distances.min() < self.max_distance:
                kept_rows.append(row)
                words.append(self._outputs[distances.argmin()])
        corrected = predictions[np.array(kept_rows, int)]
        corrected.texts = words
        return corrected

    def compute_weighted_distances(
        self, text: str, probabilities: np.ndarray, alphabet: str
    ) -> np.ndarray:
        """Return ICDAR 2015's weighted edit distance from `text` to each word, (words,)."""
        characters, groups = self._encoded
        # Take the maximum over a character's two cases.
        likelihood: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(text)))
        for character, column in zip(alphabet, np.asarray(probabilities, float).T):
            likelihood[character.upper()] = np.maximum(likelihood[character.upper()], column)
        deletion = np.array(
            [likelihood[character.upper()][index] for index, character in enumerate(text)]
        )
        insertion = (deletion + np.append(deletion[1:], deletion[-1:])) / 2
        candidates = np.stack([likelihood[character] for character in characters], axis=1)
        substitution = (1 - 5 * candidates / np.maximum(deletion, 1e-12)[:, None]).clip(0)

        distances = np.empty(len(self.words))
        for indices, codes in groups:
            # One row of the edit-distance table, for words of one length: (length + 1, words).
            steps = np.arange(len(codes) + 1.0)[:, None]
            row = steps.repeat(len(indices), axis=1)
            for index in range(len(text)):
                row[1:] = np.minimum(
                    row[1:] + deletion[index], row[:-1] + substitution[index][codes]
                )
                row[0] = index + 1
                for column in range(len(codes)):
                    np.minimum(row[column + 1], row[column] + insertion[index], out=row[column + 1])
            distances[indices] = row[-1]
        return distances.round(9)  # So that equal sums tie, in whatever order they were added.

    @cached_property
    def _encoded(self) -> tuple[list[str], list[tuple[list[int], np.ndarray]]]:
        """The characters in use, and for each word length the indices and codes (length, words)."""
        codes_by_character = {
            character: index for index, character in enumerate(set("".join(self._upper)))
        }
        by_length = defaultdict(list)
        for index, word in enumerate(self._upper):
            by_length[len(word)].append(index)
        return list(codes_by_character), [
            (
                indices,
                np.array(
                    [[codes_by_character[c] for c in self._upper[i]] for i in indices], int
                ).T.copy(),
            )
            for indices in by_length.values()
        ]


class Lexicons:
    """The lexicon of each image of a benchmark.

    Args:
        mode: ``full``, ``weak`` and ``generic`` have one list for all images, ``strong`` one each.
        path: A file with a word on each line; for ``strong``, a directory or zip of files named
            ``voc_<image>.txt``.
        spellings: The pair lists that some benchmarks add, laid out likewise. Each line has a
            word, a space, and how the ground truth spells that word.
    """

    def __init__(
        self, mode: str, path: str | PathLike, spellings: str | PathLike | None = None
    ) -> None:
        check_choice("the lexicon", mode, LEXICON_MODES)
        self.mode, self.path = mode, Path(path)
        pairs = self._read_word_lists(Path(spellings)) if spellings else {}
        self._lexicons = {}
        for name, words in self._read_word_lists(self.path).items():
            spelling_map = {
                word: rest
                for word, _, rest in (line.partition(" ") for line in pairs.get(name, ()))
            }
            self._lexicons[name] = Lexicon(words, LEXICON_MODES[mode], spelling_map)

    def get_lexicon(self, name: str) -> Lexicon:
        """Return the lexicon for the image whose file has this stem."""
        key = name.casefold() if self.mode == "strong" else ""
        if key not in self._lexicons:
            raise InputError(self.path, f"has no voc_{name}.txt")
        return self._lexicons[key]

    def _read_word_lists(self, path: Path) -> dict[str, list[str]]:
        """Return each image's lines, or under "" those for all images."""
        with open_files(path) as files:
            lists = {
                file.path: [clean_text(line) for _, line in file.read_lines()] for file in files
            }
        for name, lines in lists.items():
            if not lines:
                raise InputError(name, "has no words")
        if self.mode == "strong":
            return {
                name.stem.casefold().split("voc_", 1)[-1]: lines for name, lines in lists.items()
            }
        if len(lists) != 1:
            raise InputError(path, f"a {self.mode} lexicon is one file of words")
        return dict(zip([""], lists.values()))
