import json
import shutil

import av
import cv2
import numpy as np
import pytest

from tests.footage import make_span, render_image, write_clip
from vtspot.apis import Selection, VideoTextInferencer, read_result, redact_video
from vtspot.cli import main
from vtspot.io.encoding import write_video
from vtspot.io.sources import open_source
from vtspot.structures import Track
from vtspot.tracking import VideoSpotter

IMAGE = render_image((320, 180), ("CODE 4711", 160, 40, 28), ("WELCOME", 160, 140, 28))
TIMES = [0, 0.04, 0.12, 0.16, 0.5, 0.54, 1.3]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("redact") / "clip.mp4"
    return write_clip(path, [IMAGE] * len(TIMES), TIMES, audio_codec="aac")


def run_redact(source, output, *options):
    return main(["redact", str(source), "-o", str(output), "--model=builtin", *map(str, options)])


def get_covered_rows(path):
    """Return which of the two texts are black in every frame."""
    brightest = np.max([frame.image for frame in open_source(path)], axis=(0, 3))
    rows = {"code": brightest[28:52, 90:230], "welcome": brightest[128:152, 90:230]}
    return {name for name, pixels in rows.items() if pixels.max() < 20}


def test_pattern_covers_its_text_and_leaves_no_copy_of_it(clip, tmp_path, capsys):
    original = clip.read_bytes()
    assert run_redact(clip, tmp_path, "--pattern", r"\d{4}") == 0
    output = tmp_path / "clip.redacted.mp4"
    assert get_covered_rows(output) == {"code"}
    printed = capsys.readouterr()
    assert "WELCOME" in printed.out and "covered 1 track; 1 track can still be read" in printed.out
    assert "4711" not in printed.out + printed.err
    assert [path.name for path in tmp_path.glob("[!.]*")] == [output.name]
    assert not any(b"CODE" in path.read_bytes() for path in tmp_path.glob(".*/*"))
    assert clip.read_bytes() == original

    assert [frame.start for frame in open_source(output)] == pytest.approx(TIMES, abs=1e-3)
    with av.open(output) as container:
        loud_times = [c.time for c in container.decode(audio=0) if c.to_ndarray().max() > 0.2]
    assert loud_times[0] == pytest.approx(1.0, abs=0.05)


@pytest.mark.parametrize(
    ("options", "expected"),
    [([], {"code", "welcome"}), (["--track", 2], {"welcome"}), (["--region=0,0,150,60"], {"code"})],
)
def test_image_is_redacted_as_selected(options, expected, tmp_path):
    cv2.imwrite(str(tmp_path / "photo.png"), IMAGE)
    assert run_redact(tmp_path / "photo.png", tmp_path, "--save-result", *options) == 0
    assert get_covered_rows(tmp_path / "photo.redacted.png") == expected
    assert len(read_result(tmp_path / "photo.redacted.json").tracks) == len(expected)


def test_text_in_a_single_frame_is_covered(tmp_path):
    images = [render_image((320, 180), ("WELCOME", 160, 140, 28))] * 8
    images[4] = IMAGE
    assert run_redact(write_clip(tmp_path / "flash.mp4", images), tmp_path) == 0
    frames = list(open_source(tmp_path / "flash.redacted.mp4"))
    assert frames[4].image[28:52, 90:230].max() < 20


def test_audio_after_the_last_frame_is_kept(tmp_path):
    source = tmp_path / "talk.mp4"
    with av.open(source, "w") as output:
        video = output.add_stream("libx264", 25, width=320, height=180)
        audio = output.add_stream("aac", 48000, layout="mono")
        output.mux(video.encode(av.VideoFrame.from_ndarray(IMAGE)) + video.encode())
        chunk = av.AudioFrame.from_ndarray(np.zeros((1, 48000), np.float32), "flt", "mono")
        chunk.rate, chunk.pts = 48000, 0
        output.mux(audio.encode(chunk) + audio.encode())
    assert run_redact(source, tmp_path) == 0
    with av.open(tmp_path / "talk.redacted.mp4") as container:
        sample_count = sum(chunk.samples for chunk in container.decode(audio=0))
    assert sample_count / 48000 == pytest.approx(1.0, abs=0.05)


