import numpy as np
import pytest

from tests.footage import make_result, make_span, make_track
from vtspot.geometry.polygons import transform_points
from vtspot.layout.kinds import assign_kinds


def make_dialogue(centre=(640, 660)):
    texts = ["Where were you?", "Out.", "All night?", "I", "Never mind, come in."]
    return [make_track(text, 2 + 4 * i, 4 + 4 * i, centre) for i, text in enumerate(texts)]


def classify_tracks(*tracks, **settings):
    assign_kinds(make_result(*tracks, **settings))
    return [each.kind for each in tracks]


@pytest.mark.parametrize("centre", [(640, 660), (640, 60), (640, 400)])
def test_subtitles_are_classified_at_any_height(centre):
    assert classify_tracks(*make_dialogue(centre)) == ["subtitle"] * 5


def test_subtitles_may_move_to_the_top():
    assert (
        classify_tracks(make_track("Over here!", 30, 32, (640, 60)), *make_dialogue())
        == ["subtitle"] * 6
    )


def test_subtitles_may_be_aligned_left():
    lines = make_dialogue()
    for line in lines:
        line.spans[0].polygon -= (line.spans[0].polygon[0, 0] - 80, 0)
    assert classify_tracks(*lines) == ["subtitle"] * 5


def test_a_smaller_translation_belongs_to_its_line():
    assert (
        classify_tracks(make_track("Où étais-tu ?", 2, 4, (640, 700), 22), *make_dialogue())[0]
        == "subtitle"
    )


def test_a_lone_line_in_a_short_clip_is_a_subtitle_and_the_logo_is_not():
    line, logo = make_track("I have decided.", 0, 3), make_track("Channel 5", 0, 3, (1150, 40))
    assert classify_tracks(line, logo, duration=3) == ["subtitle", "watermark"]


@pytest.mark.parametrize("centre", [(1100, 50), (640, 50), (150, 660)])
def test_a_watermark_is_known_across_cuts(centre):
    shots = [make_track("example.tv", start, start + 3, centre) for start in range(0, 24, 3)]
    assert classify_tracks(*shots, *make_dialogue()) == ["watermark"] * 8 + ["subtitle"] * 5


def test_a_title_that_outlasts_the_subtitles_is_a_watermark():
    title = make_track("Episode One", 0, 9, (640, 50))
    assert classify_tracks(title, *make_dialogue()[:2], duration=9) == [
        "watermark",
        "subtitle",
        "subtitle",
    ]


@pytest.mark.parametrize("others", [0, 5])
def test_a_chorus_is_no_watermark(others):
    rows = {"We will": 615, "rock you": 660}
    chorus = [
        make_track(t, at, at + 3.4, (640, y)) for at in range(30, 50, 4) for t, y in rows.items()
    ]
    assert set(classify_tracks(*chorus, *make_dialogue()[:others])) == {"subtitle"}


@pytest.mark.parametrize("others", [0, 5])
@pytest.mark.parametrize("centre", [(640, 50), (150, 660)])
def test_a_watermark_that_flickers_is_no_chorus(centre, others):
    logo = [make_track("example.tv", start, start + 3.4, centre) for start in range(0, 56, 4)]
    assert (
        classify_tracks(*logo, *make_dialogue()[:others])
        == ["watermark"] * 14 + ["subtitle"] * others
    )


def test_a_watermark_that_touches_the_subtitles_is_not_a_subtitle():
    beside, below = make_track("TV", 0, 60, (840, 660)), make_track("example.tv", 0, 60, (640, 700))
    assert classify_tracks(beside, below, *make_dialogue()) == ["watermark"] * 2 + ["subtitle"] * 5


def test_a_ticker_is_not_a_subtitle():
    news = make_track("Markets rise again", 2, 8, (1100, 705), 28, velocity=(-150, 0))
    assert classify_tracks(news, *make_dialogue()) == ["ticker"] + ["subtitle"] * 5


def test_a_ticker_longer_than_the_frame_is_not_a_subtitle():
    news = "Markets rise again as traders return from the long weekend in a hopeful mood today"
    views = [make_track(news[i : i + 64], i, i + 1) for i in range(5)]
    assert classify_tracks(*views) == ["ticker"] * 5


def test_the_loose_box_of_a_short_line_and_a_line_that_fills_the_frame_are_subtitles():
    short, long = make_track("Oh", 30, 31, height=75), make_track("word " * 12 + "ends", 33, 36)
    assert classify_tracks(short, long, *make_dialogue()) == ["subtitle"] * 7


