"""Running jobs on this machine's cores.

The standard pools are unsuitable: one crashed worker breaks or hangs the whole pool without
identifying its job, and their workers outlive a parent that is killed.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from time import monotonic
from typing import Any

from vtspot.errors import VtspotError
from vtspot.threads import get_cpu_count, get_thread_count, limit_threads

from .plan import Job
from .worker import JobConfig, Outcome, Worker

#: A new thread count recompiles the graphs, which pays only if a job has this long to run.
MIN_SECONDS_TO_RECOMPILE = 5.0


def run_in_processes(
    jobs: Sequence[Job],
    config: JobConfig,
    on_progress: Callable[[Job, float], None],
    worker_count: int | None = None,
) -> Iterator[Outcome]:
    """Yield outcomes as they come. A job whose worker dies is tried once more."""
    cpu_count = get_cpu_count()
    default_count = cpu_count if config.device == "cpu" else 1
    worker_count = min(len(jobs), worker_count or default_count)
    queue, retried_jobs = deque(jobs), set()
    running: dict[Any, _WorkerProcess] = {}
    try:
        while queue or running:
            while queue and len(running) < worker_count:
                process = _WorkerProcess(config, max(1, (cpu_count + len(running)) // worker_count))
                running[process.pipe] = process
                process.submit_job(queue.popleft())
            # The last jobs take over the threads of the workers that have finished.
            for index, process in enumerate(running.values()):
                process.thread_count.value = max(1, (cpu_count + index) // len(running))
            for pipe in wait(list(running)):
                process = running[pipe]
                message = process.receive_message()
                if isinstance(message, VtspotError):
                    raise message
                if isinstance(message, float):
                    on_progress(process.job, message)
                elif isinstance(message, Outcome):
                    if queue:
                        process.submit_job(queue.popleft())
                    else:
                        running.pop(pipe).stop()
                    yield message
                else:
                    status = running.pop(pipe).stop()
                    if process.job in retried_jobs:
                        yield Outcome.from_error(process.job, f"its worker died (status {status})")
                    else:
                        retried_jobs.add(process.job)
                        queue.append(process.job)
    finally:
        for process in running.values():
            process.stop()


def _get_start_method() -> str:
    """A fork starts with everything imported, but a runtime's threads do not survive it."""
    has_runtime = not {"onnxruntime", "openvino", "torch"}.isdisjoint(sys.modules)
    return "fork" if sys.platform == "linux" and not has_runtime else "spawn"


class _WorkerProcess:
    """The parent's handle of a worker. `thread_count` is in shared memory."""

    job: Job

    def __init__(self, config: JobConfig, thread_count: int) -> None:
        context: Any = multiprocessing.get_context(_get_start_method())
        self.pipe, child_pipe = context.Pipe()
        self.thread_count = context.RawValue("i", thread_count)
        arguments = child_pipe, config, self.thread_count
        self.process = context.Process(target=_serve_jobs, args=arguments, daemon=True)
        # The child inherits the ignored signal, so that Ctrl-C during its imports prints nothing.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self.process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
        child_pipe.close()

    def submit_job(self, job: Job) -> None:
        self.job = job
        try:
            self.pipe.send(job)
        except OSError:
            return  # The process has died, which `receive_message` reports.

    def receive_message(self) -> object:
        """Return a progress fraction, an outcome, a fatal error, or None if the process died."""
        try:
            return self.pipe.recv()
        except EOFError, OSError:
            return None

    def stop(self) -> int | None:
        self.process.terminate()
        self.process.join(timeout=5)
        self.process.kill()
        self.process.join()
        self.pipe.close()
        return self.process.exitcode


class _ProgressHandler:
    """Sends one job's progress to the parent, and adopts the threads that the parent assigns."""

    def __init__(self, pipe: Connection, thread_count: Any) -> None:
        self.pipe, self.thread_count = pipe, thread_count
        self.start_time = monotonic()
        self.fraction = -1.0

    def __call__(self, done: float, total: float | None) -> None:
        if not (total and done > 0):
            return
        if (fraction := round(float(done / total), 2)) != self.fraction:
            self.fraction = fraction
            self.pipe.send(fraction)
        remaining_seconds = (monotonic() - self.start_time) * (total - done) / done
        is_doubled = self.thread_count.value >= 2 * get_thread_count()
        if is_doubled and remaining_seconds >= MIN_SECONDS_TO_RECOMPILE:
            limit_threads(self.thread_count.value)


def _serve_jobs(pipe: Connection, config: JobConfig, thread_count: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # Unwinding removes partial files.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    limit_threads(thread_count.value)
    worker = Worker(config)
    try:
        while True:
            job = pipe.recv()
            pipe.send(worker.attempt_job(job, _ProgressHandler(pipe, thread_count)))
    except VtspotError as error:
        pipe.send(error)
    except EOFError, OSError:
        return  # The parent has exited.


def _exit_with_parent() -> None:
    """An orphaned worker would compete with the next run."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
