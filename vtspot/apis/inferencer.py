"""One call from a video to its text."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from vtspot.errors import InputError, UsageError
from vtspot.io.fingerprint import compute_fingerprint
from vtspot.io.sources import Source, open_source
from vtspot.layout.kinds import assign_kinds
from vtspot.ocr.exports import find_export
from vtspot.runtime.packaged import find_packaged_weights
from vtspot.runtime.weights import DownloadError, enable_hub_probe
from vtspot.structures import Track, VideoResult
from vtspot.tracking.build import as_video_spotter, build_light, is_light
from vtspot.tracking.run import Progress, spot_video, stream_tracks

from . import languages
from .live import LiveSession
from .zoo import load_config

DEFAULT_MODEL, FALLBACK_MODEL = "ppocr", "builtin"


class FallbackWarning(UserWarning):
    """The default model could not be downloaded, and a less accurate one is in use."""


class VideoTextInferencer:
    """Finds, follows and reads the text in videos. It takes one video at a time.

    Args:
        model: A name from `vtspot models`, or a config file. By default ``ppocr``, or
            ``builtin`` where that is not cached and cannot be downloaded.
        weights: A directory of exported networks, or a checkpoint.
        level: Whether a track holds a ``line`` or a ``word``.
        lang: A language or script that needs another recognizer. By default one is chosen for
            each video whose text the model cannot read.
        every_frame: Read every frame instead of only what changes.
        device: ``cpu``, or a GPU such as ``cuda:0``.

    Attributes:
        model: The name of the model in use.
        notice: Which model was chosen and why, where the caller named none.
        is_fallback: The default model could not be downloaded.
    """

    def __init__(
        self,
        model: str | PathLike | None = None,
        weights: str | PathLike | None = None,
        level: str = "line",
        lang: str | None = None,
        every_frame: bool = False,
        device: str = "cpu",
    ) -> None:
        if level not in ("line", "word"):
            raise UsageError(f"level is line or word, not {level!r}")
        self.settings = {"level": level, "lang": lang, "every_frame": every_frame}
        self.notice = None if model else f"Using model {DEFAULT_MODEL}."
        self.is_fallback = False
        if model or lang:
            self._load(model or DEFAULT_MODEL, weights, device)
            return
        try:
            with enable_hub_probe():
                self._load(DEFAULT_MODEL, weights, device)
        except DownloadError as error:
            self.is_fallback = True
            cause = f"{DEFAULT_MODEL} cannot be downloaded ({error.cause})"
            self.notice = f"Using model {FALLBACK_MODEL}, since {cause}."
            warnings.warn(self.notice, FallbackWarning, stacklevel=2)
            self._load(FALLBACK_MODEL, None, device)

    def _load(self, model: str | PathLike, weights: str | PathLike | None, device: str) -> None:
        config = load_config(model)
        self.model = Path(config.filename).stem
        self._load_arguments = model, weights, device
        self._languages = list(config.get("languages", ()))
        if lang := self.settings["lang"]:
            languages.choose_language(config, str(lang))
        # A packaged model that has an export runs as that on a CPU, which needs no torch.
        packaged = find_packaged_weights(config.filename) if device == "cpu" else None
        try:
            if export := find_export(config.model, weights or packaged):
                network = build_light(export, device=device)
            elif is_light(config.model):
                network = build_light(config.model, weights, device)
            else:
                from vtspot.engine import load_model

                network = load_model(config, weights, device)
        except ImportError as error:
            cause = f"{self.model} needs the train extra ({error}); see `vtspot doctor`"
            raise UsageError(cause) from error
        if lang:
            languages.check_dictionary(network, self.model, str(lang))
        tracking = {**config.get("tracking", {}), "level": self.settings["level"]}
        if self.settings["every_frame"]:
            tracking["every_frame"] = True
        self._network, self._tracking = network, tracking
        self.spotter = as_video_spotter(network, tracking)

    def _load_language(self, lang: str) -> Self:
        inferencer = copy(self)
        inferencer.settings = {**self.settings, "lang": lang}
        with enable_hub_probe():
            inferencer._load(*self._load_arguments)
        return inferencer.replace_tracking(self._tracking)

    def replace_tracking(self, overrides: Mapping[str, Any]) -> Self:
        """Return an inferencer with the same networks, and `overrides` in its `tracking` config."""
        inferencer = copy(self)
        inferencer._tracking = {**self._tracking, **overrides}
        inferencer.spotter = as_video_spotter(self._network, inferencer._tracking)
        return inferencer

    def __call__(
        self,
        source: Source,
        start: float | None = None,
        end: float | None = None,
        region: Sequence[int] | None = None,
        on_progress: Progress | None = None,
        frame_rate: float | None = None,
    ) -> VideoResult:
        """Spot a whole video.

        Args:
            source: A video, an image, a directory of frames, BGR arrays, or a `StreamSource`.
            start, end: Seconds. Frame indices and times stay those of the whole video.
            region: Left, top, right, bottom in pixels. Polygons stay those of the whole frame.
            on_progress: Called with the seconds done and the seconds in all, or None.
            frame_rate: Frames per second of arrays; 25 by default.
        """
        frames = open_source(source, start, end, frame_rate)
        if frames.info.path:
            # With `end`, the rest of a large file is not read.
            path = Path(frames.info.path).absolute()
            frames.info.fingerprint = compute_fingerprint(path, sampled=end is not None)
        result = spot_video(self.spotter, frames, region, on_progress)
        samples = languages.get_unreadable_samples(self._network)
        is_repeatable = isinstance(source, str | PathLike | Sequence | np.ndarray)
        if samples and is_repeatable and not self.settings["lang"]:
            for lang, inferencer in languages.load_candidates(
                samples, self._languages, self._load_language
            ):
                if languages.can_read_samples(inferencer._network, samples):
                    result = inferencer(source, start, end, region, on_progress, frame_rate)
                    result.notes.append(f"read with --lang {lang}; pass it to skip the first pass")
                    return result
        return self.finalize_result(result, start, end, region)

    def finalize_result(
        self,
        result: VideoResult,
        start: float | None,
        end: float | None,
        region: Sequence[int] | None,
    ) -> VideoResult:
        """Record the model and the settings in `result`, and assign its tracks' kinds."""
        if result.source.path:
            result.source.path = str(Path(result.source.path).absolute())
        box = None if region is None else [round(float(edge)) for edge in region]
        result.model = self.model
        result.settings = {**self.settings, "start": start, "end": end, "region": box}
        assign_kinds(result)
        languages.flag_unsupported_script(result, self._network, self._languages)
        return result

    def start_session(self, region: Sequence[int] | None = None) -> LiveSession:
        """Start a video whose frames are pushed one at a time. It ends any earlier session."""
        return LiveSession(self.spotter, region)

    def stream(
        self,
        source: Source,
        start: float | None = None,
        end: float | None = None,
        region: Sequence[int] | None = None,
        frame_rate: float | None = None,
    ) -> Iterator[Track]:
        """Yield each track soon after it ends. Kinds need the whole video, and are not set.

        Raises:
            InputError: After the last track, if a part of the video could not be decoded.
        """
        frames = open_source(source, start, end, frame_rate)
        yield from stream_tracks(self.spotter, frames, region)
        if frames.damage:
            raise InputError(frames.info.path or "stream", frames.damage)
