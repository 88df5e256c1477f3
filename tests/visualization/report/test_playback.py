import cv2
import numpy as np
import pytest
from PIL import ImageFont

from tests.footage import (
    RATE,
    make_background,
    make_result,
    make_span,
    make_track,
    render_image,
    write_clip,
)
from vtspot.cli import main
from vtspot.io.sources import open_source
from vtspot.structures import Track

Keys = pytest.importorskip("selenium.webdriver").Keys

FRAME_SIZE = (320, 180)


def write_moving_square(directory, time_offset):
    """Write a report on a white square that moves 10 px a frame, inside its track's polygon."""
    images = np.zeros((25, 180, 320, 3), np.uint8)
    for index, image in enumerate(images):
        image[85:95, 35 + 10 * index : 45 + 10 * index] = 255
    times = [time_offset + index / RATE for index in range(25)]
    path = write_clip(directory / "square.mp4", images, times)
    square = make_track("sq", 0, 1, (40, 90), 30, velocity=(10 * RATE, 0))
    square.best_frame = 12
    return make_result(square, path=path, size=FRAME_SIZE, duration=1).save(directory, ["html"])[0]


def locate_square_and_polygon(page):
    """Return the indices of the frames whose square and whose polygon are on screen."""
    page.wait_for_frame()
    image = page.capture_stage().astype(int)
    is_white, is_coloured = image.min(axis=2) > 220, np.ptp(image, axis=2) > 60
    centres = [
        np.nonzero(mask)[1].mean() * 320 / image.shape[1] for mask in (is_white, is_coloured)
    ]
    return [round((centre - 40) / 10) for centre in centres]


@pytest.mark.parametrize(("scheme", "time_offset"), [("file", 2), ("http", 0)])
def test_the_polygon_matches_the_displayed_frame(page, tmp_path, server_url, scheme, time_offset):
    path = write_moving_square(tmp_path, time_offset)
    page.open(path if scheme == "file" else f"{server_url}/{path.name}")
    page.press("l")
    assert locate_square_and_polygon(page) == [0, 0]
    page.press(Keys.DOWN)
    assert locate_square_and_polygon(page) == [12, 12]
    page.press(Keys.LEFT, Keys.LEFT)
    assert locate_square_and_polygon(page) == [10, 10]
    assert page.find("#now").text in ("00:00.400", "00:00.420")
    page.evaluate("void (video.play(), setTimeout(() => video.pause(), 150))")
    page.wait_until("video.paused && document.getElementById('play').textContent == 'Play'")
    square_index, polygon_index = locate_square_and_polygon(page)
    assert square_index == polygon_index
    page.press(Keys.SPACE)
    page.wait_until("video.ended && document.getElementById('play').textContent == 'Play'")
    assert locate_square_and_polygon(page) == [24, 24]


def test_labels_hide_and_the_view_zooms(page, report_path):
    def count_pixels():
        image = page.capture_stage().astype(int)
        return np.sum(image.min(axis=2) > 220), np.sum(np.ptp(image, axis=2) > 60)

    page.open(report_path)
    page.click_row(0)
    page.wait_for_frame()
    white_count, coloured_count = count_pixels()
    page.click("#labels")
    unlabelled_white_count, unlabelled_coloured_count = count_pixels()
    assert unlabelled_white_count == white_count
    assert unlabelled_coloured_count < coloured_count / 1.5
    page.click("#zoom")
    assert page.find("#video").size["width"] == pytest.approx(
        2 * page.find("#stage").size["width"], 0.01
    )
    page.click("#fullscreen")
    page.wait_until("document.fullscreenElement?.contains(document.getElementById('overlay'))")
    page.press("f")
    page.wait_until("!document.fullscreenElement")


def test_the_table_follows_playback(page, tmp_path):
    path = write_clip(tmp_path / "count.mp4", [render_image(FRAME_SIZE)] * 50)
    tracks = [make_track(f"line {i}", i / RATE, (i + 1) / RATE, (160, 90), 20) for i in range(50)]
    result = make_result(*tracks, path=path, size=FRAME_SIZE, duration=2)
    page.open(result.save(tmp_path, ["html"])[0])
    page.evaluate("player.seek(1.7)")
    page.click("#play")
    page.wait_until(
        "video.ended && document.querySelector('.active')?.textContent.includes('line 49')"
    )
    row, table = page.find(".active").rect, page.find("#table").rect
    assert table["y"] <= row["y"] <= table["y"] + table["height"] - row["height"] + 1


@pytest.mark.parametrize("size", [(390, 720), (667, 375)])
def test_a_phone_shows_the_video_the_controls_and_whole_rows(page, create_dialogue, tmp_path, size):
    result = create_dialogue()
    result.tracks[0].text = "A long line, which a phone has to wrap in order to show all of it"
    page.resize(*size)
    page.open(result.save(tmp_path, ["html"])[0])
    page.click_row(3)
    covered_ids = page.evaluate(
        """[...document.querySelectorAll('#stage, #timeline, button, select, textarea, input')]
        .filter((element) => element.id && element.checkVisibility())
        .filter((element) => {
          const { left, top, right, bottom } = element.getBoundingClientRect();
          const points = [[left + 3, top + 3], [right - 3, bottom - 3]];
          return !points.every(([x, y]) => element.contains(document.elementFromPoint(x, y)));
        }).map((element) => element.id)"""
    )
    assert covered_ids == []
    for selector in "html", ".text":
        element = page.find(selector)
        assert element.get_property("scrollWidth") <= element.get_property("clientWidth")
        assert element.get_property("scrollHeight") <= element.get_property("clientHeight")
    assert page.find("#table").size["height"] > 150


