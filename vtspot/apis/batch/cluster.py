"""Running jobs on a Ray cluster whose machines all see the same paths."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec

from vtspot.errors import InputError, UsageError, VtspotError
from vtspot.threads import limit_threads

from .plan import Job
from .worker import JobConfig, Outcome, Worker

#: Enough tasks to keep any cluster busy, and few enough for Ray's bookkeeping.
MAX_PENDING_TASKS = 2000


def run_on_ray(jobs: Sequence[Job], config: JobConfig, address: str) -> Iterator[Outcome]:
    """Yield outcomes as they come. Ray runs a job again when its worker or machine is lost."""
    _connect_to_cluster(address)
    import ray

    gpu_count = 0 if config.device == "cpu" else 1
    # By default Ray ends a GPU worker after each task, which would reload the model.
    task = ray.remote(num_cpus=1, num_gpus=gpu_count, max_retries=3, max_calls=0)(_attempt_job)
    queue = list(reversed(jobs))
    pending: dict[ray.ObjectRef, Job] = {}
    try:
        while queue or pending:
            while queue and len(pending) < MAX_PENDING_TASKS:
                job = queue.pop()
                absolute_job = Job(job.source.absolute(), job.output_directory.absolute(), job.stem)
                pending[task.remote(absolute_job, config)] = job
            [ready], _ = ray.wait(list(pending))
            job = pending.pop(ready)
            try:
                outcome = ray.get(ready)
            except ray.exceptions.RayError as error:
                outcome = Outcome.from_error(job, f"Ray: {str(error).strip().splitlines()[-1]}")
            if isinstance(outcome, VtspotError):
                raise outcome
            yield replace(outcome, job=job)
    finally:
        ray.shutdown()


def _connect_to_cluster(address: str) -> None:
    if address == "local":  # Ray would start a cluster, whose head probes cloud metadata.
        raise UsageError("--ray joins a running cluster; without it, every local core is used")
    if find_spec("ray") is None:
        raise UsageError("--ray needs Ray: install vtspot with its [ray] extra")
    if address.startswith("ray://") and find_spec("grpc") is None:
        raise UsageError("a ray:// address needs Ray's client: pip install 'ray[client]'")
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError) as error:
        # The client wraps a version mismatch in a ConnectionError, with the server's traceback.
        _, mismatch, versions = str(error).partition("Version mismatch")
        if mismatch or isinstance(error, RuntimeError):
            cause = " ".join((mismatch + versions or str(error)).split())
            raise InputError(address, f"cannot join this Ray cluster: {cause}") from error
        raise InputError(address, "no Ray cluster answers there") from error


def _attempt_job(job: Job, config: JobConfig) -> Outcome | VtspotError:
    try:
        return _get_worker(config).attempt_job(job)
    except VtspotError as error:
        return error  # If it were raised, Ray would wrap it in a traceback.


@lru_cache(maxsize=1)
def _get_worker(config: JobConfig) -> Worker:
    limit_threads(1)
    return Worker(config)
