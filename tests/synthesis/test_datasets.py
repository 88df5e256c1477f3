"""The ground truth is checked by PP-OCR, which has never seen this generator."""

import cv2
import numpy as np
import pytest

from vtspot.io.prepared import load_prepared
from vtspot.io.word_crops import read_word_crops
from vtspot.ocr import CTCRecognizer
from vtspot.ocr.crops import crop_polygon
from vtspot.synthesis import Materials, SceneOptions, Synthesizer, Vocabulary

PLAIN = Materials(vocabulary=Vocabulary(plain=True))


@pytest.fixture(scope="module")
def measure_accuracy(ppocr_weights):
    recognizer = CTCRecognizer(name="PP-OCRv6_small_rec_onnx", weights=ppocr_weights)

    def measure(pairs):
        crops, texts = zip(*pairs)
        predictions = (result.text.replace(" ", "").lower() for result in recognizer(crops))
        return np.mean([a == b.lower() for a, b in zip(predictions, texts)])

    return measure


def crop_legible_words(directory, step=1):
    for sample in load_prepared(directory):
        for index, visible in list(sample.truth.by_frame().items())[::step]:
            image = cv2.imread(str(sample.frames[index]))
            yield from (
                (crop_polygon(image, s.polygon), t.text) for t, s in visible if not s.ignored
            )


def test_crops_match_their_labels(tmp_path, measure_accuracy):
    Synthesizer(tmp_path, 25, materials=PLAIN).write_words()
    crops = read_word_crops(tmp_path)
    assert (
        measure_accuracy((cv2.imdecode(np.frombuffer(f, np.uint8), 1), t) for f, t in crops) > 0.6
    )


def test_curved_polygons_match_their_labels(tmp_path, measure_accuracy):
    options = SceneOptions((320, 240), text_height=(14, 24), curved=1)
    Synthesizer(tmp_path, 5, materials=PLAIN, options=options).write_images()
    tracks = [track for sample in load_prepared(tmp_path) for track in sample.truth.tracks]
    assert {len(track.spans[0].polygon) for track in tracks} == {16}
    assert measure_accuracy(crop_legible_words(tmp_path)) > 0.75


def test_tracks_match_their_labels_throughout_a_video(tmp_path, measure_accuracy):
    options = SceneOptions((320, 240), frames=21, text_height=(14, 24))
    Synthesizer(tmp_path, 2, materials=PLAIN, options=options).write_videos()
    assert [len(sample.frames) for sample in load_prepared(tmp_path)] == [21, 21]
    assert measure_accuracy(crop_legible_words(tmp_path, step=10)) > 0.75


def test_output_depends_on_seed_and_not_on_jobs(tmp_path):
    def render_files(name, **options):
        Synthesizer(tmp_path / name, 10, options=SceneOptions((160, 96)), **options).write_images()
        return [path.read_bytes() for path in sorted((tmp_path / name).rglob("*.j*"))]

    assert render_files("a") == render_files("b", jobs=2) != render_files("c", seed=1)
