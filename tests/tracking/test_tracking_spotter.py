"""The default pipeline on rendered videos, whose text, positions and frames are known."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.footage import make_background, render_image
from vtspot.apis import VideoTextInferencer
from vtspot.geometry.polygons import get_text_angle
from vtspot.structures import Frame

SIZE = (640, 360)


@pytest.fixture(scope="module")
def spot(ppocr_weights):
    return VideoTextInferencer("ppocr", ppocr_weights)


def draw_texts(image, *texts, colour="white", anchor="lm"):
    """Return a copy with each (text, x, y, size) starting at its position."""
    canvas = Image.fromarray(np.ascontiguousarray(image))
    for text, x, y, size in texts:
        font = ImageFont.load_default(size)
        ImageDraw.Draw(canvas).text((x, y), text, colour, font, anchor)
    return np.array(canvas)


def render_pan(captions, count, pan=2, size=SIZE):
    """Yield frames of a pan, with the overlays that `captions(index)` returns."""
    scene = make_background(0, size)
    for index in range(count):
        yield draw_texts(scene[:, pan * index :][:, : size[0]], *captions(index))


def list_extents(result):
    return [(track.text, track.spans[0].first, track.spans[-1].last) for track in result.tracks]


@pytest.mark.parametrize("first", range(11, 16))
def test_a_short_word_shown_for_a_fifth_of_a_second_is_detected_to_the_frame(spot, first):
    frames = render_pan(lambda i: [("No", 400, 90, 16)] * (first <= i < first + 5), 24)
    assert list_extents(spot(frames)) == [("No", first, first + 4)]


@pytest.mark.parametrize(("text", "size"), [("7", 22), ("A", 30), ("4", 60), ("Go", 200)])
def test_a_lone_character_and_huge_characters_are_detected(spot, text, size):
    frames = render_pan(lambda i: [(text, 200, 180, size)] * (7 <= i < 12), 16)
    assert list_extents(spot(frames)) == [(text, 7, 11)]


@pytest.mark.parametrize(
    ("text", "size", "first"), [("3", 500, 0), ("SALE", 400, 0), ("Go", 500, 3)]
)
def test_characters_that_fill_the_frame_are_recognized_whole(spot, text, size, first):
    frames = render_pan(lambda i: [(text, 100, 360, size)] * (i >= first), 8, 0, (1280, 720))
    assert list_extents(spot(frames)) == [(text, first, 7)]


@pytest.mark.parametrize("first", [0, 3])
def test_small_print_in_a_4k_frame_is_detected(spot, first):
    frames = render_pan(lambda i: [("Gate 12", 3000, 500, 20)] * (i >= first), 8, 0, (3840, 2160))
    assert list_extents(spot(frames)) == [("Gate 12", first, 7)]


@pytest.mark.parametrize(
    ("old", "new"),
    [("18", "19"), ("36", "38"), ("9", "10"), ("10", "100"), ("1.50", "15.0"), ("5?", "5!")],
)
def test_one_changed_number_in_a_long_line_starts_a_new_track(spot, old, new):
    line = "The next train leaves from platform "
    frames = render_pan(lambda i: [(line + (old if i < 12 else new), 60, 320, 22)], 22)
    assert list_extents(spot(frames)) == [(line + old, 0, 11), (line + new, 12, 21)]


@pytest.mark.parametrize("lines", [("Get out of here!", "Get out!"), ("I know", "I know you")])
def test_centred_lines_that_share_words_are_two_tracks(spot, lines):
    scene = make_background(0)[:, :640]
    frames = [draw_texts(scene, (lines[i > 11], 320, 320, 26), anchor="mm") for i in range(24)]
    assert list_extents(spot(frames)) == [(lines[0], 0, 11), (lines[1], 12, 23)]


@pytest.mark.parametrize("step", [1, -1])
def test_a_centred_line_that_gains_or_loses_its_end_late_is_two_tracks(spot, step):
    lines, scene = ("Hello there", "Hello there my friend")[::step], make_background(0)[:, :640]
    frames = [draw_texts(scene, (lines[i > 26], 320, 320, 26), anchor="mm") for i in range(55)]
    assert list_extents(spot(frames)) == [(lines[0], 0, 26), (lines[1], 27, 54)]


@pytest.mark.parametrize("left", [60, 425])
def test_a_moving_counter_loses_no_value(spot, left):
    """The second one ends at the frame's edge."""
    frames = render_pan(lambda i: [(f"Speed {120 + i // 3} km", left + 2 * i, 100, 30)], 18)
    assert list_extents(spot(frames)) == [
        (f"Speed {120 + n} km", 3 * n, 3 * n + 2) for n in range(6)
    ]


