"""Running one job, in any process or on any machine."""

import errno
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from vtspot.apis.inferencer import DEFAULT_MODEL, FallbackWarning, VideoTextInferencer
from vtspot.errors import InputError, VtspotError
from vtspot.io.fingerprint import compute_fingerprint
from vtspot.io.formats.guarded import GuardedOutputs
from vtspot.io.formats.outputs import Outputs
from vtspot.io.formats.provenance import is_unmodified
from vtspot.io.formats.result_json import read_result
from vtspot.io.notes import capture_notes
from vtspot.io.records import lock_outputs
from vtspot.layout.filters import ResultFilter
from vtspot.structures import SourceInfo, VideoResult
from vtspot.tracking.run import Progress

from .completion import CompletionRecord, compute_key, stat_files
from .plan import Job


@dataclass(frozen=True)
class JobConfig:
    """What to do with every input. The fields are `VideoTextInferencer`'s arguments, and:

    Attributes:
        result_filter: The tracks to keep.
        formats: The outputs to write.
        redo: Spot again what an earlier run finished, and replace any file of an output's name.
        is_fallback: `model` stands in for the default model, which could not be downloaded.
    """

    model: str | None = None
    weights: str | None = None
    level: str = "line"
    lang: str | None = None
    every_frame: bool = False
    device: str = "cpu"
    start: float | None = None
    end: float | None = None
    region: tuple[int, int, int, int] | None = None
    result_filter: ResultFilter = field(default_factory=ResultFilter)
    formats: tuple[str, ...] = ("json",)
    redo: bool = False
    is_fallback: bool = False


@dataclass
class Outcome:
    """How a job ended. `notes` give the cause of a failure, or other information for the user."""

    job: Job
    status: Literal["done", "skipped", "incomplete", "failed"]
    track_count: int = 0
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_error(cls, job: Job, error: object) -> Outcome:
        return cls(job, "failed", notes=[str(error).removeprefix(f"{job.source}: ")])


