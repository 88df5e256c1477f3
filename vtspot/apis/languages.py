"""Choosing the recognizer for a language, by name or from lines that the model cannot read."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from mmengine.config import Config

from vtspot.errors import InputError, UsageError
from vtspot.ocr.omissions import OmissionRefiner, Sample, measure_omission
from vtspot.runtime.weights import DownloadError
from vtspot.structures import VideoResult

#: Characters that a dictionary must have for a language.
REQUIRED_CHARACTERS = {
    "da": "æøå",
    "de": "äöüß",
    "es": "áéíóúñ",
    "fr": "àâçèéêîôù",
    "it": "àèéìòù",
    "ja": "あのをアン日",
    "pt": "ãõçáê",
    "sv": "åäö",
    "zh": "的是这们",
}
#: A recognizer fits a script if its median score on the samples reaches this.
MIN_TRIAL_SCORE = 0.85
#: What remains of Vietnamese, whose letters with tone marks the PP-OCRv6 dictionaries lack.
_VIETNAMESE = re.compile(r"[ơưƠƯ]|\b[đĐ]")


def choose_language(config: Config, lang: str) -> None:
    """Change a config's model so that it recognizes a language or script."""
    aliases = config.get("language_aliases", {})
    scripts = {alias: script for script, names in aliases.items() for alias in names}
    languages = config.get("languages", {})
    script = scripts.get(lang.lower(), lang.lower())
    if script in languages:
        config.merge_from_dict({"model": languages[script]})
    elif script not in aliases:
        choices = ", ".join(sorted({*scripts, *languages})) or "none"
        raise UsageError(f"{Path(config.filename).stem} has no --lang {lang}; it has {choices}")


def check_dictionary(network: object, model_name: str, lang: str) -> None:
    """Raise UsageError if the recognizer's dictionary lacks characters that `lang` needs."""
    alphabet = getattr(getattr(network, "recognizer", None), "alphabet", None)
    required = REQUIRED_CHARACTERS.get(lang.lower(), "")
    if alphabet and (missing := [character for character in required if character not in alphabet]):
        cause = f"its dictionary lacks {' '.join(missing)}"
        raise UsageError(f"{model_name} cannot read --lang {lang}: {cause}; use --model ppocr")


def get_unreadable_samples(network: object) -> list[Sample]:
    """Return lines of the last video, if it seems to be in a script that `network` lacks."""
    refiner = _find_omission_refiner(network)
    return refiner.get_samples() if refiner else []


def load_candidates[Model](
    samples: Sequence[Sample], languages: Sequence[str], load_model: Callable[[str], Model]
) -> Iterator[tuple[str, Model]]:
    """Yield each of `languages` that the samples may be in and whose weights are available."""
    if _is_vietnamese(samples):
        return
    for lang in languages:
        try:
            yield lang, load_model(lang)
        except InputError:  # The weights directory has no such recognizer.
            continue
        except DownloadError:
            return


def can_read_samples(network: Any, samples: Sequence[Sample]) -> bool:
    """Whether the recognizer accounts for the samples' strokes with high scores."""
    crops = [crop for crop, _ in samples]
    scores = (
        result.score * (1 - measure_omission(crop, result).fraction)
        for crop, result in zip(crops, network.recognizer(crops))
    )
    return median(scores) >= MIN_TRIAL_SCORE


def flag_unsupported_script(result: VideoResult, network: object, languages: Sequence[str]) -> None:
    """If `network` lacks the last video's script, add a note and limit the subtitles' scores.

    Lines in which every character was replaced by a homoglyph show no omission of their own.
    """
    refiner = _find_omission_refiner(network)
    if not refiner or not (samples := refiner.get_samples()):
        return
    for track in result.tracks:
        if track.kind == "subtitle":
            track.score = min(track.score, refiner.max_score)
    cause = f"some text seems to be in a script, or to have letters, that {result.model} lacks"
    remedy = "try --model ppocr, with --lang for other scripts than Latin, Chinese and Japanese"
    if _is_vietnamese(samples):
        cause = f"the text seems to be Vietnamese, and {result.model} lacks many of its letters"
        remedy = "correct the result, or use a config with a Vietnamese recognizer"
    elif languages:
        remedy = f"give the script with --lang ({', '.join(languages)})"
    result.notes.append(f"{cause}, so lines are incomplete or missing; {remedy}")


def _find_omission_refiner(network: object) -> OmissionRefiner | None:
    refiners = getattr(network, "refiners", ())
    return next((refiner for refiner in refiners if isinstance(refiner, OmissionRefiner)), None)


def _is_vietnamese(samples: Sequence[Sample]) -> bool:
    return any(_VIETNAMESE.search(text) for _, text in samples)