def test_keyframes_replace_an_unplayable_video_until_a_true_copy_is_chosen(
    page, create_dialogue, tmp_path
):
    page.open(create_dialogue("old.avi", "mpeg4").save(tmp_path, ["html"])[0], has_video=False)
    page.wait_until("!document.getElementById('fallback').hidden")
    first_keyframe = page.find("#keyframe").get_attribute("src")
    page.click_row(3)
    assert page.find("#keyframe").is_displayed()
    assert page.find("#keyframe").get_attribute("src") != first_keyframe

    other_videos = {
        "differs": [np.ascontiguousarray(make_background(0, FRAME_SIZE)[:, :320])] * 100,
        "it lasts 00:01.000": [render_image(FRAME_SIZE)] * 25,
        "it is 180×180": [render_image((180, 180))] * 100,
    }
    for cause, images in other_videos.items():
        page.find("#copy").send_keys(str(write_clip(tmp_path / f"{len(cause)}.mp4", images)))
        page.wait_until(f"document.getElementById('message').textContent.includes('{cause}')")
        assert page.find("#fallback").is_displayed()
    page.find("#copy").send_keys(create_dialogue().source.path)
    page.wait_for_frame()
    assert page.evaluate("video.currentTime") == pytest.approx(2.42, abs=0.01)
    assert not page.find("#fallback").is_displayed()


def test_an_image_is_shown_with_its_tracks(page, tmp_path):
    cv2.imwrite(str(tmp_path / "sign.png"), render_image(FRAME_SIZE))
    sign = make_track("Café", 0, 0.04, (160, 50), 30)
    result = make_result(sign, path=tmp_path / "sign.png", size=FRAME_SIZE, duration=0.04)
    page.open(result.save(tmp_path, ["html"])[0], has_video=False)
    assert page.find("#keyframe").is_displayed() and not page.find("#fallback").is_displayed()
    assert np.ptp(page.capture_stage(), axis=2).max() > 100


def test_a_hit_links_to_its_track_in_the_report(page, report_path, tmp_path):
    hits_path = tmp_path / "hits.html"
    assert main(["search", "dawn", str(report_path.parent), "--html", str(hits_path)]) == 0
    page.open(hits_path, has_video=False)
    assert page.evaluate("document.querySelector('img').naturalWidth") > 100
    page.click("a")
    page.wait_for_frame()
    assert page.find(".selected .text").text == "We leave at dawn"
    assert page.evaluate("video.currentTime") == pytest.approx(2.42, abs=0.01)


def test_a_search_seeks_to_its_word_in_a_ticker(page, tmp_path):
    text = "We were asked to waive her diplomatic immunity, but we refused"
    strip = render_image((1000, 32), (text, 500, 16, 20))
    columns = np.flatnonzero(strip.max(axis=(0, 2)) > 200)
    offsets = range(60, 760, 14)
    images = [np.ascontiguousarray(strip[:, offset : offset + 200]) for offset in offsets]
    spans = [
        make_span(
            i / RATE, (i + 1) / RATE, (max(0, columns[0] - x), 4, min(200, columns[-1] - x), 28)
        )
        for i, x in enumerate(offsets)
    ]
    ticker = Track(1, text, spans=spans, kind="ticker", best_frame=45)
    path = write_clip(tmp_path / "ticker.avi", images, codec="mpeg4")
    result = make_result(ticker, path=path, size=(200, 32), duration=2)
    page.open(result.save(tmp_path, ["html", "json"])[0], has_video=False)
    page.fill("#query", "waive", Keys.ENTER)
    time = page.evaluate("player.time")
    font = ImageFont.load_default(20)
    left, right = (columns[0] + font.getlength(text[:stop]) for stop in (17, 22))
    assert right - 200 < offsets[int(time * RATE)] < left
    assert page.find("#keyframe").is_displayed()

    # A transcode that repeats the first frame lags by one.
    images = [cv2.cvtColor(frame.image, cv2.COLOR_BGR2RGB) for frame in open_source(path)]
    page.find("#copy").send_keys(str(write_clip(tmp_path / "copy.mp4", [images[0], *images])))
    page.wait_for_frame()
    assert page.evaluate("video.currentTime") == pytest.approx(time + 1 / RATE, abs=0.005)

    assert main(["search", "waive", str(tmp_path), "--html", str(tmp_path / "hits.html")]) == 0
    assert f"ticker.html#track=1&amp;t={time:.4f}" in (tmp_path / "hits.html").read_text("utf-8")
