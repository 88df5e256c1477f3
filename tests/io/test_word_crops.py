import shutil

import pytest

from vtspot.errors import InputError
from vtspot.io.word_crops import read_word_crops, write_word_crops

CROPS = [(b"one", 'Café "No 1"'), (b"two", "")]


def test_a_directory_and_its_zip_read_as_written(tmp_path):
    write_word_crops(tmp_path / "words", CROPS)
    shutil.make_archive(tmp_path / "words", "zip", tmp_path / "words")
    assert read_word_crops(tmp_path / "words") == read_word_crops(tmp_path / "words.zip") == CROPS


def test_labels_as_windows_saves_them(tmp_path):
    write_word_crops(tmp_path, CROPS)
    labels = tmp_path / "labels.tsv"
    labels.write_bytes(b"\xef\xbb\xbf" + labels.read_bytes().replace(b"\n", b"\r\n\t\r\n\r\n"))
    assert read_word_crops(tmp_path) == CROPS


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("a.jpg word", "line 1 has no tab"),
        ("a.jpg\tword", "a.jpg: no such file"),
        ("", "no images"),
    ],
)
def test_invalid_labels_error_names_the_cause(tmp_path, labels, message):
    (tmp_path / "labels.tsv").write_text(labels)
    with pytest.raises(InputError, match=message):
        read_word_crops(tmp_path)
