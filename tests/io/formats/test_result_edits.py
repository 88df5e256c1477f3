"""Result files as people edit them."""

import json

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import make_result, make_track
from vtspot.apis import read_result
from vtspot.errors import InputError
from vtspot.io.formats.result_texts import read_texts


@pytest.fixture
def edit_result(tmp_path):
    """Return a function that updates one object of a stored result, and returns the file's path."""

    def update_fields(select, **fields):
        subtitles = (
            make_track("First", 1, 3, kind="subtitle"),
            make_track("Second", 4, 6, kind="subtitle"),
        )
        [path] = make_result(*subtitles).save(tmp_path, stem="edited")
        document = json.loads(path.read_text())
        select(document).update(fields)
        path.write_text(json.dumps(document, indent=2))
        return path

    return update_fields


def select_second_track(document):
    return document["tracks"][1]


def append_track(document):
    document["tracks"].append({})
    return document["tracks"][-1]


def export_cues(path):
    [srt_path] = read_result(path).save(path.parent, ["srt"])
    return [(cue.start / 1000, cue.end / 1000, cue.text) for cue in pysubs2.load(srt_path)]


@pytest.mark.parametrize(
    ("start", "end", "frames"),
    [(4.4, 5, (110, 124)), (3.2, 8, (80, 199)), (10, 11, (250, 274)), (4.001, 6, (100, 149))],
)
def test_edited_times_apply_to_export_and_search(edit_result, start, end, frames):
    path = edit_result(select_second_track, start=start, end=end)
    assert export_cues(path) == [(1, 3, "First"), (start, end, "Second")]
    assert [each.start for each in read_texts(path).tracks] == [1, start]
    [span] = read_result(path).tracks[1].spans
    assert (span.first, span.last) == frames


@given(start=st.integers(0, 8000), duration=st.integers(1, 4000))
def test_retimed_spans_stay_ordered_and_round_trip(tmp_path_factory, start, duration):
    start, end = start / 1000, (start + duration) / 1000
    moving = make_track("Sign", 2, 4, velocity=(50, 0))
    del moving.spans[20:30]
    [path] = make_result(moving).save(tmp_path_factory.getbasetemp(), stem="retimed")
    document = json.loads(path.read_text())
    document["tracks"][0].update(start=start, end=end)
    path.write_text(json.dumps(document))
    [path] = read_result(path).save(path.parent, stem="retimed")
    [edited] = read_result(path).tracks
    assert (edited.start, edited.end) == (start, end)
    indices = [index for index, _ in edited.frames()]
    assert indices == sorted(set(indices))
    assert (indices[0], indices[-1] + 1) == pytest.approx((start * 25, end * 25), abs=1.5)


def test_track_with_only_text_and_times_is_a_subtitle(edit_result):
    path = edit_result(append_track, text="Added", start=3.2, end=3.8)
    assert export_cues(path) == [(1, 3, "First"), (3.2, 3.8, "Added"), (4, 6, "Second")]
    assert "Added" in [each.text for each in read_texts(path).tracks]
    added = read_result(path).tracks[1]
    assert (added.id, added.spans[0].first, added.spans[0].last) == (3, 80, 94)
    for output_path in read_result(path).save(path.parent, ["csv", "ass", "vtt"]):
        assert "Added" in output_path.read_text("utf-8")


def test_repeated_id_is_replaced(edit_result):
    tracks = read_result(edit_result(select_second_track, id=1)).tracks
    assert [(track.id, track.text) for track in tracks] == [(1, "First"), (2, "Second")]


def test_capitalized_kind_and_quoted_numbers_are_accepted(edit_result):
    path = edit_result(select_second_track, kind="Subtitle", end="7.5")
    assert export_cues(path)[1] == (4, 7.5, "Second")
    path = edit_result(lambda document: document["source"], frame_count="150")
    assert read_result(path).source.frame_count == 150


@pytest.mark.parametrize(
    ("select", "fields", "message"),
    [
        (select_second_track, dict(text=None), "track 2: text: expected `str`, got `null`"),
        (select_second_track, dict(kind="subtitel"), "track 2: kind='subtitel' is not one of"),
        (select_second_track, dict(end=3.5), "track 2: end=3.5 is before start=4"),
        (select_second_track, dict(end=4), "track 2: end=4 is not after start=4"),
        (select_second_track, dict(start="0:04"), "track 2: start: expected `float"),
        (select_second_track, dict(start=-1), "track 2: start: expected `float` >= 0"),
        (lambda d: d["tracks"][1]["spans"][0], dict(end=2), "track 2: spans[0]: end=2 is before"),
        (append_track, dict(text="Added", start=1), "tracks[2]: a track without spans needs"),
        (lambda d: d["source"], dict(frame_count="many"), "source.frame_count: expected `int`"),
        (select_second_track, dict(score=float("nan")), "track 2: score: expected `float`"),
        (lambda d: d["source"], dict(path="a\0"), "source.path: expected `str` matching"),
        (lambda d: d["settings"], dict(start="soon"), "settings.start: expected `float"),
    ],
)
def test_invalid_edit_names_track_and_field(edit_result, select, fields, message):
    path = edit_result(select, **fields)
    with pytest.raises(InputError) as error:
        read_result(path)
    assert str(error.value).startswith(f"{path}: {message}")


def test_search_reader_rejects_invalid_track(edit_result):
    with pytest.raises(InputError, match="track 2: text"):
        read_texts(edit_result(select_second_track, text=None))
