import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import make_span
from vtspot.geometry.polygons import transform_points
from vtspot.layout.pages import find_pages
from vtspot.structures import Track

CODE = ["def f(xs):", "    for x in xs:", "        yield x", "", "    return None"]


def make_line(text, left, top, start=0, end=2, height=20, score=0.99, kind="scene"):
    """Return a static track in a monospaced font whose characters are half as wide as high."""
    indent = len(text) - len(text.lstrip())
    box = (left + indent * height / 2, top, left + len(text) * height / 2, top + height)
    return Track(0, text.strip(), score, [make_span(start, end, box)], kind)


def make_column(texts, left, top, start=0, end=2):
    return [
        make_line(text, left, top + 30 * row, start, end) for row, text in enumerate(texts) if text
    ]


def split_words(line):
    [line_span] = line.spans
    left, top = line_span.polygon[0]
    words = line.text.split(" ")
    offsets = np.cumsum([0, *(len(word) + 1 for word in words)])
    return [make_line(word, left + 10 * offset, top) for word, offset in zip(words, offsets)]


def get_page_lines(tracks):
    pages = find_pages(tracks)
    return [[*filter(None, [p.title]), *(line for b in p.blocks for line in b)] for p in pages]


def test_no_text_gives_no_pages():
    assert find_pages([make_line("", 0, 0)]) == []


@pytest.mark.parametrize("title_left", [40, 260, 480])
def test_columns_are_read_after_the_title_and_before_the_footer(title_left):
    tracks = [
        make_line("Both sides", title_left, 20, height=32),
        *make_column(["left one", "left two", "left three"], 40, 100),
        *make_column(["right one", "right two"], 480, 100),
        make_line("Speaker name", 40, 400),
        make_line("page 7", 600, 400),
    ]
    [page] = find_pages(tracks)
    assert page.title == "Both sides"
    assert page.blocks == [
        ["left one", "left two", "left three"],
        ["right one", "right two"],
        ["Speaker name page 7"],
    ]


def test_full_width_line_separates_column_sections():
    wide = "a line that crosses all three of the columns here"
    tracks = [make_line(wide, 0, 60), *make_column(["lower left", "lower end"], 0, 90)]
    for index in range(3):
        tracks += make_column([f"top of {index}", f"end of {index}"], 200 * index, 0)
    expected = [f"{row} of {index}" for index in range(3) for row in ("top", "end")]
    assert get_page_lines(tracks) == [[*expected, wide, "lower left", "lower end"]]


def test_list_markers_are_not_a_column():
    tracks = [*make_column(["1.", "2."], 0, 0), *make_column(["first item", "second"], 70, 0)]
    assert get_page_lines(tracks) == [["1. first item", "2. second"]]


@given(st.randoms(), st.booleans(), st.sampled_from([0, 4, -90]))
def test_code_keeps_indentation_under_jitter_and_rotation(rng, is_word_level, degrees):
    tracks = make_column(CODE, 100, 100)
    if is_word_level:
        tracks = [word for line in tracks for word in split_words(line)]
    rotation = cv2.getRotationMatrix2D((300, 300), degrees, 1)
    for track in tracks:
        jitter = np.float32([rng.uniform(-1.5, 1.5), rng.uniform(-1.5, 1.5)])
        track.spans[0].polygon = transform_points(track.spans[0].polygon + jitter, rotation)
    rng.shuffle(tracks)
    assert get_page_lines(tracks) == [CODE]


@pytest.mark.parametrize("row", [0, 1, 2])
def test_overshooting_box_changes_neither_columns_nor_indentation(row):
    left, right = ["Pros", "Fast lookups", "No memory"], ["Cons", "Needs sorting", "Slow inserts"]
    tracks = make_column(right, 300, 0) + make_column(left, 0, 0)
    tracks[row].spans[0].polygon[[0, 3], 0] -= 22
    assert get_page_lines(tracks) == [left + right]


def test_shallow_indentation_under_an_opening_line_is_kept():
    lines = ["server:", "  port: 8080", "  host: example"]
    assert get_page_lines(make_column(lines, 0, 0)) == [lines]


def test_centered_text_has_no_indentation():
    texts = ["directed by", "A. Person", "with many other people"]
    tracks = [make_line(text, 300 - 5 * len(text), 30 * row) for row, text in enumerate(texts)]
    assert get_page_lines(tracks) == [texts]


