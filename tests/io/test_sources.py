import threading
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, HTTPServer

import av
import numpy as np
import pytest
from PIL import Image

from tests.footage import write_clip
from vtspot.errors import InputError, UsageError
from vtspot.io.sources import is_frame_directory, open_source, source


def make_gray_frames(count, size=(48, 64)):
    """Return frames whose brightness encodes their index."""
    return [np.full((*size, 3), 4 * index, np.uint8) for index in range(count)]


def decode_index(frame):
    return round(frame.image.mean() / 4)


def encode_video(path, images, codec="libx264", pixel_format="yuv420p", aspect=None, rotation=0):
    with av.open(str(path), "w") as output:
        options = dict(g="12", bf="3", crf="8", sc_threshold="0") if codec == "libx264" else {}
        stream = output.add_stream(codec, 25, options)
        context = stream.codec_context
        context.height, context.width = images[0].shape[:2]
        context.pix_fmt = pixel_format
        if aspect:
            context.sample_aspect_ratio = aspect
        if rotation:
            stream.set_display_rotation(rotation)
        for image in [*images, None]:
            output.mux(stream.encode(None if image is None else av.VideoFrame.from_ndarray(image)))
    return path


def test_times_are_those_of_a_variable_frame_rate(tmp_path):
    times = [0, 0.04, 0.2, 0.24, 1.0]
    write_clip(tmp_path / "видео 视频 %d.mkv", make_gray_frames(5), times)
    frames = list(open_source(tmp_path / "видео 视频 %d.mkv"))
    assert [frame.start for frame in frames] == pytest.approx(times)
    assert [frame.end for frame in frames[:-1]] == pytest.approx(times[1:])


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "flv"])
def test_a_time_range_keeps_the_whole_videos_indices_and_times(tmp_path, suffix):
    path = encode_video(tmp_path / f"clip.{suffix}", make_gray_frames(60))
    whole = open_source(path)
    frames = list(whole)
    assert [frame.start for frame in frames] == pytest.approx(np.arange(60) / 25, abs=2e-3)
    assert (whole.damage, whole.info.frame_count) == (None, 60)
    part = list(open_source(path, 1.1, 1.6))
    assert [frame.index for frame in part] == list(range(27, 40))
    assert [decode_index(frame) for frame in part] == [
        decode_index(frame) for frame in frames[27:40]
    ]
    assert part[0].start == pytest.approx(1.08, abs=2e-3)


def test_10_bit_anamorphic_video_is_converted_to_display_size(tmp_path):
    red = np.full((48, 64, 3), (200, 30, 30), np.uint8)
    path = encode_video(
        tmp_path / "dv.mp4", [red], pixel_format="yuv420p10le", aspect=Fraction(3, 2)
    )
    [frame] = open_source(path)
    assert frame.image.shape == (48, 96, 3) and frame.planes()[0].shape == (48, 96)
    assert frame.image[20, 20] == pytest.approx([30, 30, 200], abs=4)


@pytest.mark.parametrize("suffix", ["gif", "webp", "png"])
def test_animations_keep_their_delays(tmp_path, suffix):
    first, *rest = (Image.fromarray(image * 20) for image in make_gray_frames(3))
    first.save(
        tmp_path / f"a.{suffix}", save_all=True, append_images=rest, duration=[100, 300, 200]
    )
    ends = [frame.end for frame in open_source(tmp_path / f"a.{suffix}")]
    assert ends == pytest.approx([0.1, 0.4, 0.6])


@pytest.mark.parametrize("suffix", ["JPG", "png", "tif", "webp"])
def test_exif_orientation_is_applied(tmp_path, suffix):
    pixels, exif = np.zeros((40, 60, 3), np.uint8), Image.Exif()
    pixels[:20, :20], exif[0x0112] = 255, 6
    Image.fromarray(pixels).save(tmp_path / f"photo.{suffix}", exif=exif)
    [frame] = open_source(tmp_path / f"photo.{suffix}")
    assert frame.image.shape == (60, 40, 3) and frame.image[5, 35].min() > 200


