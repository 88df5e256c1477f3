import json
from unittest.mock import patch

import cv2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import make_result, make_track, render_image, write_clip
from vtspot.apis.search import search
from vtspot.cli import main
from vtspot.errors import InputError
from vtspot.geometry.polygons import transform_points
from vtspot.io.formats.result_texts import read_texts

TEXTS = [
    "Palm Springs",
    "Café Zoë",
    "LSI5 EBC",
    "Straße",
    "我明明记得她爱过我的",
    "ПРИВЕТ",
    "Pa",
    "cat",
]


def write_result(directory, texts, stem="trip"):
    tracks = (make_track(text, 61 + i, 62 + i) for i, text in enumerate(texts))
    return make_result(*tracks, path=f"/videos/{stem}.mp4").save(directory)[0]


def find_texts(query, path, **options):
    return [hit.text for hit in search(query, [path], **options)]


def summarize_texts(texts):
    return texts.source, [(each.text, each.start) for each in texts.tracks]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("palm", ["Palm Springs"]),
        ("PALMSPRINGS", ["Palm Springs"]),
        ("palm sprongs", ["Palm Springs"]),
        ("pam springs", ["Palm Springs"]),
        ("palm sprrings", ["Palm Springs"]),
        ("cafe zoe", ["Café Zoë"]),
        ("LS15", ["LSI5 EBC"]),
        ("strasse", ["Straße"]),
        ("记得他", ["我明明记得她爱过我的"]),
        ("привет", ["ПРИВЕТ"]),
        ("car", []),
        ("palm beach", []),
        ("category", []),
    ],
)
def test_fuzzy_query_matches(tmp_path, query, expected):
    assert find_texts(query, write_result(tmp_path, TEXTS)) == expected


def test_a_tree_is_searched_with_the_closest_hits_first(tmp_path):
    write_result(tmp_path / "a", ["Departues"], "first")
    write_result(tmp_path / "b" / "c", ["Gate", "Departures"], "second")
    (tmp_path / "package.json").write_text('{"name": "other"}')
    hits = search("departures", [tmp_path])
    assert [(hit.source, hit.start, hit.match.similarity) for hit in hits] == [
        ("/videos/second.mp4", 62, 1),
        ("/videos/first.mp4", 61, pytest.approx(0.92, abs=0.03)),
    ]


def test_literal_matches_rank_first(tmp_path):
    path = write_result(tmp_path, ["92.000", "92O", "1920", "Room 920", "920"])
    assert find_texts("920", path) == ["920", "Room 920", "1920", "92.000", "92O"]


@pytest.mark.parametrize(
    ("mode", "query", "expected"),
    [
        ("exact", "ls15", []),
        ("exact", "cafe", []),
        ("exact", "CAFE\u0301  zoë", ["Café Zoë"]),
        ("exact", "I’ve", ["I've..."]),
        ("exact", "...", ["I've..."]),
        ("regex", r"^ls.\d [a-z]{3}$", ["LSI5 EBC"]),
        ("regex", "(?-i:Pa)", ["Pa", "Palm Springs"]),
    ],
)
def test_exact_and_regex_modes(tmp_path, mode, query, expected):
    assert find_texts(query, write_result(tmp_path, [*TEXTS, "I've..."]), mode=mode) == expected


@pytest.mark.parametrize("degrees", [0, 25, -90])
@pytest.mark.parametrize(
    ("query", "mode", "expected"),
    [
        ("other desert cities", "fuzzy", ["other Desert Cities"]),
        ("indio other desert cit", "exact", ["Indio other Desert Cities"]),
        ("other dessert citys", "fuzzy", ["other Desert Cities"]),
        ("other desert", "fuzzy", ["other Desert"]),
        ("记得她爱过", "exact", ["我明明记得 她爱过我的"]),
        ("no left turn", "fuzzy", ["NO LEFT TURN"]),
        ("cities other", "fuzzy", []),  # The wrong order.
        ("cities exit", "fuzzy", []),  # Another sign.
        ("cities later", "fuzzy", []),  # Another time.
    ],
)
def test_phrases_span_the_lines_of_one_sign(tmp_path, degrees, query, mode, expected):
    tracks = [
        make_track("Cities", 1, 5, (300, 200)),
        make_track("Indio", 0, 5, (300, 100)),
        make_track("other Desert", 0, 4, (300, 150)),
        make_track("Exit", 0, 5, (900, 250)),
        make_track("Later", 5, 6, (300, 250)),
        make_track("我明明记得", 7, 8, (640, 600)),
        make_track("她爱过我的", 7, 8, (640, 650)),
        make_track("NO", 9, 10, (100, 100)),
        make_track("LEFT", 9, 10, (175, 100)),
        make_track("TURN", 9, 10, (140, 150)),
    ]
    for span in (span for each in tracks for span in each.spans):
        span.polygon = transform_points(span.polygon, cv2.getRotationMatrix2D((0, 0), degrees, 1))
    assert find_texts(query, make_result(*tracks).save(tmp_path)[0], mode=mode) == expected


