"""Time `vtspot search`, as a whole process, on 100,000 tracks of random words."""

import random
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from string import ascii_lowercase
from tempfile import TemporaryDirectory

from vtspot.geometry.polygons import rectangle
from vtspot.structures import SourceInfo, Span, Track, VideoResult

TRACK_COUNT = 100_000
#: How many files the tracks are in, and how many spans each track has.
LAYOUTS = [(1, 1), (1000, 10), (10_000, 1)]


def write_archive(directory: Path, file_count: int, span_count: int) -> None:
    rng = random.Random(0)
    words = ["".join(rng.choices(ascii_lowercase, k=rng.randint(2, 9))) for _ in range(2000)]
    words += ["Restaurant", "Café", "出口"]
    geometry = [
        Span(i, i, rectangle(100.5, 200.5, 300.5, 240.5), i, i + 1) for i in range(span_count)
    ]
    for index in range(file_count):
        texts = (rng.choices(words, k=rng.randint(1, 6)) for _ in range(TRACK_COUNT // file_count))
        tracks = [Track(i, " ".join(text), 0.9, geometry) for i, text in enumerate(texts)]
        VideoResult(SourceInfo(f"{index}.mp4"), tracks).save(directory)


def get_child_cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def time_search(directory: str) -> tuple[float, float]:
    """Return the wall-clock and the CPU seconds."""
    command = [sys.executable, "-m", "vtspot", "search", "restaurnt", directory]
    start_time, start_cpu_seconds = time.perf_counter(), get_child_cpu_seconds()
    assert subprocess.run(command, check=True, capture_output=True).stdout
    return time.perf_counter() - start_time, get_child_cpu_seconds() - start_cpu_seconds


def main() -> None:
    for file_count, span_count in LAYOUTS:
        with TemporaryDirectory() as directory:
            write_archive(Path(directory), file_count, span_count)
            megabytes = sum(file.stat().st_size for file in Path(directory).iterdir()) / 1e6
            wall, cpu = map(median, zip(*(time_search(directory) for _ in range(5))))
        print(
            f"{file_count:6} files, {megabytes:4.0f} MB: {wall:.2f} s, of which {cpu:.2f} s of CPU"
        )


if __name__ == "__main__":
    main()