@pytest.mark.parametrize(
    ("background", "foreground"), [((0, 0, 0), (255, 0, 0)), ((0, 130, 0), (0, 0, 255))]
)
def test_text_that_differs_from_its_background_in_colour_only(spot, background, foreground):
    blank = np.full((180, 320, 3), background, np.uint8)
    shown = draw_texts(blank, ("Final offer", 60, 90, 36), colour=foreground)
    assert list_extents(spot([blank] * 8 + [shown] * 9 + [blank] * 5)) == [("Final offer", 8, 16)]


@pytest.mark.parametrize(("background", "foreground"), [(140, 255), (230, 110)])
def test_a_slow_fade_in_and_out_is_one_track(spot, background, foreground):
    blank = np.full((180, 320, 3), background, np.uint8)
    shown = draw_texts(blank, ("Years later", 80, 90, 26), colour=(foreground,) * 3)
    opacities = np.clip(np.minimum(np.arange(49) - 3, 47 - np.arange(49)) / 20, 0, 1)
    [(text, first, last)] = list_extents(
        spot(cv2.addWeighted(shown, s, blank, 1 - s, 0) for s in opacities)
    )
    assert text == "Years later" and first < 10 and last > 40


@pytest.mark.parametrize("text", ["Go", "42"])
def test_a_short_word_that_comes_into_focus_is_detected(spot, text):
    blank = np.full((180, 320, 3), 40, np.uint8)
    shown = draw_texts(blank, (text, 100, 90, 70))
    blurred = [cv2.GaussianBlur(shown, (0, 0), blur) for blur in np.linspace(18, 0.3, 20)]
    assert [track.text for track in spot([blank] * 3 + blurred + [shown] * 6).tracks] == [text]


def test_faint_text_that_a_dissolve_brings_is_detected(spot):
    first = make_background(0)[:, :640]
    second = draw_texts(np.full_like(first, 200), ("Chapter two", 200, 180, 40), colour="#bcbcbc")
    dissolve = [cv2.addWeighted(first, 1 - t, second, t, 0) for t in np.linspace(0, 1, 25)]
    assert [track.text for track in spot(dissolve + [second] * 35).tracks] == ["Chapter two"]


def test_a_caption_in_front_of_large_text_is_detected(spot):
    sign = draw_texts(make_background(0)[:, :640], ("HOTEL", 20, 180, 200), colour=(150, 60, 40))
    frames = [
        draw_texts(sign, *[("Two nights, please", 220, 190, 22)] * (7 <= i < 14)) for i in range(20)
    ]
    assert list_extents(spot(frames)) == [("HOTEL", 0, 19), ("Two nights, please", 7, 13)]


def test_a_blank_video_has_a_no_text_note(spot):
    assert spot(np.full((3, 360, 640, 3), 230, np.uint8)).notes == ["no text was detected"]


def test_no_photograph_in_a_numbered_directory_is_skipped(spot, tmp_path):
    words = ["Invoice", "Contract", "Receipt", "Permit"]
    for index, word in enumerate(words):
        page = draw_texts(
            make_background(0)[:180, :320], (word, 20 + 40 * index, 30 + 38 * index, 28)
        )
        cv2.imwrite(str(tmp_path / f"IMG_{index}.png"), page)
    assert list_extents(spot(tmp_path)) == [
        (word, index, index) for index, word in enumerate(words)
    ]


