import codecs
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import make_result, make_track
from vtspot.apis import read_result
from vtspot.errors import InputError, UsageError

VERSION_1 = Path(__file__).with_name("version_1.json")


def test_version_1_round_trips_byte_for_byte(tmp_path):
    result = read_result(VERSION_1)
    sign = result.tracks[0]
    assert (sign.text, sign.start, sign.end, sign.frame_count) == ('Café "中"', 0.4, 1.0, 12)
    assert sign.at(21) is None and sign.at(24).polygon[2].tolist() == [130.5, 60]
    [path] = result.save(tmp_path)
    assert path.read_bytes() == VERSION_1.read_bytes()


@given(text=st.text(), name=st.text(st.characters(), max_size=5), speed=st.floats(-50, 50))
def test_any_text_and_geometry_round_trip(tmp_path_factory, text, name, speed):
    original = make_result(make_track(text, 1, 1.2, velocity=(speed, 3)), path=name)
    [path] = original.save(tmp_path_factory.getbasetemp(), stem="round-trip")
    reloaded = read_result(path)
    assert (reloaded.tracks[0].text, reloaded.source) == (text, original.source)
    for old, new in zip(original.tracks[0].spans, reloaded.tracks[0].spans, strict=True):
        assert np.abs(old.polygon - new.polygon).max() < 0.051


def test_a_result_saved_by_a_windows_editor_opens(tmp_path):
    (tmp_path / "a.json").write_bytes(
        codecs.BOM_UTF8 + VERSION_1.read_bytes().replace(b"\n", b"\r\n")
    )
    assert read_result(tmp_path / "a.json").tracks[0].text == 'Café "中"'


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('_version": 1', '_version": 2', "format version is 2"),
        ("130.5", "NaN", r"track 1: spans\[1\]\.polygon"),
        ('"text"', '"t"', "track 1: .*missing required field `text`"),
    ],
)
def test_a_corrupt_result_error_names_file_and_cause(tmp_path, old, new, cause):
    (tmp_path / "a.json").write_text(VERSION_1.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match=rf"a\.json: .*{cause}"):
        read_result(tmp_path / "a.json")


def test_a_maximum_length_file_name_is_written(tmp_path):
    [path] = make_result().save(tmp_path, stem="n" * 250)
    assert read_result(path).tracks == []


def test_an_output_never_replaces_its_input(tmp_path):
    (tmp_path / "clip.json").write_text("a video with an odd name")
    with pytest.raises(InputError, match="would replace"):
        make_result(path=tmp_path / "clip.json").save(tmp_path)
    with pytest.raises(UsageError, match="unknown format 'doc'"):
        make_result().save(tmp_path, "json,doc")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a video with an odd name"]
