import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.footage import render_image
from tests.width_spotter import make_spot_arguments
from vtspot.apis import VideoTextInferencer
from vtspot.errors import InputError, UsageError

DEMO = Path(__file__).parents[2] / "demo" / "demo.mp4"
SIGNS = ["AIRPORT 42", "CITY MUSEUM", "Fresh Bread", "Harbour Street"]
SUBTITLES = [("Where does this bus go?", 0.4, 2.6), ("To the airport, I think.", 3.0, 5.6)]


@pytest.fixture(scope="module")
def spot(ppocr_weights):
    return VideoTextInferencer("ppocr", ppocr_weights)


def test_the_demo_clip(spot):
    result = spot(DEMO)
    assert sorted(track.text for track in result.tracks[:4]) == SIGNS
    assert [(t.text, round(t.start, 3), round(t.end, 3)) for t in result.tracks[4:]] == SUBTITLES
    assert (result.model, result.complete, result.source.frame_count) == ("ppocr", True, 150)


@pytest.mark.parametrize(
    ("clip", "texts"),
    [
        # The sign's first row is a route shield with a 10, and then Indio.
        ("cmpt743-video2_c.mp4", ["10 Indio", "other Desert", "Cities", "Palm Springs"]),
        ("yolov4-custom-license_plate.mp4", ["LS15 EBC"]),
        ("subtitle-remover-test.mp4", ["I've decided, Rem.", "Yami Sukehiro"]),
        ("arxa-no_text.mp4", []),
    ],
)
def test_known_text_in_real_clips_is_one_track_each(spot, shared_data, clip, texts):
    predicted_texts = [track.text for track in spot(shared_data / "clips" / clip).tracks]
    assert [predicted_texts.count(text) for text in texts] == [1] * len(texts)
    assert bool(predicted_texts) == bool(texts)


def test_a_region_and_a_range_keep_the_whole_videos_coordinates(spot):
    [track] = spot(DEMO, start=1, end=1.4, region=(200, 470, 2000, 2000)).tracks
    assert (track.text, track.spans[0].first, track.spans[-1].last) == (SUBTITLES[0][0], 25, 34)
    assert track.spans[0].polygon.mean(axis=0) == pytest.approx((480, 502), abs=5)
    with pytest.raises(InputError, match="none of its 960x540 frame"):
        spot(DEMO, region=(1000, 0, 1100, 50))


def test_a_stream_yields_a_track_before_the_video_ends(spot):
    yielded_indices = []

    def generate_frames():
        for index in range(200):
            yielded_indices.append(index)
            yield render_image((256, 96), *[("First", 128, 48, 30)] * (index < 10))

    track = next(spot.stream(generate_frames()))
    assert (track.text, track.end) == ("First", 0.4) and len(yielded_indices) < 40


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_a_fast_precision_matches_fp32(ppocr_weights, precision, request):
    cache = request.getfixturevalue(precision)
    spot = VideoTextInferencer("ppocr", ppocr_weights)
    tracks = spot(DEMO).tracks
    assert sorted(track.text for track in tracks[:4]) == SIGNS
    assert [(t.text, round(t.start, 3), round(t.end, 3)) for t in tracks[4:]] == SUBTITLES
    assert spot(np.full((360, 640, 3), 230, np.uint8)).notes == ["no text was detected"]
    assert len(list(cache.rglob("*.zip"))) == 2


def test_an_unknown_model_gets_a_hint():
    with pytest.raises(UsageError, match="did you mean ppocr"):
        VideoTextInferencer("pp-ocr")


def test_the_light_path_imports_no_torch_and_reports_nothing(tmp_path, ppocr_weights):
    call = ["spot", str(DEMO), "--end", "0.1", "--weights", str(ppocr_weights), "-o", str(tmp_path)]
    program = f"""
import sys
events = ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(lambda event, _: event in events and print("NETWORK"))
from vtspot.cli import main
assert main({call}) == 0 and "torch" not in sys.modules
"""
    env = dict(HOME=str(tmp_path / "home"))  # Without CI=true, which would silence OpenVINO anyway.
    (tmp_path / "home").mkdir()
    process = subprocess.run(
        [sys.executable, "-c", program], env=env, capture_output=True, text=True
    )
    assert process.returncode == 0 and "NETWORK" not in process.stdout, process.stderr
    assert not (tmp_path / "home" / "intel").exists()  # Where OpenVINO keeps its user id.


@pytest.mark.parametrize("error_type", [OSError, KeyboardInterrupt, UsageError])
def test_stream_yields_open_tracks_before_source_error(tmp_path, error_type):
    def read_camera():
        yield from [render_image((32, 16))] * 5
        if error_type is not UsageError:
            raise error_type
        yield None  # As OpenCV does when a camera is unplugged.

    tracks = VideoTextInferencer(make_spot_arguments(tmp_path)[-1]).stream(read_camera())
    assert next(tracks).end == pytest.approx(0.2)
    with pytest.raises(error_type):
        next(tracks)