def test_a_screen_in_the_scene_is_not_a_subtitle():
    messages = ["Connecting", "Enter password", "Access denied"]
    screen = [
        make_track(text, 2 + 4 * i, 4.4 + 4 * i, (640, 300)) for i, text in enumerate(messages)
    ]
    assert classify_tracks(*screen, *make_dialogue()) == ["scene"] * 3 + ["subtitle"] * 5


def test_slides_are_no_subtitles():
    slides = [(n, row) for n in range(3) for row in range(6)]
    lines = [make_track("abc"[n] * 9, 5 * n, 5 * n + 5, (640, 150 + 60 * row)) for n, row in slides]
    assert set(classify_tracks(*lines)) == {"scene"}


def test_numbered_subtitles_are_no_watermark():
    lines = [make_track(f"This is line {n}", 2 * n, 2 * n + 2, (300, 660)) for n in range(10)]
    assert set(classify_tracks(*lines, duration=20)) == {"subtitle"}


def test_a_clock_is_no_subtitle():
    ticks = [make_track(f"12:00:{second:02}", second, second + 1, (120, 40)) for second in range(8)]
    assert "subtitle" not in classify_tracks(*ticks)


def test_scene_text_is_not_a_subtitle():
    tilted = make_track("Bakery", 5, 7, (640, 600))
    turn = np.array([[0.97, -0.26, 175], [0.26, 0.97, -148]])
    tilted.spans[0].polygon = transform_points(tilted.spans[0].polygon, turn)
    others = [
        tilted,
        make_track("Taxi", 8, 10, (640, 500), velocity=(10, 20)),
        make_track("EXIT", 1, 5, (200, 300)),
        make_track("HOTEL", 12, 14, (640, 200), 120),
    ]
    assert classify_tracks(*others, *make_dialogue()) == ["scene"] * 4 + ["subtitle"] * 5


def test_subtitles_may_stand_beside_their_speakers():
    asides = [
        make_track(t, 30 + 3 * i, 32 + 3 * i, (200 + 400 * (i % 2) * 2, 300 + 50 * i))
        for i, t in enumerate(["Who is that?", "My brother", "Really?"])
    ]
    assert classify_tracks(*asides, *make_dialogue()) == ["subtitle"] * 8


def test_a_region_says_where_the_subtitles_are():
    aside, logo = make_track("Psst", 1, 2, (200, 300)), make_track("example.tv", 0, 60, (200, 360))
    assert classify_tracks(aside) == ["scene"]
    assert classify_tracks(aside, logo, region=[0, 250, 400, 400]) == ["subtitle", "watermark"]
    assert classify_tracks(logo, region=[0, 250, 400, 400]) == ["subtitle"]


@pytest.mark.parametrize("bad_start", [30, 31, 31.6])
def test_one_bad_detection_does_not_change_the_kind(bad_start):
    line = make_track("Come here at once", 30, 32)
    box, bad_box = line.spans[0].polygon[[0, 2]].ravel(), (300, 560, 900, 710)
    line.spans = [
        make_span(start, start + 0.4, bad_box if start <= bad_start < start + 0.4 else box)
        for start in (30, 30.4, 30.8, 31.2, 31.6)
    ]
    assert classify_tracks(line, *make_dialogue()) == ["subtitle"] * 6


@pytest.mark.parametrize(
    ("text", "height", "expected"),
    [("えき", 22, "scene"), ("ちょっとまって", 40, "subtitle"), ("在车站等你", 26, "subtitle")],
    ids=["ruby", "kana line", "translation"],
)
def test_only_small_kana_above_kanji_are_ruby(text, height, expected):
    upper, base = (
        make_track(text, 1, 3, (640, 638 - height / 2), height),
        make_track("駅で待っている", 1, 3),
    )
    assert classify_tracks(upper, base, duration=4) == [expected, "subtitle"]


def test_rolling_credits_are_scene_text():
    lines = [
        make_track(f"Grip {name}", 0, 2, (640, y), velocity=(0, -60))
        for name, y in zip("ABC", (560, 620, 680))
    ]
    assert set(classify_tracks(*lines, duration=2)) == {"scene"}


def test_a_long_video_is_classified_like_a_short_one():
    texts = ["Yes.", "What happened here?", "I told you already", "No!", "Come and see"]
    lines = [make_track(texts[index % 5], 4 * index, 4 * index + 2.5) for index in range(400)]
    logo = make_track("example.tv", 0, 1600, (1150, 40))
    assert classify_tracks(logo, *lines, duration=1600) == ["watermark"] + ["subtitle"] * 400
