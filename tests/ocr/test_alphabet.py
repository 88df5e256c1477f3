import numpy as np
import pytest

from vtspot import config_path
from vtspot.errors import InputError
from vtspot.ocr.alphabet import Alphabet


@pytest.mark.parametrize("content", [" aé\n", " \na\né\n", "\ufeff \r\na\r\n\r\né"])
def test_a_dictionary_is_independent_of_bom_and_line_endings(content, tmp_path):
    (tmp_path / "dict.txt").write_bytes(content.encode())
    assert Alphabet.from_file(tmp_path / "dict.txt").characters == " aé"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"a\nb\na", "lists 'a' more than once"), (b"\n", "has no char"), (b"\xe9", "is not UTF-8")],
)
def test_an_invalid_dictionary_error_names_file_and_cause(content, cause, tmp_path):
    (tmp_path / "dict.txt").write_bytes(content)
    with pytest.raises(InputError, match=f"dict.txt: {cause}"):
        Alphabet.from_file(tmp_path / "dict.txt")


def test_the_shipped_dictionaries_number_classes_as_the_authors_do():
    testr, transdetr = (
        Alphabet.from_file(config_path(f"dicts/{name}.txt")) for name in ("ascii", "alphanumeric")
    )
    assert (testr.encode(" Aa~é"), testr.blank) == ([0, 33, 65, 94, 95], 96)
    assert (transdetr.encode("9aZ?ß"), transdetr.blank) == ([9, 10, 35, 36, 36], 37)


def test_decoding_skips_blanks_at_any_time_step():
    probabilities = np.eye(4)[[0, 0, 3, 0, 1, 2, 3]] * 0.6 + 0.1
    assert Alphabet("ab").decode(probabilities, merge_repeats=False).text == "aaab\ufffd"
    text, score, rows = Alphabet("ab").decode(probabilities, merge_repeats=True)
    assert (text, score) == ("aab\ufffd", pytest.approx(0.7))
    assert rows.argmax(axis=1).tolist() == [0, 0, 1, 2]
