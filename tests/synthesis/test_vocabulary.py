import re
from pathlib import Path

import pytest

from vtspot.errors import InputError
from vtspot.synthesis import Backgrounds, Chance, Vocabulary
from vtspot.synthesis.vocabulary import ALPHABET, SCRIPTS, sample_foreign_line


def sample_tokens(vocabulary, line_count=500):
    rng = Chance(0)
    return [token for _ in range(line_count) for token in vocabulary.sample_line(rng, 3)]


def test_splits_have_disjoint_words_ignoring_case_and_punctuation(tmp_path):
    (tmp_path / "w.txt").write_text(
        " ".join(a + b + "ße" for a in "abcdefg" for b in "aeioué"), "utf-8"
    )
    train, test = (
        {
            re.sub(r"\W", "", token).casefold()
            for token in sample_tokens(Vocabulary([tmp_path / "w.txt"], s))
        }
        for s in ("train", "test")
    )
    assert len(test) > 20 and not train & test


def test_splits_have_disjoint_photographs():
    photos = [Path(f"{number}.jpg") for number in range(80)]
    train, test = (Backgrounds(photos, split).photos for split in ("train", "test"))
    assert test and sorted(train + test) == sorted(photos)


def test_latin_text_stays_in_the_alphabet_and_foreign_text_does_not():
    assert set("".join(sample_tokens(Vocabulary()))) <= set(ALPHABET)
    assert all(
        re.fullmatch("[A-Za-z0-9]{3,12}", word) for word in sample_tokens(Vocabulary(plain=True))
    )
    for script in SCRIPTS:
        assert not any(
            set(word) & set(ALPHABET) for word in sample_foreign_line(Chance(0), script, 20)
        )


@pytest.mark.parametrize(
    "content",
    [
        "café\ndon't\n",
        "\ufeffcafé\r\n\r\ndon't",
        '"café," 12 don\'t!',
        "cafe\u0301\u00a0“don’t”",
    ],
)
def test_word_file_encodings_and_punctuation_are_normalized(tmp_path, content):
    (tmp_path / "w.txt").write_bytes(content.encode())
    assert Vocabulary([tmp_path / "w.txt"]).lists == [["café", "don't"]]


@pytest.mark.parametrize(
    ("content", "cause"), [("café".encode("cp1252"), "not UTF-8"), (b"12 34", "no word")]
)
def test_invalid_word_file_error_names_the_file(tmp_path, content, cause):
    (tmp_path / "w.txt").write_bytes(content)
    with pytest.raises(InputError, match=f"w.txt.*{cause}"):
        Vocabulary([tmp_path / "w.txt"])