def test_corrected_result_decides_what_is_covered(clip, tmp_path, capsys):
    result = VideoTextInferencer("builtin")(clip)
    result.tracks[1].text = "a private name"
    [path] = result.save(tmp_path, ["json"])
    assert run_redact(clip, tmp_path, "--result", path, "--pattern", "private") == 0
    assert get_covered_rows(tmp_path / "clip.redacted.mp4") == {"welcome"}

    assert run_redact(clip, tmp_path, "--result", path, "--track", 9) == 2
    other = write_clip(tmp_path / "other.mp4", [IMAGE] * 2)
    assert run_redact(other, tmp_path, "--result", path) == 1
    assert "other.mp4: the result is of another video" in capsys.readouterr().err


def test_output_never_replaces_the_source_or_a_foreign_file(clip, tmp_path, capsys):
    output = tmp_path / "clip.redacted.mp4"
    output.write_text("mine")
    assert run_redact(clip, tmp_path) == 1
    source = shutil.move(output, tmp_path / "clip.mp4")
    shutil.copy(clip, source)
    output.symlink_to(source)
    assert run_redact(source, tmp_path, "--redo") == 1
    assert "would replace this input" in capsys.readouterr().err
    assert source.read_bytes() == clip.read_bytes()


class ScriptedSpotter(VideoSpotter):
    """Returns the next of `results` for each video."""

    def __init__(self, *results):
        self.results = iter(results)

    def reset(self):
        pass

    def update(self, frame):
        return []

    def finish(self):
        return next(self.results)


def make_tracks(code_score=None, welcome_score=None):
    rows = [("CODE 4711", code_score, 28), ("WELCOME", welcome_score, 128)]
    return [
        Track(1, text, score, [make_span(0, 1.36, (90, top, 230, top + 24))])
        for text, score, top in rows
        if score is not None
    ]


@pytest.fixture(scope="module")
def inferencer():
    return VideoTextInferencer("builtin")


def test_text_that_only_the_scan_finds_is_covered_in_another_pass(clip, inferencer, tmp_path):
    inferencer.spotter = ScriptedSpotter([], make_tracks(1, 1), make_tracks(None, 1))
    report = redact_video(clip, tmp_path, Selection(["4711"]), inferencer=inferencer)
    assert get_covered_rows(report.paths[0]) == {"code"}
    assert ([track.text for track in report.readable], report.leaks) == (["WELCOME"], [])
    assert report.notes == []


def test_text_that_stays_readable_fails_the_command(
    clip, inferencer, tmp_path, monkeypatch, capsys
):
    inferencer.spotter = ScriptedSpotter(*(make_tracks(1) for _ in range(4)))
    monkeypatch.setattr("vtspot.cli.options.build_inferencer", lambda args: inferencer)
    assert run_redact(clip, tmp_path) == 1
    assert "selected text is still readable" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("selection", "expected"),
    [(Selection(kinds=["ticker"]), {"code"}), (Selection(["WELCOME"]), {"welcome"})],
)
def test_unrecognized_text_is_covered_unless_a_pattern_is_given(
    clip, inferencer, selection, expected, tmp_path
):
    inferencer.spotter = ScriptedSpotter(make_tracks(0.1, 1), [])
    report = redact_video(clip, tmp_path, selection, inferencer=inferencer)
    assert get_covered_rows(report.paths[0]) == expected


def test_fastest_approaching_plate_is_covered_in_every_frame(shared_data, ppocr_weights, tmp_path):
    case, first_index = shared_data / "cases" / "approaching-plates", 126
    write_video(tmp_path / "clip.mp4", open_source(case / "clip.mp4", first_index / 30, 5.1))
    inferencer = VideoTextInferencer("ppocr", ppocr_weights)
    report = redact_video(tmp_path / "clip.mp4", tmp_path, inferencer=inferencer)
    masks = {frame.index + first_index: frame.luma < 24 for frame in open_source(report.paths[0])}
    boxes = json.loads((case / "expected.json").read_bytes())["boxes"]
    coverages = [
        masks[box["frame"]][box["top"] :, box["left"] :][: box["height"], : box["width"]].mean()
        for box in boxes
        if box["frame"] in masks and box["width"] >= 40
    ]
    assert len(coverages) > 60 and min(coverages) >= 0.95
    assert np.mean(list(masks.values())) < 0.2
