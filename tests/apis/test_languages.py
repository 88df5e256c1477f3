"""`builtin` stands for a model that lacks a script, and PP-OCR for the recognizer that has it."""

import shutil

import numpy as np
import pytest

from benchmarks.rendered.sprites import Style, render_line
from vtspot import PACKAGE_ROOT, config_path
from vtspot.apis import VideoTextInferencer
from vtspot.errors import UsageError

CHINESE = "我们明天在车站见面"
CONFIG = """
_base_ = {base!r}
model = dict(recognizer=dict(_delete_=True, type="CTCRecognizer", name="rec", weights=None))
languages = dict(
    _delete_=True,
    absent=dict(recognizer=dict(name="absent")),
    han=dict(recognizer=dict(name="PP-OCRv6_small_rec_onnx")),
)
"""


def render_image(text):
    try:
        sprite = render_line(text, Style("NotoSansCJK-Regular.ttc", 28, box_color=(40, 40, 40)))
    except OSError:
        pytest.skip("needs the Noto CJK fonts")
    return np.pad(sprite.image[..., :3], ((60, 20), (40, 40), (0, 0)), constant_values=40)


@pytest.fixture(scope="module")
def model_arguments(tmp_path_factory, ppocr_weights):
    directory = tmp_path_factory.mktemp("languages")
    weights = shutil.copytree(ppocr_weights, directory / "weights")
    shutil.copytree(PACKAGE_ROOT / "weights/builtin/rec", weights / "rec")
    config = directory / "latin-only.py"
    config.write_text(CONFIG.format(base=str(config_path("ppocr/ppocr.py"))))
    return config, weights


@pytest.fixture(scope="module")
def inferencer(model_arguments):
    return VideoTextInferencer(*model_arguments)


def test_an_available_recognizer_is_chosen_for_each_video_that_needs_it(inferencer):
    result = inferencer(render_image(CHINESE))
    assert [track.text for track in result.tracks] == [CHINESE]
    assert result.settings["lang"] == "han" and "read with --lang han" in result.notes[-1]

    result = inferencer(render_image("Meet me at the station"))
    assert (result.settings["lang"], result.notes) == (None, [])


def test_a_script_that_no_recognizer_reads_gives_a_note_and_no_text(inferencer):
    result = inferencer(render_image("우리는 내일 학교에 간다"))
    assert result.tracks == [] and "--lang (absent, han)" in result.notes[-1]


def test_frames_that_cannot_be_read_twice_give_a_note(inferencer):
    result = inferencer(iter([render_image(CHINESE)]))
    assert result.source.frame_count == 1 and "--lang" in result.notes[-1]


def test_a_language_that_the_dictionary_lacks_is_refused(model_arguments):
    with pytest.raises(
        UsageError, match="latin-only cannot read --lang ja: its dictionary lacks あ"
    ):
        VideoTextInferencer(*model_arguments, lang="ja")
