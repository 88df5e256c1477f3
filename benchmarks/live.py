"""Follow a 30 frames/s 720p stream on loopback, and measure the delay and the memory.

The script serves a synthetic clip as MPEG-TS over TCP in real time, and runs `vtspot spot URL
--events` on it. The clip has a panning background, signs that move with it, a fixed label, and a
caption that changes every 2 s. The options after -- go to vtspot. Memory is read from /proc.

    python benchmarks/live.py --seconds 300 -- --model ppocr
"""

import argparse
import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from threading import Thread, Timer

import av
import cv2
import numpy as np

FRAME_RATE, WIDTH, HEIGHT = 30, 1280, 720
#: The clip is encoded once and looped, so that the sender takes almost no CPU time.
CAPTIONS = ["HARBOUR", "MUSEUM", "STATION", "AIRPORT", "LIBRARY", "MARKET"]
CAPTION_FRAME_COUNT = 2 * FRAME_RATE
LOOP_FRAME_COUNT = len(CAPTIONS) * CAPTION_FRAME_COUNT
#: Seconds at the start that are not measured: the first inference compiles the networks.
WARM_UP_SECONDS = 10
#: Seconds that vtspot may take to connect, and to exit after the stream has ended.
TIMEOUT = 120
MAX_DELAY, MAX_MEMORY_GROWTH_RATIO = 1.0, 0.1


@dataclass
class Measurements:
    """The delays and the memory of one run.

    Attributes:
        start_time: The monotonic time at which the first frame was sent.
        event_delays: For each event, the seconds since its frame was sent.
        caption_delays: By caption number, the seconds from its first frame to its first event.
        memory: vtspot's resident megabytes, once a second.
    """

    start_time: float = 0.0
    event_delays: list[float] = field(default_factory=list)
    caption_delays: dict[int, float] = field(default_factory=dict)
    memory: list[float] = field(default_factory=list)

    def add_event(self, event: dict) -> None:
        elapsed = time.monotonic() - self.start_time
        number = round(event["time"] * FRAME_RATE) // CAPTION_FRAME_COUNT
        caption_start = number * CAPTION_FRAME_COUNT / FRAME_RATE
        if caption_start < WARM_UP_SECONDS:
            return
        self.event_delays.append(elapsed - event["time"])
        is_visible = event["event"] in ("appear", "change")
        if is_visible and CAPTIONS[number % len(CAPTIONS)] in event["text"]:
            self.caption_delays.setdefault(number, elapsed - caption_start)


def draw_text(image: np.ndarray, text: str, x: int, y: int, scale: float) -> None:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_DUPLEX, scale, 2)
    cv2.rectangle(image, (x - 12, y - height - 12), (x + width + 12, y + 16), (30, 30, 30), -1)
    cv2.putText(image, text, (x, y), cv2.FONT_HERSHEY_DUPLEX, scale, (255, 255, 255), 2)


