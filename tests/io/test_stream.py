"""Streams are served by the tests themselves, on loopback."""

import socket
from contextlib import contextmanager, suppress
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Event, Thread

import av
import pytest

from tests.footage import render_image, write_clip
from vtspot.errors import InputError, UsageError
from vtspot.io.sources import open_source, packet_buffer, stream
from vtspot.io.sources.packet_buffer import PacketBuffer
from vtspot.io.sources.stream import StreamSource, get_stream_name


@contextmanager
def serve_bytes(content, closing=None):
    """Yield the URL of a TCP server that sends `content`, and closes once `closing` is set."""

    def send_content():
        with server.accept()[0] as connection, suppress(OSError):
            connection.sendall(content)
            if closing:
                closing.wait(30)

    with socket.create_server(("127.0.0.1", 0)) as server:
        Thread(target=send_content, daemon=True).start()
        try:
            yield f"tcp://127.0.0.1:{server.getsockname()[1]}"
        finally:
            if closing:
                closing.set()


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    images = [render_image((64, 48), shade=index) for index in range(100)]
    return write_clip(tmp_path_factory.mktemp("stream") / "clip.ts", images)


class FakeClock:
    def __init__(self, monkeypatch):
        self.time = 0.0
        for module in (packet_buffer, stream):
            monkeypatch.setattr(module, "monotonic", lambda: self.time)


def test_recording_loses_no_frame_to_a_slow_consumer(clip, monkeypatch):
    clock, times = FakeClock(monkeypatch), []
    with serve_bytes(clip.read_bytes()) as url:
        source = StreamSource(url)
        assert source._decoder.buffer.join(timeout=30)
        for frame in source:
            times.append(frame.start)
            clock.time += 1
    assert times == pytest.approx([frame.start for frame in open_source(clip)])
    assert (source.info.width, source.info.height, source.damage) == (64, 48, None)


def test_live_source_drops_frames_and_bounds_the_delay(clip, monkeypatch):
    """Frames fall due every 20 ms, and the consumer takes 100 ms for each."""
    clock, delays = FakeClock(monkeypatch), []
    with serve_bytes(clip.read_bytes()) as url:
        source = StreamSource(url, drop_frames=True)
        assert source._decoder.buffer.join(timeout=30)
        for frame in source:
            delays.append(clock.time - frame.start / packet_buffer.CATCH_UP_SPEED)
            clock.time += 0.1
    assert 20 <= len(delays) <= 25
    assert len(delays) + source.dropped_frame_count == 100
    assert max(delays) < 0.4


@pytest.mark.parametrize("capacity", [74, 1000], ids=["full", "spare"])
@pytest.mark.parametrize(("speed", "expected_delay"), [(1, 2.96), (3, 0)])
def test_only_a_real_time_source_is_late(speed, expected_delay, capacity, monkeypatch):
    monkeypatch.setattr(packet_buffer, "MAX_BUFFERED_BYTES", 8 * capacity)
    clock, closing = FakeClock(monkeypatch), Event()

    def send_packets():
        for index in range(75):
            clock.time = index / 25
            yield av.Packet(8), speed * index / 25
        closing.wait(30)

    buffer = PacketBuffer(send_packets())
    with buffer._condition:
        assert buffer._condition.wait_for(lambda: len(buffer._entries) == 75, 30)
    next(iter(buffer))
    assert buffer.get_delay() == pytest.approx(expected_delay)
    closing.set()


def test_reader_waits_when_the_buffer_is_full(monkeypatch):
    monkeypatch.setattr(packet_buffer, "MAX_BUFFERED_BYTES", 50)
    sent = []

    def send_packets():
        for index in range(100):
            sent.append(index)
            yield av.Packet(10), index / 25

    backlogs = [len(sent) - count for count, _ in enumerate(PacketBuffer(send_packets()), 1)]
    assert len(backlogs) == 100
    assert max(backlogs) <= 6


def test_slow_decoding_skips_to_the_last_keyframe():
    packets = [av.Packet(index + 1) for index in range(10)]
    for index in (0, 3, 7):
        packets[index].is_keyframe = True
    buffer = PacketBuffer((packet, 0.0) for packet in packets)
    assert buffer.join(timeout=30)
    assert buffer.skip_to_keyframe() == 7
    assert [packet.size for packet in buffer] == [8, 9, 10]


def test_stop_ends_a_stream_that_is_still_open(clip):
    with serve_bytes(clip.read_bytes(), Event()) as url:
        source = StreamSource(url, drop_frames=False)
        for frame in source:
            if frame.index == 10:
                source.stop()
    assert 11 <= source.info.frame_count < 30
    assert source.damage is None


def test_stalled_stream_is_incomplete(clip, monkeypatch):
    monkeypatch.setattr(stream, "NETWORK_TIMEOUT", 0.5)
    with serve_bytes(clip.read_bytes(), Event()) as url:
        source = StreamSource(url, drop_frames=False)
        assert len(list(source)) > 90
    assert source.damage.startswith("the stream")


def test_other_content_is_refused():
    with serve_bytes(b"hello\n" * 100) as url, pytest.raises(InputError, match="not a video"):
        StreamSource(url)


def test_served_playlist_cannot_name_a_local_file(clip, tmp_path):
    header = "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n"
    (tmp_path / "clip.ts").write_bytes(clip.read_bytes())
    for name, segment in ("served", "clip.ts"), ("local", clip.as_uri()):
        (tmp_path / f"{name}.m3u8").write_text(f"{header}{segment}\n#EXT-X-ENDLIST\n")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            assert len(list(StreamSource(f"{url}/served.m3u8", drop_frames=False))) == 100
            with pytest.raises(InputError):
                StreamSource(f"{url}/local.m3u8")
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("rtsp://me:p@d@camera:554/a?key=1", "rtsp://camera:554"),
        ("rtsp://camera:554/secret", "rtsp://camera:554"),
        ("rtsp://me:p/w@d@camera:554/a?key=1", "rtsp stream"),
        ("https://camera/a?user=me@example.com&token=secret", "https stream"),
    ],
)
def test_name_has_no_credentials(url, expected):
    assert get_stream_name(url) == expected


@pytest.mark.parametrize("url", ["file:///clip.mp4", "concat://a|b", "clip.mp4"])
def test_other_schemes_are_refused(url):
    with pytest.raises(UsageError, match="unknown URL scheme"):
        StreamSource(url)