@pytest.mark.parametrize("change", range(10, 15))
def test_a_changed_digit_in_moving_text_starts_a_new_track(spot, change):
    frames = render_pan(lambda i: [(f"Runner {41 + (i >= change)}", 60 + 4 * i, 100 + i, 30)], 22)
    assert list_extents(spot(frames)) == [("Runner 41", 0, change - 1), ("Runner 42", change, 21)]


@pytest.mark.parametrize("change", [10, 13])
def test_moving_text_that_becomes_other_words_starts_a_new_track(spot, change):
    words = ["Northbound"] * change + ["Ferry closed"] * (24 - change)
    frames = render_pan(lambda i: [(words[i], 60 + 4 * i, 100 + i, 30)], 24)
    assert list_extents(spot(frames)) == [
        ("Northbound", 0, change - 1),
        ("Ferry closed", change, 23),
    ]


def test_small_print_that_grows_legible_beside_a_nearing_sign_is_detected(spot):
    texts = ("Harbour", 700, 700, 420), ("next left", 1100, 1000, 26)
    sign = draw_texts(np.full((1440, 2560, 3), 60, np.uint8), *texts)

    def render_zoom(zoom):
        view = cv2.resize(sign, None, None, zoom, zoom, cv2.INTER_AREA)
        return cv2.getRectSubPix(view, SIZE, (1440 * zoom, 800 * zoom))

    tracks = spot(map(render_zoom, np.geomspace(0.12, 0.45, 56))).tracks
    assert sorted(track.text for track in tracks) == ["Harbour", "next left"]


@pytest.mark.parametrize("every_frame", [False, True])
def test_one_character_words_of_a_moving_line_are_kept(ppocr_weights, every_frame):
    text = "Today I will buy a ticket"
    spot = VideoTextInferencer("ppocr", ppocr_weights, level="word", every_frame=every_frame)
    blank = [render_image((384, 96))] * 3
    shown = [
        render_image((384, 96), (text, 160 + n, 48, 20)) for n in range(10 if every_frame else 60)
    ]
    assert sorted(track.text for track in spot(blank + shown).tracks) == sorted(text.split())


@pytest.mark.parametrize("squeeze", [0.6, 0.55, 0.45])
def test_a_narrow_font_is_stretched_for_recognition(spot, squeeze):
    text = "Minimum illumination will follow"
    crop = cv2.resize(render_image((600, 48), (text, 300, 24, 38)), None, fx=squeeze, fy=1)
    assert spot.spotter.spotter.recognizer([crop])[0].text == text


def test_a_static_caption_is_stored_once_and_detected_once(spot, monkeypatch):
    calls, detector = [], spot.spotter.spotter.detector
    graph = detector.graph
    monkeypatch.setattr(detector, "graph", lambda batch: calls.append(1) or graph(batch))
    [track] = spot(render_pan(lambda i: [("Hold still", 200, 300, 30)], 150, pan=0)).tracks
    assert (len(track.spans), track.start, track.end, len(calls)) == (1, 0, 6, 2)


def test_polygons_follow_motion_in_every_frame_and_back_to_the_first(spot):
    [track] = spot(
        render_pan(lambda i: [("Moving van", 40 + 9 * i, 80 + 3 * i, 30)] * (i > 1), 30)
    ).tracks
    origins = [span.polygon.mean(axis=0) - (9 * i, 3 * i) for i, span in track.frames()]
    assert (track.spans[0].first, track.frame_count) == (2, 28)
    assert np.ptp(origins, axis=0).max() < 3


def test_a_track_survives_an_occlusion(spot):
    scene = draw_texts(make_background(0), ("Bakery", 400, 180, 34))
    frames = [scene[:, 3 * index :][:, :640].copy() for index in range(36)]
    for frame in frames[14:22]:
        frame[140:220, 300:500] = 60
    [track] = spot(frames).tracks
    assert (track.text, [i for i, _ in track.frames()]) == ("Bakery", [*range(14), *range(22, 36)])