def render_frames() -> Iterator[np.ndarray]:
    noise = np.random.default_rng(0).integers(40, 200, (18, 64, 3), np.uint8)
    scene = cv2.resize(noise, (2 * WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    for index, text in enumerate(["Fresh Bread", "Gate 42", "No Parking", "City Hall"]):
        draw_text(scene, text, 150 + 600 * index, 220 + 90 * index, 1.4)
    for index in range(LOOP_FRAME_COUNT):
        left = round(WIDTH * (1 - np.cos(2 * np.pi * index / LOOP_FRAME_COUNT)) / 2)
        image = scene[:, left : left + WIDTH].copy()
        draw_text(image, "CAMERA 7", 30, 50, 0.9)
        draw_text(image, f"NEXT STOP {CAPTIONS[index // CAPTION_FRAME_COUNT]}", 420, 660, 1.4)
        yield image


def encode_loop() -> list[tuple[bytes, bool]]:
    """Return each frame's H.264 packet, and whether it is a keyframe."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = WIDTH, HEIGHT, "yuv420p"
    encoder.time_base, encoder.framerate = Fraction(1, FRAME_RATE), Fraction(FRAME_RATE)
    encoder.options = {"preset": "veryfast", "tune": "zerolatency", "g": str(FRAME_RATE)}
    packets = []
    for index, image in enumerate(render_frames()):
        frame = av.VideoFrame.from_ndarray(image, format="bgr24")
        frame.pts = index
        packets += encoder.encode(frame)
    return [(bytes(packet), packet.is_keyframe) for packet in packets + encoder.encode(None)]


def read_resident_megabytes(process_id: int) -> float:
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) / 1024


def serve_stream(
    server: socket.socket,
    packets: list[tuple[bytes, bool]],
    seconds: int,
    process_id: int,
    measurements: Measurements,
) -> None:
    connection, _ = server.accept()
    connection.settimeout(TIMEOUT)
    options = {"flush_packets": "1", "omit_video_pes_length": "0"}
    with (
        connection,
        connection.makefile("wb") as file,
        av.open(file, "w", "mpegts", container_options=options) as container,
    ):
        stream = container.add_mux_stream("h264", FRAME_RATE, width=WIDTH, height=HEIGHT)
        measurements.start_time = time.monotonic()
        for index in range(seconds * FRAME_RATE):
            time.sleep(max(measurements.start_time + index / FRAME_RATE - time.monotonic(), 0))
            data, is_keyframe = packets[index % len(packets)]
            packet = av.Packet(data)
            packet.stream, packet.is_keyframe = stream, is_keyframe
            packet.pts, packet.dts, packet.time_base = index, index, Fraction(1, FRAME_RATE)
            container.mux(packet)
            file.flush()
            if index % FRAME_RATE == 0:
                measurements.memory.append(read_resident_megabytes(process_id))


def measure_stream(seconds: int, spot_options: list[str]) -> Measurements:
    packets, measurements = encode_loop(), Measurements()
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(TIMEOUT)
        url = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        command = [sys.executable, "-m", "vtspot", "spot", url, "--events", *spot_options]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            watchdog = Timer(seconds + 2 * TIMEOUT, process.kill)
            arguments = server, packets, seconds, process.pid, measurements
            try:
                watchdog.start()
                Thread(target=serve_stream, args=arguments, daemon=True).start()
                for line in process.stdout or ():
                    measurements.add_event(json.loads(line))
            finally:
                watchdog.cancel()
    if process.returncode or not measurements.caption_delays:
        sys.exit(f"vtspot exited with status {process.returncode}, or reported no caption")
    return measurements


def main() -> int:
    parser = argparse.ArgumentParser(description=(__doc__ or "").partition("\n")[0])
    parser.add_argument("--seconds", type=int, default=300, help="the length of the stream")
    parser.add_argument("spot_options", nargs="*", help="options for vtspot spot, after --")
    args = parser.parse_args()
    if args.seconds < 2 * WARM_UP_SECONDS:
        parser.error(f"--seconds must be at least {2 * WARM_UP_SECONDS}")
    measurements = measure_stream(args.seconds, args.spot_options)

    caption_delays = list(measurements.caption_delays.values())
    caption_count = (args.seconds - WARM_UP_SECONDS) * FRAME_RATE // CAPTION_FRAME_COUNT
    print(f"Captions reported: {len(caption_delays)} of {caption_count}")
    for name, delays in ("Event", measurements.event_delays), ("Caption", caption_delays):
        median, high, highest = np.percentile(delays, [50, 99, 100])
        print(f"{name} delay: median {median:.2f} s, 99% {high:.2f} s, maximum {highest:.2f} s")
    memory = [np.median(part) for part in np.array_split(measurements.memory[WARM_UP_SECONDS:], 5)]
    print("Median memory in each fifth:", ", ".join(f"{value:.0f} MB" for value in memory))
    is_on_time = max(*measurements.event_delays, *caption_delays) < MAX_DELAY
    is_flat = memory[-1] <= memory[0] * (1 + MAX_MEMORY_GROWTH_RATIO)
    has_passed = is_on_time and is_flat and len(caption_delays) >= caption_count
    print("Passed" if has_passed else "Failed")
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
