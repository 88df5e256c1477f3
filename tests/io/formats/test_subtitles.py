import html
import re
import unicodedata
from dataclasses import replace
from functools import partial

import av
import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import make_result, make_span, make_track
from vtspot.io.formats.subtitles import JOINER
from vtspot.layout.kinds import assign_kinds
from vtspot.structures import Track

subtitle = partial(make_track, kind="subtitle")


def export_cues(directory, *tracks, format="srt"):
    [path] = make_result(*tracks).save(directory, [format])
    return [(event.start, event.end, event.plaintext) for event in pysubs2.load(str(path))]


def classify_and_export_cues(directory, *tracks, **settings):
    assign_kinds(make_result(*tracks, **settings))
    return export_cues(directory, *tracks)


def make_left_aligned_track(text, start, end, y=660):
    return make_track(text, start, end, (80 + 10 * len(text), y))


@pytest.mark.parametrize("format", ["srt", "vtt", "ass"])
def test_two_lines_make_one_cue_from_the_top_down(tmp_path, format):
    lower, upper = subtitle("- No.", 1, 2.4), subtitle("- Is it you, Zoë?", 1, 2.4, (640, 615))
    sign = make_track("EXIT", 0, 5, (200, 200))
    assert export_cues(tmp_path, lower, upper, sign, subtitle("I", 3, 3.2), format=format) == [
        (1000, 2400, "- Is it you, Zoë?\n- No."),
        (3000, 3200, "I"),
    ]


def test_a_line_that_outlasts_cuts_is_one_cue_with_its_best_text(tmp_path):
    parts = [
        subtitle("Wait for me here.", 1, 2),
        subtitle("Wait for rne here", 2, 2.12, score=0.93),
        subtitle("Wait for me here", 2.12, 2.6),
    ]
    assert export_cues(tmp_path, *parts) == [(1000, 2600, "Wait for me here.")]


@pytest.mark.parametrize(
    ("first", "second"),
    [("Room 101", "Room 102"), ("19.99", "199.9"), ("5°C", "-5°C"), ("Did it?", "Did it!")],
)
def test_lines_that_differ_in_a_number_or_a_mark_stay_apart(tmp_path, first, second):
    lines = subtitle(first, 1, 2), subtitle(second, 2, 3)
    assert export_cues(tmp_path, *lines) == [(1000, 2000, first), (2000, 3000, second)]


@pytest.mark.parametrize("duration", [4, 60])
def test_a_top_line_that_stays_is_in_each_of_its_cues(tmp_path, duration):
    top, answers = (
        make_track("Where to?", 0, 4, (640, 615)),
        [make_track("Home.", 0, 2), make_track("Out.", 2, 4)],
    )
    assert classify_and_export_cues(tmp_path, top, *answers, duration=duration) == [
        (0, 2000, "Where to?\nHome."),
        (2000, 4000, "Where to?\nOut."),
    ]


def test_a_second_line_may_come_later(tmp_path):
    lines = subtitle("- Ready?", 1, 4, (640, 615)), subtitle("- No.", 2, 4.08)
    assert export_cues(tmp_path, *lines) == [
        (1000, 2000, "- Ready?"),
        (2000, 4080, "- Ready?\n- No."),
    ]


def test_left_aligned_lines_with_a_common_prefix_are_separate_cues(tmp_path):
    texts = ["I can", "I cannot", "Room 1", "Room 12"]
    lines = [make_left_aligned_track(text, i, i + 1) for i, text in enumerate(texts)]
    assert [text for *_, text in classify_and_export_cues(tmp_path, *lines)] == texts


def test_roll_up_captions_give_a_cue_for_each_step(tmp_path):
    texts = ["first we mix the flour", "then add eggs", "and bake it", "for an hour"]
    lines = [make_left_aligned_track(text, 2 * i, 2 * i + 2) for i, text in enumerate(texts)]
    for line in lines[:-1]:
        end = line.end
        for start, stop, y in (0, 0.04, 645), (0.04, 0.08, 630), (0.08, 2, 615):
            line.spans += make_left_aligned_track(line.text, end + start, end + stop, y).spans
    assert classify_and_export_cues(tmp_path, *lines) == [
        (2000 * i, 2000 * i + 2000, "\n".join(texts[max(0, i - 1) : i + 1])) for i in range(4)
    ]