def test_right_to_left_columns_start_at_the_right():
    right, left = ["שלום עולם", "בוקר טובה"], ["לילה טובה", "תודה רבהה"]
    words = split_words(make_line("רבה New York תודה", 0, 300))
    tracks = [*make_column(left, 0, 0), *make_column(right, 300, 0), *words]
    assert get_page_lines(tracks) == [[*right, *left, "תודה New York רבה"]]


def test_bullets_that_appear_in_turn_share_a_page():
    tracks = [make_line(f"point {row}", 0, 30 * row, start=row, end=4) for row in range(3)]
    assert get_page_lines(tracks) == [["point 0", "point 1", "point 2"]]


def test_new_body_under_a_long_title_starts_a_page():
    title = "A title that is longer than the whole body"
    tracks = [
        make_line(title, 0, 0, end=4),
        *make_column(["step 1", "x = 10"], 0, 30, 0, 2),
        *make_column(["step 2", "x = 11"], 0, 30, 2, 4),
    ]
    assert get_page_lines(tracks) == [[title, "step 1", "x = 10"], [title, "step 2", "x = 11"]]
    assert [page.start for page in find_pages(tracks)] == [0, 2]


def test_dissolve_does_not_mix_pages():
    tracks = [
        make_line("old first", 0, 0, 0, 2.2),
        make_line("old second", 0, 30, 0, 2.4),
        make_line("new first", 0, 0, 2.0, 5),
        make_line("new second", 0, 30, 2.12, 5),
    ]
    assert get_page_lines(tracks) == [["old first", "old second"], ["new first", "new second"]]


def test_single_frame_pages_are_kept():
    tracks = [make_line(f"page {index}", 0, 0, index / 25, (index + 1) / 25) for index in range(3)]
    assert get_page_lines(tracks) == [["page 0"], ["page 1"], ["page 2"]]


def test_typed_occluded_and_misrecognized_lines_are_written_once():
    tracks = [
        make_line("import nu", 0, 0, 0, 1),
        make_line("import numpy", 0, 0, 1, 3),
        make_line("numpy", 70, 0, 2, 2.2),
        make_line("crl", 30, 0, 1, 3, score=0.8),
        make_line("irnport numpy", 0, 0, 4, 5, score=0.75),
        make_line("import numpy", 0, 0, 5, 6),
    ]
    assert get_page_lines(tracks) == [["import numpy"]]


def test_confident_fragment_does_not_replace_its_uncertain_line():
    tracks = [make_line("ou", 120, 0), make_line("text that moved no more", 0, 0, score=0.74)]
    assert get_page_lines(tracks) == get_page_lines(tracks[::-1]) == [["text that moved no more"]]


def test_subtitles_over_a_slide_do_not_repeat_it():
    body = ["The first line of the slide", "The second line of the slide"]
    cues = ["So, to begin", "we sort it"]
    tracks = make_column(body, 0, 0, 0, 4) + [
        make_line(cue, 0, 60, 2 * index, 2 * index + 2, kind="subtitle")
        for index, cue in enumerate(cues)
    ]
    assert get_page_lines(tracks) == [body + cues]


DOCUMENT = [f"line {index} of the file" if index % 4 else "end" for index in range(20)]


def test_smoothly_scrolled_text_is_written_once_between_fixed_bars():
    offsets = [*range(0, 420, 6), *range(420, 60, -12)]  # Down, then back up.
    tracks = [make_line("menu bar", 0, 0, end=4), make_line("status bar", 0, 240, end=4)]
    for row, text in enumerate(DOCUMENT):
        track = None
        for index, offset in enumerate(offsets):
            if not 30 <= (top := 30 + 30 * row - offset) <= 210:
                track = None
                continue
            if track is None:
                tracks.append(track := Track(0, text))
            track.spans += make_line(text, 0, top, index / 25, (index + 1) / 25).spans
    [lines] = get_page_lines(tracks)
    assert list(filter(None, lines)) == ["menu bar", *DOCUMENT, "status bar"]


def test_text_scrolled_in_jumps_is_written_once():
    first_rows = [0, 5, 10, 12, 7]
    tracks = [
        track
        for second, first in enumerate(first_rows)
        for track in make_column(DOCUMENT[first : first + 8], 0, 0, second, second + 1)
    ]
    assert get_page_lines(tracks) == [DOCUMENT]
