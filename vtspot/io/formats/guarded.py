"""Writing outputs so that no earlier result, and no edit, is lost."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path

from vtspot.errors import InputError
from vtspot.io.files import remove_partial_files
from vtspot.io.notes import emit_note
from vtspot.io.records import lock_outputs
from vtspot.structures import VideoResult

from .outputs import Outputs, get_format_names
from .provenance import Provenance, compute_checksum, is_unmodified, load_provenance

#: Outputs that a run displaces are moved to a numbered directory in this one.
BACKUP_DIRECTORY = "replaced"


class GuardedOutputs(Outputs):
    """A selection of formats, as the commands write them.

    Args:
        redo: Replace any file that has an output's name.
        result_path: The JSON file that the result was read from, if it was.
        is_fallback: The result's model stands in for one that could not be downloaded.
    """

    def __init__(
        self,
        formats: Iterable[str],
        redo: bool = False,
        result_path: Path | None = None,
        is_fallback: bool = False,
    ) -> None:
        super().__init__(formats)
        self.redo = redo
        self.result_path = result_path
        self.is_fallback = is_fallback

    def check_replacements(self, result: VideoResult, directory: Path, stem: str) -> None:
        """Refuse to replace an output with a loss. `result` needs no tracks yet."""
        self.check(directory, stem, source=result.source.path)
        new = Provenance.from_result(result, self.result_path)
        for target in self.get_paths(directory, stem, result.source.path):
            if self.redo or not os.path.lexists(target):
                continue
            old = load_provenance(target, directory / f"{stem}.json")
            if cause := self._find_conflict(target, old, new):
                raise InputError(
                    target, f"{cause}; choose another directory, or --redo to replace it"
                )

    def save(self, result: VideoResult, directory: Path, stem: str) -> list[Path]:
        self.check(directory, stem, source=result.source.path)
        with lock_outputs(directory, stem):
            self.check_replacements(result, directory, stem)
            self._provenance = Provenance.from_result(result, self.result_path)
            for target in self.get_paths(directory, stem, result.source.path):
                remove_partial_files(target)
            self._clear_earlier_outputs(result.source.path, directory, stem)
            return super().save(result, directory, stem)

    def _before_replace(self, partial: Path, target: Path) -> None:
        """Record each output before it is renamed, so that a kill leaves none unrecorded."""
        checksums = {compute_checksum(partial)}
        if is_unmodified(target):
            checksums.add(compute_checksum(target))
        replace(self._provenance, checksums=sorted(checksums)).save(target)

    def _find_conflict(self, target: Path, old: Provenance, new: Provenance) -> str | None:
        if not old.checksums:
            return "vtspot did not write this file"
        if compute_checksum(target) not in old.checksums:
            return "it has been changed since vtspot wrote it"
        if not old.has_same_content(new):
            is_identified = bool(old.fingerprint and new.fingerprint)
            # Without fingerprints, an input that is gone may be this one, moved.
            if old.source != new.source and (is_identified or os.access(old.source, os.F_OK)):
                return f"it is the output of {old.source}"
            if is_identified:
                return None  # Another video is at the same path now. The output gets a backup.
        result_path = self.result_path and os.path.realpath(self.result_path)
        if old.edited_result not in ("", result_path) and not new.edited_result:
            return f"it has the corrections of {old.edited_result}"
        if not new.covers_range(old):
            return "it covers times that --start and --end now leave out"
        if self.is_fallback and old.model not in (None, new.model):
            return f"it was made with {old.model}, and this run has fallen back to {new.model}"
        return None

    def _clear_earlier_outputs(self, source: str, directory: Path, stem: str) -> None:
        """Back up the outputs that this run would lose or contradict, or else name them."""
        new, targets = self._provenance, self.get_paths(directory, stem, source)
        displaced, stale = [], []
        for path in Outputs(get_format_names()).get_paths(directory, stem, source):
            if not (os.path.lexists(path) and (old := Provenance.load(path)).checksums):
                continue
            is_same_video = old.has_same_content(new)
            if old.fingerprint and new.fingerprint and not is_same_video:
                is_replaced = old.source == new.source and not self.redo
                # An export moves only what it overwrites: its own input may be among the rest.
                if (
                    is_replaced
                    and is_unmodified(path)
                    and (path in targets or not self.result_path)
                ):
                    displaced.append(path)
                elif path not in targets:
                    stale.append(path)
            elif path in targets and not self.redo:
                is_unidentified = (old.fingerprint, old.source) != (new.fingerprint, new.source)
                is_narrower = new.has_region and not old.has_region
                if is_narrower or (is_unidentified and not is_same_video):
                    displaced.append(path)
        if displaced:
            backup_directory = _move_to_backup(displaced, directory, stem)
            emit_note(f"moved the earlier {_join_names(displaced)} to {backup_directory}")
        if stale:
            emit_note(f"{_join_names(stale)} in {directory} came from another video of this name")


def _move_to_backup(paths: list[Path], directory: Path, stem: str) -> Path:
    candidates = (directory / BACKUP_DIRECTORY / str(number) for number in count(1))
    backup_directory = next(
        candidate
        for candidate in candidates
        if not any(map(os.path.lexists, Outputs(get_format_names()).get_paths(candidate, stem)))
        and not any(os.path.lexists(candidate / path.name) for path in paths)
    )
    try:
        backup_directory.mkdir(parents=True, exist_ok=True)
        for path in paths:
            path.rename(backup_directory / path.name)
    except OSError as error:
        raise InputError(backup_directory, f"cannot be written: {error.strerror}") from error
    return backup_directory


def _join_names(paths: list[Path]) -> str:
    return ", ".join(path.name for path in paths)