def test_cues_in_one_position_do_not_overlap(tmp_path):
    dissolve = subtitle("Directed by Anna", 1, 2.2), subtitle("Music: Robert", 2, 3)
    assert [cue[:2] for cue in export_cues(tmp_path, *dissolve)] == [(1000, 2000), (2000, 3000)]


def test_words_that_outlast_their_line_are_in_each_line(tmp_path):
    texts = ["He is not here.", "Everyone is not here.", "Everyone is now here."]
    words = {}
    for second, text in enumerate(texts):
        for word in re.finditer(r"\S+", text):
            centre = 640 + 10 * (word.start() + word.end() - len(text)), 660
            shown = make_track(word[0], second, second + 1, centre)
            words.setdefault(word[0], replace(shown, spans=[])).extend(shown.spans[0])
    assert classify_and_export_cues(tmp_path, *words.values(), duration=3) == [
        (1000 * i, 1000 * i + 1000, text) for i, text in enumerate(texts)
    ]


@pytest.mark.parametrize("format", ["srt", "vtt", "ass"])
@pytest.mark.parametrize("text", ["Hi\nthere", "Hi \r\n\r\nthere\n"])
def test_a_line_break_in_the_text_breaks_the_line(tmp_path, format, text):
    assert export_cues(tmp_path, subtitle(text, 1, 2), format=format) == [(1000, 2000, "Hi\nthere")]


def test_a_line_that_is_typed_in_is_one_cue_and_a_longer_line_is_another(tmp_path):
    typed = [subtitle("Who", 1, 3, (590, 660)), subtitle("Who else", 3, 3.4)]
    centred = [subtitle("No", 5, 6), subtitle("No way", 6, 7)]
    assert export_cues(tmp_path, *typed, *centred) == [
        (1000, 3400, "Who else"),
        (5000, 6000, "No"),
        (6000, 7000, "No way"),
    ]


def test_two_recognitions_in_one_position_at_one_time_are_one_cue(tmp_path):
    recognitions = subtitle("Come here", 1, 3), subtitle("3 Come here", 1.4, 1.8)
    assert export_cues(tmp_path, *recognitions) == [(1000, 3000, "Come here")]


def test_a_line_said_twice_gives_two_cues(tmp_path):
    twice = subtitle("Stop!", 1, 2)
    twice.spans.append(make_span(2.08, 3, (590, 640, 690, 680)))
    assert export_cues(tmp_path, twice) == [(1000, 2000, "Stop!"), (2080, 3000, "Stop!")]


@pytest.mark.parametrize(
    ("left", "right", "line"),
    [("Hello,", "world.", "Hello, world."), ("עולם", "שלום", "שלום עולם")],
)
def test_words_are_joined_in_reading_order(tmp_path, left, right, line):
    words = subtitle(right, 1, 2, (705, 660)), subtitle(left, 1, 2, (575, 660))
    assert export_cues(tmp_path, *words) == [(1000, 2000, line)]


@pytest.mark.parametrize(("format", "times"), [("srt", (66, 166)), ("ass", (60, 160))])
def test_a_cue_shows_on_its_first_frame_and_not_after_its_last(tmp_path, format, times):
    line = subtitle("Yes", 2 * 1001 / 30000, 5 * 1001 / 30000)
    assert export_cues(tmp_path, line, format=format) == [(*times, "Yes")]


def test_ass_keeps_positions(tmp_path):
    top, bottom = subtitle("Above", 1, 2, (300, 60), 30), subtitle("Below", 1, 2)
    file = pysubs2.load(str(make_result(bottom, top).save(tmp_path, ["ass"])[0]))
    assert (file.info["PlayResX"], file.info["PlayResY"]) == ("1280", "720")
    assert [event.text for event in file] == [
        r"{\an5\pos(300,60)\fs30}Above",
        r"{\an5\pos(640,660)\fs40}Below",
    ]


