import json
import shutil
from pathlib import Path

import pytest

from tests.footage import make_result, make_track
from vtspot.apis import read_result
from vtspot.io.formats.result_json import serialize_track

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys

ORIGINAL_TEXTS = ["Café", "Open late", "I've decided, Rem.", "We leave at dawn"]
MARKUP = "</script><img src=x onerror=alert(1)><!-- $data"


def summarize_tracks(tracks):
    return [(t["text"], t["start"], t["end"], t["kind"]) for t in tracks]


def test_edits_and_their_history_survive_a_reload(page, report_path):
    page.open(report_path)
    page.click_row(3)
    page.fill("#start", "2,4", Keys.ENTER)
    page.find("#kind").send_keys("s")
    page.fill("#text", "At noon")
    page.fill("#end", "0:03")  # Still being typed.
    page.reload()
    saved = page.download_tracks()[3]
    assert summarize_tracks([saved]) == [("At noon", 2.4, 3, "scene")]
    assert [(span["first"], span["last"]) for span in saved["spans"]] == [(60, 74)]
    assert (saved["score"], saved["edited"]) == (1, True)

    page.click("#undo")
    page.click("#undo")
    assert page.get_texts() == ORIGINAL_TEXTS
    page.find("body").send_keys(Keys.CONTROL, Keys.SHIFT, "z")
    assert page.get_texts()[3] == "At noon"


def test_split_merge_add_and_delete(page, report_path):
    page.open(report_path)
    page.click_row(3)
    page.click("#split")
    page.fill("#text", "at dawn")
    page.click_row(0, "input")
    page.click_row(1, "input")
    page.click("#merge")
    page.click_row(1)
    page.click("#delete")
    page.evaluate("editor.seek(1.01)")
    page.click("#add")
    page.press("New line")
    path = page.download("json")
    tracks = json.loads(path.read_bytes())["tracks"]
    assert summarize_tracks(tracks) == [
        ("Café\nOpen late", 0, 4, "scene"),
        ("New line", 1, 2, "subtitle"),
        ("We leave at dawn", 2, 2.4, "subtitle"),
        ("at dawn", 2.4, 4, "subtitle"),
    ]
    assert tracks[0]["spans"][0]["polygon"] == [[19.5, 21], [100.5, 21], [100.5, 61], [19.5, 61]]
    assert [serialize_track(track) for track in read_result(path).tracks] == tracks


def test_dragging_sets_the_box(page, report_path):
    page.open(report_path)
    page.click_row(0)
    page.click("#draw-box")
    stage = page.find("#stage")
    scale = stage.size["width"] / 320
    webdriver.ActionChains(page.browser, 0).drag_and_drop_by_offset(stage, 100, 40).perform()
    top_left, _, bottom_right, _ = page.download_tracks()[0]["spans"][0]["polygon"]
    expected = [160, 90, 160 + 100 / scale, 90 + 40 / scale]
    assert top_left + bottom_right == pytest.approx(expected, abs=1)


def test_invalid_edits_are_refused_and_leave_the_result_unchanged(page, report_path):
    page.open(report_path)
    page.click_row(2)
    for value, cause in [("soon", "not a time"), ("3", "before the end"), ("9", "video's end")]:
        page.fill("#start", value, Keys.ENTER)
        assert cause in page.find("#message").text
        assert page.find("#start").get_property("value") == "00:00.000"
    page.click("#split")
    assert "after the first" in page.find("#message").text
    expected = json.loads(report_path.with_suffix(".json").read_bytes())
    assert json.loads(page.download("json").read_bytes()) == expected


def test_arrow_keys_step_through_tracks_from_any_field(page, report_path):
    page.open(report_path)
    page.press(Keys.DOWN)
    for selector in "#query", "#kind", "#end":
        page.find(selector).send_keys(Keys.DOWN)
    assert page.find("#text").get_property("value") == "We leave at dawn"
    assert not page.find("#undo").is_enabled()


def test_a_full_storage_is_reported(page, report_path):
    page.open(report_path)
    page.evaluate("Storage.prototype.setItem = () => { throw new QuotaExceededError() }")
    page.click_row(0)
    page.fill("#text", "Bar")
    assert "Save the JSON" in page.find("#message").text
    assert page.download_tracks()[0]["text"] == "Bar"


def test_filters_match_like_the_search_command_and_apply_after_back(page, report_path):
    page.open(report_path)
    for query, expected in {
        "decided rem": ["I've decided, Rem."],
        "I’ve": ["I've decided, Rem."],
        "leave at down": ["We leave at dawn"],
        "cafe open": ["Café", "Open late"],
        "rem we": [],
        "CAFE": ["Café"],
    }.items():
        page.fill("#query", query)
        assert page.get_texts() == expected
    page.browser.get("about:blank")
    page.browser.back()
    page.wait_until("document.querySelectorAll('.row').length == 1")
    page.fill("#query", Keys.DELETE)
    page.click("#sort-by-score")
    assert page.get_texts()[0] == "We leave at dawn"


def test_2000_tracks_create_few_rows_and_markup_stays_text(page, tmp_path):
    tracks = [make_track(f"line {i}", i, i + 1, (160, 90), 20) for i in range(2000)]
    tracks[0].text = MARKUP
    result = make_result(*tracks, path=tmp_path / "moved.mp4", size=(320, 180), duration=2000)
    with pytest.warns(UserWarning, match="no images"):
        page.open(result.save(tmp_path, ["html"])[0], has_video=False)
    assert page.get_texts()[0] == MARKUP
    assert page.evaluate("document.querySelectorAll('img[onerror]').length") == 0
    page.evaluate("document.getElementById('table').scrollTop = 1e9")
    page.wait_until("document.getElementById('table').textContent.includes('line 1999')")
    assert len(page.get_texts()) <= 60
    page.fill("#query", "line 1321", Keys.ENTER)
    assert page.find("#now").text == "22:01.500"


def test_report_has_no_absolute_path_and_its_saved_json_finds_the_video(
    page, create_dialogue, tmp_path
):
    result = create_dialogue()
    directory = tmp_path / "private-client"
    directory.mkdir()
    video = Path(shutil.copy(result.source.path, directory))
    result.source.path = str(video)
    [report] = result.save(directory / "outputs", ["html"])
    assert directory.name not in report.read_text("utf-8")
    moved_directory = directory.rename(tmp_path / "moved é")
    page.open(moved_directory / "outputs" / report.name)
    assert read_result(page.download("json")).source.path == str(moved_directory / video.name)
