"""Which clips each split has."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from filelock import FileLock

from .clips import Clip
from .footage import Footage
from .scenes import SCENE_CATEGORIES, SceneClipBuilder
from .subtitles import SUBTITLE_CATEGORIES, SubtitleClipBuilder

CATEGORIES = (*SUBTITLE_CATEGORIES, *SCENE_CATEGORIES)


@dataclass(frozen=True)
class Split:
    """A range of seeds, its clips per category, and the cue counts that its clips take in turn."""

    first_seed: int
    plain_clip_count: int
    subtitle_clip_count: int
    scene_clip_count: int
    cue_counts: tuple[int, ...]


#: Settings are chosen on ``dev``. ``report`` is only for the published figures.
SPLITS = {
    "dev": Split(0, 6, 1, 1, (5, 3, 8)),
    "report": Split(1_000_000, 66, 6, 7, (4, 12, 18)),
}


@dataclass(frozen=True)
class ClipSpec:
    category: str
    script: str
    seed: int
    cue_count: int = 0

    @property
    def name(self) -> str:
        return f"{self.category}_{self.script}_{self.seed}"

    def build_clip(self, footage: Footage) -> Clip:
        rng = Random(self.name)
        if self.category in SCENE_CATEGORIES:
            return SceneClipBuilder(rng, footage, self.category).build_clip()
        builder = SubtitleClipBuilder(rng, footage, self.category, self.script)
        return builder.build_clip(self.cue_count)

    def save_clip(self, footage: Footage, directory: Path) -> Path:
        """Return the video's path, after rendering it and its ground truth if they are missing."""
        path = directory / f"{self.name}.mp4"
        with FileLock(path.with_suffix(".lock")):
            if not path.with_suffix(".json").exists():
                self.build_clip(footage).save(path)
        return path


def list_clips(split: Split, category: str, count: int | None = None) -> Iterator[ClipSpec]:
    """Yield a category's first `count` clips; by default as many as the split has."""
    if category in SCENE_CATEGORIES:
        for index in range(count or split.scene_clip_count):
            yield ClipSpec(category, "latin", split.first_seed + index)
        return
    default_count = split.plain_clip_count if category == "plain" else split.subtitle_clip_count
    scripts = SUBTITLE_CATEGORIES[category]
    for index in range(count or default_count):
        cue_count = split.cue_counts[index % len(split.cue_counts)]
        yield ClipSpec(category, scripts[index % len(scripts)], split.first_seed + index, cue_count)
