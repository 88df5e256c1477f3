"""tools/test.py on the PP-OCR pipeline, with boxes taken from the foreground pixels."""

import json

import cv2
import numpy as np
import pytest

from vtspot.geometry.polygons import rectangle
from vtspot.io.annotations import make_image_annotation
from vtspot.io.formats.result_json import read_result
from vtspot.io.prepared import write_stills, write_video
from vtspot.structures import SourceInfo, Span, Track, VideoResult


def render_sign(word):
    image = np.full((96, 256, 3), 255, np.uint8)
    cv2.putText(image, word, (30, 60), cv2.FONT_HERSHEY_DUPLEX, 1.3, (0, 0, 0), 2, cv2.LINE_AA)
    left, top, width, height = cv2.boundingRect(255 - image[..., 0])
    return image, rectangle(left - 4, top - 4, left + width + 4, top + height + 4)


def read_scores(directory):
    return json.loads((directory / "scores.json").read_text())


def test_whole_videos_score_the_same_in_one_process_and_two(tool, launch, ppocr_weights, tmp_path):
    # The annotation of the last video is wrong on purpose, so that losing a video would show.
    for length, (rendered_text, label) in enumerate(
        [("EXIT",) * 2, ("HOTEL",) * 2, ("BANK", "TAXI")], 8
    ):
        image, box = render_sign(rendered_text)
        annotation = VideoResult(SourceInfo(), [Track(1, label, spans=[Span(0, length - 1, box)])])
        write_video(tmp_path / "split", label, annotation, [image] * length)
    options = ["--data", tmp_path / "split", "--work-dir"]
    tool("test.py", "ppocr", ppocr_weights, *options, tmp_path / "one")
    options += [tmp_path / "two", "--out-dir", tmp_path / "results"]
    launch("dist_test.sh", "ppocr", ppocr_weights, 2, *options)

    scores = read_scores(tmp_path / "one")
    assert read_scores(tmp_path / "two") == pytest.approx(scores)
    assert (scores["tracking/idf1"], scores["spotting/idf1"]) == pytest.approx((1, 2 / 3))
    assert read_result(tmp_path / "results/TAXI.json").tracks[0].text == "BANK"


def test_image_spotter_is_scored_on_images(tool, ppocr_weights, tmp_path):
    image, box = render_sign("HOTEL")
    labels = ["hotel's", "motel"]  # The first is correct under the word-spotting rules only.
    write_stills(
        tmp_path, [(f"{text}.png", make_image_annotation([box], [text]), image) for text in labels]
    )
    options = ["--work-dir", tmp_path, "--cfg-options", "test_evaluator.rules=word-spotting"]
    tool("test.py", "ppocr", ppocr_weights, "--data", tmp_path, *options)
    scores = read_scores(tmp_path)
    assert (scores["detection/f"], scores["spotting/f"]) == (1, 0.5)