@pytest.mark.parametrize(
    ("old", "new", "speed"),
    [("Plan A", "Plan B", 3), ("Gate A", "Gate 4", 3), ("Gate B", "Gate 8", 0)],
)
def test_a_changed_character_starts_a_new_track(spot, old, new, speed):
    frames = render_pan(lambda i: [(old if i < 12 else new, 60 + speed * i, 150, 30)], 22)
    assert list_extents(spot(frames)) == [(old, 0, 11), (new, 12, 21)]


@pytest.mark.parametrize(("text", "width", "x"), [("Main Road", 8, 141), ("Central Bank", 6, 134)])
def test_a_pole_that_crosses_a_moving_sign_changes_no_character(spot, text, width, x):
    frames = list(render_pan(lambda i: [(text, 260 - 2 * i, 150, 30)], 50))
    for index, frame in enumerate(frames):
        frame[:, x + 4 * index :][:, :width] = 50
    assert list_extents(spot(frames)) == [(text, 0, 49)]


def test_a_static_word_survives_a_bar_that_leaves_its_last_character_showing(spot):
    frames = [draw_texts(make_background(0)[:, :640], ("Exit", 300, 150, 30)) for _ in range(51)]
    for index, frame in enumerate(frames):
        frame[100:200, 200 + 6 * max(index - 20, 0) :][:, :60] = 40
    assert ("Exit", 0, 50) in list_extents(spot(frames))


def test_scene_text_ends_at_a_cut_and_an_overlay_does_not(spot):
    shots = [
        draw_texts(
            make_background(seed)[:, :640], ("Exit", x, 100, 36), ("I told you so.", 220, 320, 26)
        )
        for seed, x in [(1, 300), (2, 320)]
    ]
    result = spot([shots[0]] * 12 + [shots[1]] * 12)
    assert list_extents(result) == [("Exit", 0, 11), ("I told you so.", 0, 23), ("Exit", 12, 23)]


def test_a_line_that_is_typed_out_is_one_track(spot):
    text = "Access granted"
    frames = render_pan(lambda i: [(text[: 4 + i], 100, 180, 30)], 20, pan=0)
    assert list_extents(spot(frames)) == [(text, 0, 19)]


def test_a_ticker_loses_no_words(spot):
    news = "Heavy snow closes mountain roads as northern towns prepare for another storm"
    frames = render_pan(lambda i: [(news, 20 - 8 * i, 24, 24)], 70, pan=0, size=(400, 48))
    predicted = " ".join(track.text for track in spot(frames).tracks)
    assert [word for word in news.split() if word not in predicted] == []


@pytest.mark.parametrize("turns", range(4))
def test_rotated_text_is_recognized_and_ordered_from_its_top_left(spot, turns):
    image = np.rot90(draw_texts(make_background(0)[:, :360], ("Library", 100, 180, 40)), -turns)
    [track] = spot(image).tracks
    assert track.text == "Library"
    assert np.cos(get_text_angle(track.spans[0].polygon) - turns * np.pi / 2) > 0.99


def test_short_upright_words_that_also_read_upside_down_stay_upright(spot):
    words = ["NO", "689", "pod", "SOS"]
    image = draw_texts(
        make_background(0)[:, :640], *[(w, 60, 50 + 80 * n, 40) for n, w in enumerate(words)]
    )
    assert [track.text for track in spot(image).tracks] == words


def test_words_get_their_own_polygons(ppocr_weights):
    image = draw_texts(make_background(0)[:, :640], ("open all night", 100, 180, 40))
    tracks = VideoTextInferencer("ppocr", ppocr_weights, level="word")(image).tracks
    font = ImageFont.load_default(40)
    predicted = {
        t.text: (t.spans[0].polygon[:, 0].min(), t.spans[0].polygon[:, 0].max()) for t in tracks
    }
    for before, word in [("", "open"), ("open ", "all"), ("open all ", "night")]:
        ends = 100 + font.getlength(before), 100 + font.getlength(before + word)
        edges = sorted([*predicted[word], *ends])
        assert (edges[2] - edges[1]) / (edges[3] - edges[0]) > 0.7


