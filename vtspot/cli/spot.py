"""Find, follow and read the text in videos, images or whole directories."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from vtspot.errors import InputError, UsageError

from . import live, options
from .progress import show_progress_bar
from .terminal import err, escape_controls, out, print_error
from .tracks import format_count, print_tracks

if TYPE_CHECKING:
    from vtspot.apis.batch import Batch, Job, Outcome, Worker


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a video, an image, a directory of numbered frames, a tree of these, a URL, or -",
    )
    options.add_output_options(parser, default_format="json")
    redo = "also spot what an earlier run finished, and replace files that are not its outputs"
    parser.add_argument("--redo", action="store_true", help=redo)
    options.add_model_options(parser)
    add = parser.add_argument_group("part of the video").add_argument
    add("--start", type=options.parse_seconds, metavar="TIME", help="seconds, or [H:]M:S")
    add("--end", type=options.parse_seconds, metavar="TIME")
    add(
        "--region",
        type=options.parse_region,
        metavar="L,T,R,B",
        help="left, top, right, bottom pixels",
    )
    options.add_filter_options(parser)
    live.add_arguments(parser)
    add = parser.add_argument_group("several inputs").add_argument
    add(
        "--workers",
        type=options.parse_positive_integer,
        metavar="N",
        help="processes (default: one a core)",
    )
    add("--ray", metavar="ADDRESS", help="run on this Ray cluster")


def run(args: argparse.Namespace) -> int:
    from vtspot.apis.batch import JobConfig, Worker, plan_jobs

    if args.end is not None and args.end <= (args.start or 0):
        raise UsageError("--end must be later than --start")
    if args.events or any(map(live.is_stream, args.inputs)):
        return live.run(args)
    inputs = list(map(Path, args.inputs))
    settings = {key: value for key, value in vars(args).items() if key in JobConfig.__annotations__}
    settings["result_filter"] = options.build_result_filter(args)
    worker = Worker(JobConfig(**settings, formats=tuple(args.format or ["json"])))
    jobs = plan_jobs(inputs, args.output)
    if [job.source for job in jobs] == inputs[:1] and not args.ray:
        return _spot_one(jobs[0], worker)
    return _spot_many(jobs, worker, args)


def _spot_one(job: Job, worker: Worker) -> int:
    from vtspot.io.sources import open_source

    try:
        # Refuses bad input before any weights are fetched.
        open_source(job.source, worker.config.start, worker.config.end)
    except OSError as error:
        raise InputError(job.source, error.strerror or str(error)) from error
    worker.check_outputs(job, resume=False)
    _print_model_notice(worker)
    name = escape_controls(job.source.name)
    with show_progress_bar() as show_progress:
        result = worker.run_job(
            job, lambda done, total: show_progress(name, done, total), resume=False
        )
    print_tracks(result.tracks)
    out.print(
        f"{name}: {format_count(len(result.tracks))}, with model {escape_controls(result.model)}"
    )
    for path in worker.get_output_paths(job):
        out.print(f"Wrote {escape_controls(path)}")
    _print_notes(job, result.notes, failed=not result.complete)
    return 0 if result.complete else 1


def _spot_many(jobs: list[Job], worker: Worker, args: argparse.Namespace) -> int:
    from vtspot.apis.batch import Batch
    from vtspot.io.formats.outputs import Outputs

    Outputs([]).check(args.output, "")  # The directory only: a conflicting file fails its own job.
    _print_model_notice(worker)
    batch = Batch(jobs, worker)
    counts = dict.fromkeys(("done", "skipped", "incomplete", "failed"), 0)
    try:
        for outcome in _run_batch(batch, args):
            counts[outcome.status] += 1
            if outcome.status in ("done", "incomplete"):
                err.print(
                    f"{escape_controls(outcome.job.source)}: {format_count(outcome.track_count)}"
                )
            _print_notes(outcome.job, outcome.notes, failed=outcome.status != "done")
    finally:
        if remaining_count := len(jobs) - sum(counts.values()):
            counts["left for the next run"] = remaining_count
        summary = ", ".join(f"{count} {status}" for status, count in counts.items())
        input_count = format_count(len(jobs), "input")
        out.print(f"{input_count}: {summary}. Outputs are in {escape_controls(args.output)}")
    return 1 if counts["incomplete"] or counts["failed"] else 0


def _run_batch(batch: Batch, args: argparse.Namespace) -> Iterator[Outcome]:
    """Run a batch with a progress bar that weights each input by its size."""
    fractions: dict[Job, float] = {}
    input_count = len(batch.known_outcomes) + len(batch.input_sizes)
    total_size = sum(batch.input_sizes.values())
    finished_count, finished_size = 0, 0.0
    with show_progress_bar() as show_progress:

        def update_progress(job: Job, fraction: float) -> None:
            nonlocal finished_size
            finished_size += (fraction - fractions.get(job, 0.0)) * batch.input_sizes.get(job, 0)
            fractions[job] = fraction
            show_progress(f"{finished_count} of {input_count}", finished_size, total_size)

        for outcome in batch.run(args.workers, args.ray, update_progress):
            finished_count += 1
            update_progress(outcome.job, 1.0)
            yield outcome


def _print_model_notice(worker: Worker) -> None:
    if worker.inferencer.notice:
        err.print(escape_controls(worker.inferencer.notice))


def _print_notes(job: Job, notes: list[str], failed: bool) -> None:
    for line in (f"{job.source}: {note}" for note in notes):
        if failed:
            print_error(line)
        else:
            err.print(escape_controls(line))
