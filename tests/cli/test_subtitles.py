"""From a rendered video with known cues to a subtitle file, through the real networks."""

import numpy as np
import pysubs2
import pytest

from tests.footage import render_image, write_clip
from vtspot.cli import main

SIZE = (480, 270)
# First frame, the frame after the last, the text, and the height of its last line.
CUES = [
    (5, 25, "Where are you going?", 240),
    (25, 47, "To the harbour,\nif it stays dry.", 240),
    (53, 62, "No.", 240),
    (65, 74, "No.", 240),
    (80, 100, "Wait for me here", 50),
    (104, 118, "Take bus 41", 240),
    (118, 131, "Take bus 47", 240),
]
FRAME_COUNT, CUT_INDEX = 136, 90


def render_frame(index):
    texts = [("example.tv", 425, 14, 15)]
    for first, stop, text, bottom in CUES:
        lines = text.split("\n") if first <= index < stop else []
        texts += [(line, 240, bottom - 28 * i, 22) for i, line in enumerate(reversed(lines))]
    return render_image(SIZE, *texts, shade=(40 if index < CUT_INDEX else 120) + index // 4)


@pytest.mark.parametrize(
    "steps", [[1001 / 30000], [0.02, 0.1, 0.04, 0.033, 0.06]], ids=["constant", "variable"]
)
def test_cues_are_exact_to_the_frame(tmp_path, ppocr_weights, steps):
    times = np.concatenate([[0], np.resize(steps, FRAME_COUNT - 1).cumsum()]).round(3)
    video = write_clip(
        tmp_path / "a.mp4", [render_frame(index) for index in range(FRAME_COUNT)], times
    )
    model = ["--model", "ppocr", "--weights", str(ppocr_weights)]
    assert main(["spot", str(video), *model, "-o", str(tmp_path), "--format", "srt"]) == 0
    cues = [(cue.start, cue.end, cue.plaintext) for cue in pysubs2.load(str(tmp_path / "a.srt"))]
    milliseconds = (times * 1000).round()
    assert cues == [
        (milliseconds[first], milliseconds[stop], text) for first, stop, text, _ in CUES
    ]
