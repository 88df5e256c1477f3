"""From video to subtitle file through the real networks, for each kind of subtitle."""

import json

import pytest

from benchmarks.rendered.catalog import ClipSpec
from benchmarks.rendered.footage import Footage
from benchmarks.rendered.metrics import read_cues, score_cues
from vtspot.apis import VideoTextInferencer

pytestmark = pytest.mark.filterwarnings("ignore::vtspot.io.notes.OutputNote")


@pytest.fixture(scope="module")
def inferencer(ppocr_weights):
    return VideoTextInferencer("ppocr", ppocr_weights)


def render_clip(directory, category, script):
    try:
        return ClipSpec(category, script, seed=0, cue_count=3).save_clip(Footage(), directory)
    except OSError:
        pytest.skip("needs the DejaVu, Liberation and Noto fonts")


def find_cue_errors(result, expected_path, directory):
    expected = json.loads(expected_path.read_text("utf-8"))["cues"]
    # The recognizer cannot tell these dashes apart.
    dashes = str.maketrans(dict.fromkeys("―—–─一", "-"))
    predicted = read_cues(*result.save(directory, ["srt"]))
    for cue in expected + predicted:
        cue["text"] = cue["text"].translate(dashes).replace("--", "-")
    return score_cues(expected, predicted).errors


@pytest.mark.parametrize(
    ("category", "script"),
    [
        ("similar", "chinese"),
        ("jitter", "latin"),
        ("left-aligned", "latin"),
        ("typed", "chinese"),
        ("marks", "latin"),
        ("marks", "chinese"),
        ("marks", "japanese"),
        ("ruby", "japanese"),
        ("covered", "latin"),
        ("vertical", "japanese"),
    ],
)
def test_rendered_cues_are_exact(inferencer, tmp_path, category, script):
    video = render_clip(tmp_path, category, script)
    assert find_cue_errors(inferencer(video), video.with_suffix(".json"), tmp_path) == []


@pytest.mark.parametrize(
    "case",
    [
        "boxed-over-old-subtitles",
        "chinese-phrase-spaces",
        "dialogue-dashes",
        "furigana",
        "japanese-trailing-marks",
        "music-notes",
        "similar-lines",
        "typewriter-and-repeat",
        "vertical-japanese",
        "vhs-jitter",
    ],
)
def test_cues_over_real_footage_are_exact(inferencer, shared_data, tmp_path, case):
    directory = shared_data / "cases" / case
    result = inferencer(directory / "clip.mp4")
    assert find_cue_errors(result, directory / "expected.json", tmp_path) == []


def assert_is_flagged(result, cause):
    assert any(cause in note for note in result.notes)
    assert all(track.score <= 0.8 for track in result.tracks if track.kind == "subtitle")


@pytest.mark.parametrize(
    ("script", "cause"), [("vietnamese", "Vietnamese"), ("cyrillic", "--lang")]
)
def test_a_rendered_unsupported_script_is_flagged(inferencer, tmp_path, script, cause):
    assert_is_flagged(inferencer(render_clip(tmp_path, "unsupported", script)), cause)


@pytest.mark.parametrize(
    ("case", "cause"), [("vietnamese-accents", "Vietnamese"), ("russian-without-lang", "--lang")]
)
def test_an_unsupported_script_over_real_footage_is_flagged(inferencer, shared_data, case, cause):
    assert_is_flagged(inferencer(shared_data / "cases" / case / "clip.mp4"), cause)