def test_json_output_names_the_tracks_of_a_phrase(tmp_path, capsys):
    lines = make_track("Palm", 1, 4, (300, 100)), make_track("Springs\x9b", 2, 5, (300, 150))
    path = make_result(*lines, path="/videos/trip.mp4").save(tmp_path)[0]
    assert main(["search", "palm springs", str(path), "--json"]) == 0
    printed = capsys.readouterr().out
    assert printed.isascii()
    assert json.loads(printed) == [
        {
            "source": "/videos/trip.mp4",
            "start": 2,
            "end": 4,
            "text": "Palm Springs\x9b",
            "match": "word",
            "similarity": 1,
            "result": str(path),
            "track_ids": [1, 2],
        }
    ]
    assert main(["search", "nowhere", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == []


def test_the_page_of_hits_escapes_text_and_replaces_only_itself(tmp_path, capsys):
    video_path = write_clip(tmp_path / "trip.mp4", [render_image((320, 180))] * 25)
    sign = make_track("<b>Exit", 0.4, 1, (160, 90))
    result_path = make_result(sign, path=video_path, size=(320, 180), duration=1).save(tmp_path)[0]
    page_path = tmp_path / "hits.html"
    command = ["search", "exit", str(result_path), "--html"]
    assert main([*command, str(page_path)]) == 0
    page = page_path.read_text()
    assert "&lt;b&gt;Exit" in page and "<img" in page and 'href="trip.mp4#t=0.42' in page

    video_path.unlink()
    assert main([*command, str(page_path)]) == 0
    assert "<img" not in page_path.read_text()
    assert "without a thumbnail" in capsys.readouterr().err

    content = result_path.read_bytes()
    assert main([*command, str(result_path)]) == 1
    assert result_path.read_bytes() == content


@given(texts=st.lists(st.text() | st.just('", "score": 1, "start": 2, "end": '), max_size=3))
def test_texts_are_read_without_parsing_the_geometry(tmp_path_factory, texts):
    path = write_result(tmp_path_factory.getbasetemp(), texts)
    with patch("vtspot.io.formats.result_texts.parse_result", side_effect=AssertionError):
        source, tracks = summarize_texts(read_texts(path))
    assert (source, tracks) == ("/videos/trip.mp4", [(t, 61 + i) for i, t in enumerate(texts)])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_result_saved_again_by_an_editor_reads_the_same(tmp_path, encoding):
    path = write_result(tmp_path, TEXTS)
    expected = summarize_texts(read_texts(path))
    path.write_text(json.dumps(json.loads(path.read_bytes()), indent=2), encoding, newline="\r\n")
    assert summarize_texts(read_texts(path)) == expected


def test_truncated_result_is_an_error(tmp_path):
    path = write_result(tmp_path, TEXTS)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"trip\.json"):
        search("palm", [tmp_path])


def test_the_command_prints_file_time_and_escaped_text_despite_a_missing_path(tmp_path, capsys):
    write_result(tmp_path, ["[red]Exit\x1b[2J"])
    assert main(["search", "exit", str(tmp_path / "gone.json"), str(tmp_path)]) == 1
    printed = capsys.readouterr()
    assert printed.out == "/videos/trip.mp4\t01:01.00\t[red]Exit\\x1b[2J\n"
    assert printed.err.count("\n") == 1 and "gone.json" in printed.err
    assert main(["search", "nowhere", str(tmp_path)]) == 0
    assert main(["search", "...", str(tmp_path)]) == 2
    assert main(["search", "--regex", "(", str(tmp_path)]) == 2
