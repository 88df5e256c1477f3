import cv2
import numpy as np
import pytest

from vtspot.ocr import RecognitionResult
from vtspot.ocr.omissions import measure_omission

TEXT, ADVANCE, PADDING = "nonsense", 20, 16


def measure_without(*skipped_indices):
    crop = np.zeros((44, len(TEXT) * ADVANCE + 2 * PADDING, 3), np.uint8)
    for index, character in enumerate(TEXT):
        origin = PADDING + index * ADVANCE + 1, 31
        cv2.putText(crop, character, origin, cv2.FONT_HERSHEY_SIMPLEX, 1.1, (255, 255, 255), 2)
    indices = [index for index in range(len(TEXT)) if index not in skipped_indices]
    positions = [(PADDING + (index + 0.5) * ADVANCE) / crop.shape[1] for index in indices]
    text = "".join(TEXT[index] for index in indices)
    return measure_omission(crop, RecognitionResult(text, 0.99, positions))


def test_a_complete_recognition_omits_nothing():
    assert measure_without().width == 0


def test_the_omitted_width_grows_with_the_skipped_characters():
    one, two = measure_without(3), measure_without(3, 4)
    assert one.width > 0.2
    assert two.width - one.width == pytest.approx(0.6, abs=0.1)


def test_an_empty_recognition_omits_every_stroke():
    assert measure_without(*range(len(TEXT))).fraction == pytest.approx(1, abs=0.05)
