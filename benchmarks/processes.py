"""Timing whole processes."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    """`megabytes` is the peak resident memory of the largest process."""

    seconds: float
    megabytes: float
    stdout: str
    cpu_seconds: float


def measure_process(*arguments: object) -> Cost:
    """Run Python with these arguments."""
    command = [sys.executable, *map(str, arguments)]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        stdout = process.stdout.read().decode() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    # Status 1 only says that an input was damaged, as one of the real clips is.
    if os.waitstatus_to_exitcode(status) not in (0, 1) or not stdout:
        raise RuntimeError(f"failed: {' '.join(command)}")
    seconds, cpu_seconds = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return Cost(seconds, usage.ru_maxrss / 1024, stdout, cpu_seconds)


def run_spot(inputs: list[Path], output: Path, *options: object) -> Cost:
    return measure_process("-m", "vtspot", "spot", *inputs, "-o", output, "--redo", *options)


def run_peer(inputs: list[Path], *options: object) -> float:
    """Return the peer's seconds, with its estimate for any frames that it skipped."""
    cost = measure_process(Path(__file__).with_name("peer.py"), *inputs, *options)
    return cost.seconds + float(cost.stdout.split()[-1])
