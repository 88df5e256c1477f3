"""A batch from start to end."""

from collections.abc import Callable, Iterator, Sequence

from vtspot.errors import InputError

from .cluster import run_on_ray
from .completion import stat_files
from .plan import Job
from .processes import run_in_processes
from .worker import Outcome, Worker


class Batch:
    """Separates the jobs that need no work from those that do, and runs the latter.

    Attributes:
        known_outcomes: The outcomes of the jobs that are already done, or that cannot start.
        input_sizes: The other jobs, with the bytes of their inputs.
    """

    def __init__(self, jobs: Sequence[Job], worker: Worker) -> None:
        self.config = worker.resolved_config
        self.known_outcomes: list[Outcome] = []
        self.input_sizes: dict[Job, int] = {}
        inputs = {job.source.resolve() for job in jobs}
        for job in jobs:
            try:
                job.source.stat()
                output_paths = (path.resolve() for path in worker.get_output_paths(job))
                if conflicts := inputs.intersection(output_paths):
                    raise InputError(job.source, f"its output would replace {conflicts.pop()}")
                if outcome := worker.get_skipped_outcome(job):
                    self.known_outcomes.append(outcome)
                else:
                    worker.check_outputs(job)
                    self.input_sizes[job] = sum(size for _, size, _ in stat_files(job.source))
            except (InputError, OSError) as error:
                cause = getattr(error, "strerror", error)
                self.known_outcomes.append(Outcome.from_error(job, cause))

    def run(
        self,
        worker_count: int | None = None,
        ray_address: str | None = None,
        on_progress: Callable[[Job, float], None] = lambda job, fraction: None,
    ) -> Iterator[Outcome]:
        """Yield every job's outcome as it becomes known."""
        yield from self.known_outcomes
        # Largest first, so that the batch does not end with one long video on one worker.
        jobs = sorted(self.input_sizes, key=lambda job: -self.input_sizes[job])
        if jobs and ray_address:
            yield from run_on_ray(jobs, self.config, ray_address)
        elif jobs:
            yield from run_in_processes(jobs, self.config, on_progress, worker_count)