def test_an_empty_file_is_explained(tmp_path):
    with pytest.warns(UserWarning, match="--region"):
        make_result(make_track("EXIT", 0, 5)).save(tmp_path, ["srt"])


MARKUP = [
    "<script>",
    "</b>",
    "<i>",
    "-->",
    r"{\an8}",
    r"{\p1}",
    "{note}",
    r"\N",
    r"\h",
    "&amp;",
    "1",
]


@pytest.mark.parametrize("format", ["srt", "vtt", "ass"])
@given(parts=st.lists(st.sampled_from(MARKUP), min_size=1, max_size=4))
def test_markup_is_escaped(tmp_path_factory, format, parts):
    text, directory = "a" + "".join(parts), tmp_path_factory.getbasetemp()
    [path] = make_result(subtitle(text, 1, 2)).save(directory, [format])
    if format == "vtt":
        *_, times, shown = path.read_text("utf-8").strip().splitlines()
        assert "-->" in times and not re.search("[<>]", shown)
        shown = html.unescape(shown)
    else:  # FFmpeg, as players do, turns both into ASS events: what is in braces is not shown.
        with av.open(str(path)) as file:
            [event] = [e for p in file.demux() if p.size for e in file.streams[0].decode(p)]
        shown = re.sub(r"\{.*?\}|\\[Nnh]", "", event.ass.decode().split(",", 8)[8])
    assert unicodedata.normalize("NFKC", shown.replace(JOINER, "")) == text


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("srt", "123:00:01,500 --> 123:00:03,000"),
        ("vtt", "123:00:01.500 --> 123:00:03.000"),
        ("ass", "123:00:01.50,123:00:03.00"),
    ],
)
def test_timestamps_have_no_upper_limit(tmp_path, format, expected):
    line = subtitle("Still here?", 123 * 3600 + 1.5, 123 * 3600 + 3)
    [path] = make_result(line).save(tmp_path, [format])
    assert expected in path.read_text("utf-8")


def test_scene_text_on_the_subtitle_row_is_named_in_a_note(tmp_path):
    tracks = (
        subtitle("Who is it?", 1, 2),
        make_track("Me.", 3, 4),
        make_track("EXIT", 0, 5, (200, 200)),
    )
    with pytest.warns(UserWarning, match=r'leave out 1 track.*"Me\." at 3\.0 s'):
        make_result(*tracks).save(tmp_path, ["srt"])


def test_consecutive_edited_lines_keep_their_texts(tmp_path):
    lines = subtitle("Wait", 1, 1.12, score=1), subtitle("Wait.", 1.12, 2, score=1)
    assert export_cues(tmp_path, *lines) == [
        (1000, 2000, "Wait.")
    ]  # A model's score can round to 1.
    for line in lines:
        line.edited = True
    assert export_cues(tmp_path, *lines) == [(1000, 1120, "Wait"), (1120, 2000, "Wait.")]


def test_a_brief_misrecognition_does_not_merge_its_two_neighbours(tmp_path):
    lines = subtitle("Gate 14", 1, 2), subtitle("Gate 1", 2, 2.04), subtitle("Gate 17", 2.04, 3)
    assert export_cues(tmp_path, *lines) == [(1000, 2040, "Gate 14"), (2040, 3000, "Gate 17")]


def test_columns_are_read_from_right_to_left(tmp_path):
    def make_column(text, start, end, left):
        return Track(
            0, text, 0.99, [make_span(start, end, (left, 40, left + 44, 40 + 40 * len(text)))]
        )

    columns = [
        make_column("春の海は静かだ", 1, 3, 1180),
        make_column("船が見える", 4, 6, 1125),
        make_column("遠くの空に", 4, 6, 1180),
    ]
    assert classify_and_export_cues(tmp_path, *columns, duration=7) == [
        (1000, 3000, "春の海は静かだ"),
        (4000, 6000, "遠くの空に\n船が見える"),
    ]
