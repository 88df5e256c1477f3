"""The single-image refiners, on rendered lines."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.footage import make_background
from vtspot.apis import VideoTextInferencer
from vtspot.geometry.polygons import rectangle
from vtspot.io.fonts import find_system_fonts
from vtspot.ocr.foreground import find_foreground_runs
from vtspot.ocr.refiners import VerticalTextRefiner
from vtspot.structures import TextInstances

LINES = ["今天下午三点开会", "请大家带好笔记本电脑", "会议室在南楼东边"]
LATIN, CJK = "DejaVuSans", "NotoSansCJK-Regular"


@pytest.fixture(scope="module")
def spotter(ppocr_weights):
    return VideoTextInferencer("ppocr", ppocr_weights).spotter.spotter


def load_font(name, size):
    files = [file for file in find_system_fonts() if file.stem == name]
    if not files:
        pytest.skip(f"needs the font {name} (Debian: fonts-dejavu-core, fonts-noto-cjk)")
    return ImageFont.truetype(files[0], size)


def render_subtitle(text, font):
    canvas = Image.fromarray(make_background(0)[:96, :480])
    ImageDraw.Draw(canvas).text((40, 48), text, "white", font, "lm", stroke_width=2, stroke_fill=0)
    return np.array(canvas)


def build_detections(*polygons):
    return TextInstances(list(polygons), np.ones(len(polygons)))


@pytest.mark.parametrize(("background", "foreground"), [(40, 250), (230, 20)])
def test_foreground_runs_are_the_strokes_of_either_polarity(background, foreground):
    strip = np.full((32, 100, 3), background, np.uint8)
    strip[6:26, 10:14] = strip[15:18, 30:50] = strip[6:26, 70:73] = foreground
    assert find_foreground_runs(strip).tolist() == [[10, 14], [30, 50], [70, 73]]


@pytest.mark.parametrize(
    ("text", "font"),
    [
        ("- Is the gate open?", LATIN),
        ("-Is the gate open?", LATIN),
        ("♪ Over the water ♪", LATIN),
        ("...and then it was over...", LATIN),
        ("¡Vamos a casa!", LATIN),
        ("¡Qué tarde es!", LATIN),
        ("iPhone sales are up!", LATIN),
        ("…まだ分からない…", CJK),
        ("不行 我们明天再说 好吗", CJK),
        ("いつもの日曜日にしよう", CJK),
    ],
)
def test_line_keeps_its_marks_and_spaces(spotter, text, font):
    assert spotter(render_subtitle(text, load_font(font, 26))).texts == [text]


def test_polygon_is_extended_over_a_mark_that_the_detector_missed(spotter):
    font = load_font(LATIN, 26)
    image = render_subtitle("- Is it open?", font)
    polygon = rectangle(38 + font.getlength("- "), 33, 44 + font.getlength("- Is it open?"), 65)
    instances = spotter.recognize(image, build_detections(polygon))
    assert instances.texts == ["- Is it open?"]
    assert instances.polygons[0][0, 0] == pytest.approx(38, abs=4)


class RowDetector:
    """Returns each bright horizontal bar of 20 rows."""

    def run_detector(self, image, region):
        rows, columns = np.nonzero(image[..., 0])
        left, right = columns.min(), columns.max() + 1
        return build_detections(*(rectangle(left, y, right, y + 20) for y in np.unique(rows)[::20]))


def refine_columns(*polygons):
    image = np.zeros((400, 400, 3), np.uint8)
    for left in 100, 124, 148:
        image[100:300, left : left + 20] = 255
    detections = build_detections(*polygons)
    return VerticalTextRefiner().refine_detections(RowDetector(), image, detections).polygons


def test_row_across_the_top_of_columns_becomes_their_first_characters():
    fragments = [rectangle(left, 124, left + 20, 300) for left in (100, 124, 148)]
    unrelated = rectangle(250, 100, 350, 120)
    columns = [rectangle(left, 100, left + 20, 300) for left in (148, 124, 100)]
    refined = refine_columns(unrelated, rectangle(100, 100, 168, 120), *fragments)
    np.testing.assert_allclose(refined, [unrelated, *columns])


@pytest.mark.parametrize("is_vertical", [False, True])
def test_square_grid_of_characters_is_recognized_along_its_lines(spotter, is_vertical):
    canvas, font = Image.new("RGB", (640, 360), "grey"), load_font(CJK, 24)
    for line, text in enumerate(LINES):
        for index, character in enumerate(text):
            x, y = (27 * (2 - line), 26 * index) if is_vertical else (26 * index, 27 * line)
            ImageDraw.Draw(canvas).text((40 + x, 40 + y), character, "white", font)
    assert sorted(spotter(np.array(canvas)).texts) == sorted(LINES)