class Worker:
    """Runs jobs with one config, and loads its model once."""

    def __init__(self, config: JobConfig) -> None:
        self.config = config
        self.outputs = Outputs(config.formats)

    @cached_property
    def inferencer(self) -> VideoTextInferencer:
        config = self.config
        # The command prints the inferencer's notice instead.
        with warnings.catch_warnings(action="ignore", category=FallbackWarning):
            return VideoTextInferencer(
                config.model,
                config.weights,
                config.level,
                config.lang,
                config.every_frame,
                config.device,
            )

    @cached_property
    def resolved_config(self) -> JobConfig:
        """The config with its model named and its paths absolute, for other workers."""
        model, weights = self.config.model or self.inferencer.model, self.config.weights
        if Path(model).suffix and Path(model).is_file():
            model = str(Path(model).absolute())
        if weights and "://" not in weights:
            weights = str(Path(weights).absolute())
        is_fallback = self.config.is_fallback or self.inferencer.is_fallback
        return replace(self.config, model=model, weights=weights, is_fallback=is_fallback)

    def get_output_paths(self, job: Job) -> list[Path]:
        return self.outputs.get_paths(job.output_directory, job.stem, job.source)

    def check_outputs(self, job: Job, resume: bool = True) -> None:
        """Refuse the outputs that :meth:`run_job` could not write without a loss."""
        record = self._load_valid_record(job)
        formats = self._select_formats(job, record, resume)
        fingerprint = compute_fingerprint(job.source, sampled=True)
        source = SourceInfo(str(job.source), fingerprint=fingerprint)
        settings = {name: getattr(self.config, name) for name in ("start", "end", "region")}
        planned_result = VideoResult(source, model=self.inferencer.model, settings=settings)
        outputs = self._build_outputs(formats, self._find_stored_result(job, record, resume))
        outputs.check_replacements(planned_result, job.output_directory, job.stem)

    def get_skipped_outcome(self, job: Job) -> Outcome | None:
        """Return the outcome of a job that has nothing left to do, or else None."""
        record = self._load_valid_record(job)
        if record.key and not self._select_formats(job, record, resume=True):
            return Outcome(job, "skipped", record.tracks)
        return None

    def run_job(self, job: Job, on_progress: Progress | None, resume: bool = True) -> VideoResult:
        """Write a job's outputs. With `resume`, write only the missing ones."""
        record = self._load_valid_record(job)
        formats = self._select_formats(job, record, resume)
        notes: list[str] = []
        if result_path := self._find_stored_result(job, record, resume):
            result = read_result(result_path)
            result.source.path = str(job.source.absolute())  # An edited copy may have another.
            if not resume:
                notes.append(f"used your edits in {result_path}; --redo spots the video again")
        else:
            config = self.config
            key = self._compute_key(job, self.inferencer.model)  # Before the input can grow.
            result = self.inferencer(
                job.source, config.start, config.end, config.region, on_progress
            )
            result = config.result_filter.apply(result)
            record = CompletionRecord(
                key if result.complete else "",
                record.formats if record.key == key else [],
                len(result.tracks),
                result.source.fingerprint,
            )
        directory = job.output_directory
        with capture_notes(notes), lock_outputs(directory, job.stem):
            self._build_outputs(formats, result_path).check_replacements(
                result, directory, job.stem
            )
            # A kill between the writes must not leave old and new outputs recorded as one set.
            record.formats = sorted(set(record.formats) - formats)
            record.save(job)
            # JSON is first, so that a kill during a slow writer does not lose the result.
            for names in filter(None, (formats & {"json"}, formats - {"json"})):
                self._build_outputs(names, result_path).save(result, directory, job.stem)
                record.formats = sorted({*record.formats, *names})
                record.save(job)
        result.notes += notes
        return result

    def attempt_job(self, job: Job, on_progress: Progress | None = None) -> Outcome:
        """Run a job. Raise only what would stop every other job too: bad weights, a full disk."""
        try:
            result = self.run_job(job, on_progress)
        except Exception as error:
            if _is_fatal(error, job):
                raise
            return Outcome.from_error(job, error if isinstance(error, VtspotError) else repr(error))
        status: Literal["done", "incomplete"] = "done" if result.complete else "incomplete"
        return Outcome(job, status, len(result.tracks), result.notes)

    def _build_outputs(self, formats: set[str], result_path: Path | None) -> GuardedOutputs:
        is_fallback = self.resolved_config.is_fallback and result_path is None
        return GuardedOutputs(sorted(formats), self.config.redo, result_path, is_fallback)

    def _find_stored_result(self, job: Job, record: CompletionRecord, resume: bool) -> Path | None:
        """Return the JSON to export instead of spotting: on `resume`, or if it has edits."""
        path = job.output_directory / f"{job.stem}.json"
        if "json" not in record.formats or not path.exists():
            return None
        return path if resume or not is_unmodified(path) else None

    def _select_formats(self, job: Job, record: CompletionRecord, resume: bool) -> set[str]:
        def is_written(name: str) -> bool:
            paths = Outputs([name]).get_paths(job.output_directory, job.stem, job.source)
            return name in record.formats and all(path.exists() for path in paths)

        return {name for name in self.outputs.writers if not (resume and is_written(name))}

    def _load_valid_record(self, job: Job) -> CompletionRecord:
        """Return the job's record if it matches the input and the settings, or an empty one."""
        record = CompletionRecord.load(job)
        models = [self.inferencer.model]
        if self.resolved_config.is_fallback:
            models.append(DEFAULT_MODEL)
        if self.config.redo or record.key not in (self._compute_key(job, m) for m in models):
            return CompletionRecord()
        # A sample is enough here: the key has the input's modification time.
        fingerprint = compute_fingerprint(job.source, sampled=True)
        if record.fingerprint and not record.fingerprint.startswith(fingerprint):
            return CompletionRecord()
        return record

    def _compute_key(self, job: Job, model: str) -> str:
        """Digest the settings and the input's status. Stored records depend on this layout."""
        config = self.config
        options = config.level, config.lang, config.every_frame
        selection: tuple = config.start, config.end, config.region
        if config.result_filter != ResultFilter():
            selection += (config.result_filter,)
        settings = self._version, model, self._model_files, options + selection
        return compute_key(settings, str(job.source.resolve()), stat_files(job.source))

    @cached_property
    def _version(self) -> str:
        return version("vtspot")

    @cached_property
    def _model_files(self) -> list[list[tuple[str, int, int]]]:
        names = self.resolved_config.model, self.resolved_config.weights
        return [stat_files(Path(name)) for name in names if name and Path(name).is_absolute()]


def _is_fatal(error: Exception, job: Job) -> bool:
    if not isinstance(error, InputError):
        return False
    if getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return True
    subject = Path(error.args[0]).resolve()
    job_paths = job.source, job.output_directory
    return not any(subject.is_relative_to(path.resolve()) for path in job_paths)
