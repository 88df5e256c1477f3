"""Video as recorders write it: clock jumps, stream changes, display matrices and interlacing."""

import io
import json
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from vtspot.apis import VideoTextInferencer
from vtspot.io.encoding import write_video
from vtspot.io.sources import open_source, transport_stream

FRAME_RATE = 25


def encode_segment(
    images, container="mpegts", codec="libx264", clock=0, muxer_options=None, audio=False, **options
):
    """Return a recording whose timestamps start at `clock` seconds. Its audio beeps at 0.5 s."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", container, options=muxer_options) as output:
        video = output.add_stream(codec, FRAME_RATE, {"bf": "2", "g": "12", **options})
        video.codec_context.height, video.codec_context.width = images[0].shape[:2]
        audio_stream = output.add_stream("mp2", 48000, layout="mono") if audio else None
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, format="gray")
            frame.pts, frame.time_base = clock * FRAME_RATE + index, Fraction(1, FRAME_RATE)
            output.mux(video.encode(frame))
            if audio:
                samples = np.sin(np.arange(1920) / 10) * 20000 * (index in (12, 13))
                chunk = av.AudioFrame.from_ndarray(np.int16([samples]), "s16", "mono")
                chunk.rate, chunk.time_base = 48000, Fraction(1, 48000)
                chunk.pts = frame.pts * 1920
                output.mux(audio_stream.encode(chunk))
        for stream in output.streams:
            output.mux(stream.encode())
    return buffer.getvalue()


def make_frames(level, count=25, size=(64, 48)):
    return [np.full(size[::-1], level, np.uint8)] * count


def open_joined(path, *segments, **time_range):
    path.write_bytes(b"".join(segments))
    return open_source(path, **time_range)


def get_levels(frames):
    return [round(frame.image.mean(), -1) for frame in frames]


@pytest.mark.parametrize("clocks", [(1, 3600), (1, 1), (3600, 1), (95443, 20)])
@pytest.mark.parametrize(("container", "codec"), [("mpegts", "libx264"), ("vob", "mpeg2video")])
def test_clock_jump_is_removed(tmp_path, clocks, container, codec):
    segments = [encode_segment(make_frames(100), container, codec, clock) for clock in clocks]
    source = open_joined(tmp_path / "joined.mpg", *segments)
    assert [frame.start for frame in source] == pytest.approx(np.arange(50) / 25, abs=1e-3)
    assert (source.info.duration, source.length) == pytest.approx((2, 2), abs=0.05)
    assert source.damage is None


def test_short_gap_in_signal_is_real_time(tmp_path):
    segments = [encode_segment(make_frames(100), clock=clock) for clock in (1, 5)]
    source = open_joined(tmp_path / "dropout.ts", *segments)
    assert list(source)[25].start == pytest.approx(4)


@pytest.mark.parametrize(
    "change",
    [
        dict(muxer_options={"mpegts_start_pid": "512"}),
        dict(muxer_options={"mpegts_start_pid": "512", "mpegts_service_id": "7"}),
        dict(codec="mpeg2video"),
    ],
)
def test_frames_after_stream_change_are_read(tmp_path, monkeypatch, change):
    monkeypatch.setattr(transport_stream, "_CHUNK_SIZE", 1000)
    # 12 s, so that the second stream starts after the part that FFmpeg probes.
    first = encode_segment(make_frames(50, count=300))
    second = encode_segment(make_frames(200), **change)
    source = open_joined(tmp_path / "joined.ts", first, second, first)
    assert get_levels(source) == [50] * 300 + [200] * 25 + [50] * 300
    assert (source.damage, source.info.duration) == (None, pytest.approx(25, abs=0.1))
    part = open_source(tmp_path / "joined.ts", 12.2, 12.8)
    assert set(get_levels(part)) == {200}


def test_bit_error_in_program_table_is_not_a_stream_change():
    content = bytearray(encode_segment(make_frames(50)))
    video_entry = content.index(b"\x1b\xe1\x00", len(content) // 2)
    content[video_entry + 2] = 1
    assert transport_stream.find_segments(io.BytesIO(content)) == [range(len(content))]


@pytest.mark.parametrize("second_clock", [1, 3600])
@pytest.mark.parametrize("start_pid", ["256", "512"])
def test_audio_stays_synchronized_after_clock_jump(tmp_path, second_clock, start_pid):
    frames, options = make_frames(100), {"mpegts_start_pid": start_pid}
    source = open_joined(
        tmp_path / "joined.ts",
        encode_segment(frames, clock=1, audio=True),
        encode_segment(frames, clock=second_clock, audio=True, muxer_options=options),
    )
    write_video(tmp_path / "copy.mp4", source, tmp_path / "joined.ts")
    with av.open(str(tmp_path / "copy.mp4")) as container:
        chunks = container.decode(audio=0)
        loud_times = np.array([chunk.time for chunk in chunks if chunk.to_ndarray().max() > 0.2])
    beep_starts = loud_times[np.diff(loud_times, prepend=0) > 0.1]
    assert beep_starts == pytest.approx([0.48, 1.48], abs=0.03)


def test_frames_have_the_largest_size_and_keep_their_aspect_ratio(tmp_path):
    stripes = np.tile(np.uint8([0, 255]), (180, 160))
    source = open_joined(
        tmp_path / "adaptive.ts",
        encode_segment(make_frames(200, size=(32, 24))),
        encode_segment([stripes] * 25),
        encode_segment(make_frames(200, size=(32, 18))),
    )
    frames = list(source)
    assert {frame.image.shape for frame in frames} == {(180, 320, 3)}
    assert np.abs(frames[30].image[..., 0].astype(int) - stripes).max() < 30
    for pixels in frames[0].image[..., 0], frames[0].luma:
        assert np.array_equal(np.flatnonzero(pixels[90] > 100), np.arange(40, 280))
    assert frames[60].image.min() > 190


@pytest.mark.parametrize(
    ("codec", "suffix"),
    [
        ("libx264", "ts"),
        ("libx265", "ts"),
        ("mpeg2video", "ts"),
        ("libvpx", "webm"),
        ("libvpx-vp9", "webm"),
    ],
)
def test_single_larger_keyframe_sets_the_frame_size(tmp_path, codec, suffix):
    """That keyframe is too soon after a sampled one, and has too few bytes, to be sampled."""
    noise = np.random.default_rng(0).integers(0, 255, (48, 64), np.uint8)
    images = *[noise] * 6, np.zeros((72, 96), np.uint8), noise
    with av.open(path := tmp_path / f"adaptive.{suffix}", "w") as output:
        stream = output.add_stream(codec, FRAME_RATE, width=64, height=48)
        for index, image in enumerate(images):
            encoder = av.CodecContext.create(codec, "w")
            encoder.height, encoder.width = image.shape
            encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, FRAME_RATE)
            [packet] = encoder.encode(av.VideoFrame.from_ndarray(image, "gray")) + encoder.encode()
            packet.stream, packet.pts, packet.dts = stream, index, index
            output.mux(packet)
    assert {frame.image.shape for frame in open_source(path)} == {(72, 96, 3)}


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("flip", [False, True])
def test_display_matrix_is_applied(tmp_path, degrees, flip):
    image = np.zeros((48, 64), np.uint8)
    image[:16, :32] = 255
    with av.open(str(tmp_path / "phone.mp4"), "w") as output:
        stream = output.add_stream("libx264", FRAME_RATE, width=64, height=48)
        stream.set_display_rotation(degrees, hflip=flip)
        output.mux(stream.encode(av.VideoFrame.from_ndarray(image, "gray")) + stream.encode())
    source = open_source(tmp_path / "phone.mp4")
    [frame] = source
    expected = np.rot90(image, degrees // 90)  # Anticlockwise, and then flipped.
    expected = (np.fliplr(expected) if flip else expected) > 128
    assert (source.info.height, source.info.width) == expected.shape
    assert np.array_equal(frame.image[..., 0] > 128, expected)
    assert np.array_equal(frame.luma > 128, expected)


def test_interlaced_motion_has_no_combing(tmp_path):
    def draw_bar(field_index):
        image = np.zeros((48, 160), np.uint8)
        return cv2.rectangle(image, (8 * field_index, 0), (8 * field_index + 23, 47), 255, -1)

    images = [draw_bar(2 * index) for index in range(8)]
    for index, image in enumerate(images):
        image[::2] = draw_bar(2 * index + 1)[::2]
    segment = encode_segment(images, **{"x264-params": "bff=1", "crf": "4"})
    frames = list(open_joined(tmp_path / "interlaced.ts", segment))
    assert [frame.start for frame in frames] == pytest.approx(np.arange(8) / 25)
    for frame in frames[1:-1]:
        assert np.array_equal(frame.luma[8:40] > 128, draw_bar(2 * frame.index)[8:40] > 128)


@pytest.mark.parametrize(
    "name",
    [
        "ts-clock-jump",
        "ts-pid-change",
        "resolution-change",
        "display-matrix-flip",
        "interlaced-ticker",
    ],
)
def test_recorded_case(shared_data, ppocr_weights, name):
    directory = shared_data / "cases" / name
    case = json.loads((directory / "expected.json").read_text())
    result = VideoTextInferencer("ppocr", ppocr_weights)(directory / case["input"])
    assert result.complete
    for expected in case["tracks"]:
        [track] = [track for track in result.tracks if track.text == expected["text"]]
        actual = {key: getattr(track, key) for key in expected}
        assert actual == pytest.approx(expected, abs=0.1)