def test_black_text_on_transparency_and_16_bits_stay_visible(tmp_path):
    rgba = np.zeros((8, 8, 4), np.uint8)
    rgba[:4, :, 3] = 255
    Image.fromarray(rgba).save(tmp_path / "clear.png")
    Image.fromarray(np.where(rgba[..., 3], 3000, 60000).astype(np.uint16)).save(
        tmp_path / "deep.png"
    )
    for name in ("clear.png", "deep.png"):
        [frame] = open_source(tmp_path / name)
        assert frame.planes()[0][0, 0] < 20 and frame.planes()[0][7, 7] > 120


def test_a_directory_is_read_in_natural_order_and_skips_a_corrupt_frame(tmp_path):
    for index, image in enumerate(make_gray_frames(12)):
        Image.fromarray(image).save(tmp_path / f"frame{index}.{'PNG' if index % 2 else 'png'}")
    (tmp_path / "._frame1.png").write_bytes(b"metadata that macOS adds")
    (tmp_path / "frame4.png").write_bytes(b"broken")
    source = open_source(tmp_path)
    assert [(f.index, decode_index(f)) for f in source] == [(i, i) for i in range(12) if i != 4]
    assert "frame4.png" in source.damage and is_frame_directory(tmp_path)
    Image.fromarray(make_gray_frames(1)[0]).save(tmp_path / "poster.png")
    assert not is_frame_directory(tmp_path)


def test_arrays_are_copied_from_a_reused_buffer():
    def generate_frames(buffer):
        for index in range(3):
            buffer[:] = 4 * index
            yield buffer

    frames = list(open_source(generate_frames(np.zeros((8, 8), np.uint8))))
    assert [decode_index(frame) for frame in frames] == [0, 1, 2]
    with pytest.raises(UsageError, match="uint8"):
        open_source(np.zeros((8, 8, 3)))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_truncated_video_yields_its_first_frames_and_reports_damage(tmp_path, suffix):
    path = tmp_path / f"cut.{suffix}"
    noise = np.random.default_rng(0).integers(0, 255, (50, 48, 64, 3), np.uint8)
    encode_video(path, list(noise)) if suffix == "avi" else write_clip(path, noise)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video = open_source(path)
    assert 10 < len(list(video)) < 40 and "cut short" in video.damage


def test_concatenated_recordings_share_a_timeline_and_lost_packets_are_reported(tmp_path):
    noise = list(np.random.default_rng(0).integers(0, 255, (25, 48, 64, 3), np.uint8))
    part = encode_video(tmp_path / "part.ts", noise).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)
    assert [frame.index for frame in open_source(tmp_path / "joined.ts", 1.2, 1.32)] == [30, 31, 32]
    (tmp_path / "hole.ts").write_bytes(part[: 188 * 100] + part[188 * 103 :])
    video = open_source(tmp_path / "hole.ts")
    assert list(video) and video.damage


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.mp4", None, "no such file"),
        ("empty.mp4", b"", "empty"),
        ("page.mp4", b"<html>Not found</html>", "not a video"),
        ("notes.txt", b"Some notes.\n" * 400, "not a video"),
        ("page.png", b"<html>Not found</html>", "not an image"),
    ],
)
def test_bad_input_is_named_with_its_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        open_source(tmp_path / name)


def test_frames_over_the_limit_and_a_start_past_the_end_are_refused(tmp_path, monkeypatch):
    path = encode_video(tmp_path / "clip.mp4", make_gray_frames(25))
    with pytest.raises(InputError, match="ends at 1 s, before the start"):
        list(open_source(path, start=5))
    monkeypatch.setattr(source, "MAX_PIXELS", 1000)
    with pytest.raises(InputError, match="64x48 frames are over the limit"):
        open_source(path)


def test_a_playlist_opens_neither_the_network_nor_other_files(tmp_path):
    requests = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    encode_video(tmp_path / "private.ts", make_gray_frames(5))
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for target in (f"http://127.0.0.1:{server.server_port}/a.ts", "private.ts"):
            playlists = {
                "list.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n"
                "#EXT-X-ENDLIST\n",
                "list.mp4": f"ffconcat version 1.0\nfile '{target}'\n",
            }
            for name, content in playlists.items():
                (tmp_path / name).write_text(content)
                with pytest.raises(InputError, match="not a video"):
                    open_source(tmp_path / name)
        server.shutdown()
    assert requests == []
