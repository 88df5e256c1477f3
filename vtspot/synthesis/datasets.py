"""Rendering whole data sets into a directory."""

import multiprocessing
import signal
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vtspot.io.annotations import make_image_annotation
from vtspot.io.prepared import write_stills, write_video
from vtspot.io.word_crops import write_word_crops
from vtspot.structures import SourceInfo, Span, Track, VideoResult

from .camera import encode_jpeg
from .chance import Chance
from .crops import render_crop
from .materials import Materials
from .scenes import SceneOptions, render_scene


@dataclass
class Synthesizer:
    """Writes `count` samples. Each depends on `seed` and its index, and not on `jobs`.

    Attributes:
        on_progress: Called with the number of finished samples.
    """

    output_directory: Path
    count: int
    seed: int = 0
    materials: Materials = field(default_factory=Materials)
    options: SceneOptions = field(default_factory=SceneOptions)
    jobs: int = 1
    on_progress: Callable[[int], None] = lambda finished_count: None

    def write_words(self) -> None:
        write_word_crops(self.output_directory, self._map_samples(self._render_word, 500))

    def write_images(self) -> None:
        write_stills(self.output_directory, self._map_samples(self._render_image, 8))

    def write_videos(self) -> None:
        for _ in self._map_samples(self._write_video, 1):
            pass

    def _create_rng(self, index: int) -> Chance:
        # The split is in the seed, so that a test set repeats no training layout.
        return Chance(f"{self.materials.vocabulary.split}/{self.seed}/{index}")

    def _render_word(self, index: int) -> tuple[bytes, str]:
        rng = self._create_rng(index)
        image, text = render_crop(rng, self.materials)
        return encode_jpeg(rng, image), text

    def _render_image(self, index: int) -> tuple[str, VideoResult, bytes]:
        rng = self._create_rng(index)
        image, words = next(render_scene(rng, self.materials, self.options))
        _, texts, polygons, ignored = zip(*words) if words else ((),) * 4
        return (
            f"{index:06}.jpg",
            make_image_annotation(polygons, texts, ignored),
            encode_jpeg(rng, image),
        )

    def _write_video(self, index: int) -> None:
        rng, ground_truth = self._create_rng(index), VideoResult(SourceInfo())
        tracks: dict[int, Track] = {}

        def render_frames() -> Iterator[np.ndarray]:
            scene = render_scene(rng, self.materials, self.options)
            for frame_index, (image, words) in enumerate(scene):
                for word in words:
                    if word.id not in tracks:
                        tracks[word.id] = Track(word.id, word.text)
                        ground_truth.tracks.append(tracks[word.id])
                    span = Span(frame_index, frame_index, word.polygon, ignored=word.ignored)
                    tracks[word.id].extend(span)
                yield cv2.imdecode(np.frombuffer(encode_jpeg(rng, image), np.uint8), 1)
            for track in ground_truth.tracks:
                track.ignored = all(span.ignored for span in track.spans)

        write_video(self.output_directory, f"{index:06}", ground_truth, render_frames())

    def _map_samples[T](self, render: Callable[[int], T], chunk_size: int) -> Iterator[T]:
        samples = _map_in_processes(render, range(self.count), self.jobs, chunk_size)
        for finished_count, sample in enumerate(samples, 1):
            yield sample
            self.on_progress(finished_count)


def _map_in_processes[T](
    render: Callable[[int], T], indices: range, jobs: int, chunk_size: int
) -> Iterable[T]:
    """Map in order. Workers are forked, so they inherit the fonts and words without a copy."""
    can_fork = "fork" in multiprocessing.get_all_start_methods()
    if jobs == 1 or len(indices) <= chunk_size or not can_fork:
        yield from map(render, indices)
        return
    with multiprocessing.get_context("fork").Pool(jobs, _init_worker, (render,)) as pool:
        yield from pool.imap(_render_in_worker, indices, chunk_size)


_worker_state: dict[str, Any] = {}


def _init_worker(render: Callable[[int], Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent process handles Ctrl-C.
    _worker_state["render"] = render


def _render_in_worker(index: int) -> Any:
    return _worker_state["render"](index)