def test_every_frame_mode_keeps_a_short_word_that_ends_early(ppocr_weights):
    blank = render_image((192, 96))
    frames = [blank] * 2 + [render_image((192, 96), ("No", 96, 48, 30))] * 6 + [blank] * 14
    spot = VideoTextInferencer("ppocr", ppocr_weights, every_frame=True)
    assert list_extents(spot(frames)) == [("No", 2, 7)]


def test_every_frame_mode_agrees(ppocr_weights):
    spot = VideoTextInferencer("ppocr", ppocr_weights, every_frame=True)
    frames = render_pan(lambda i: [(f"Lap {1 + i // 4}", 40 + 2 * i, 50, 26)], 8, size=(256, 96))
    assert list_extents(spot(frames)) == [("Lap 1", 0, 3), ("Lap 2", 4, 7)]


@pytest.mark.parametrize("size", [(1, 1), (4, 4), (2, 300), (300, 2), (33, 17)])
def test_tiny_frames_of_noise_give_nothing(spot, size):
    frames = np.random.default_rng(0).integers(0, 255, (12, *size, 3), np.uint8)
    frames[1:] = frames[0] // 8 + frames[1:] // 2
    assert spot(frames).tracks == []


def test_each_digit_of_a_huge_countdown_has_its_own_track(spot):
    scene = make_background(1)[:, :640]
    frames = [draw_texts(scene, (str(9 - index // 12), 250, 180, 280)) for index in range(108)]
    assert list_extents(spot(np.array(frames))) == [
        (str(9 - n), 12 * n, 12 * n + 11) for n in range(9)
    ]


def test_lines_that_differ_in_one_word_stay_apart_under_jitter(spot):
    lines, scene = ["Meet me at the bank", "Meet me at the dock"], make_background(0)[:, :640]
    offsets = np.random.default_rng(0).integers(-2, 3, (30, 2))
    frames = [
        draw_texts(scene, (lines[i >= 17], 180 + x, 320 + y, 26))
        for i, (x, y) in enumerate(offsets)
    ]
    assert list_extents(spot(frames)) == [(lines[0], 0, 16), (lines[1], 17, 29)]


def test_fast_growing_text_has_a_polygon_in_every_frame(spot):
    plate = draw_texts(
        np.full((120, 480, 3), 230, np.uint8), ("KD41 XRT", 30, 60, 90), colour="black"
    )
    frames = []
    for scale in 0.15 / np.linspace(1, 0.17, 24):  # An approach at constant speed.
        matrix = np.array([[scale, 0, 420 - 440 * scale], [0, scale, 100 + 140 * scale]])
        scene = make_background(0)[:, :640].copy()
        frames.append(cv2.warpAffine(plate, matrix, SIZE, scene, borderMode=cv2.BORDER_TRANSPARENT))
    [track] = spot(frames).tracks
    assert (track.text, track.frame_count) == ("KD41 XRT", 24)
    assert np.ptp(track.spans[-1].polygon[:, 0]) == pytest.approx(430 * scale, rel=0.15)


def test_dropped_frames_change_no_track(spot):
    images = list(render_pan(lambda i: [("Moving van", 40 + 6 * i, 80 + 2 * i, 30)], 40))
    kept = [0, 1, 2, 5, 6, 10, 11, 12, 18, 19, 25, 26, 31, 39]
    frames = [Frame(n, i / 25, (i + 1) / 25, images[i]) for n, i in enumerate(kept)]
    [track] = spot.spotter(frames)
    origins = [
        span.polygon.mean(axis=0) - np.multiply(kept[n], (6, 2)) for n, span in track.frames()
    ]
    assert (track.text, track.frame_count) == ("Moving van", len(kept))
    assert np.ptp(origins, axis=0).max() < 4
