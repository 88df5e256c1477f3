"""The built-in recognizer in a process of its own, for a data loader's workers.

Those workers are forked, and OpenVINO hangs in the fork of a process that has used it. They are
also daemonic, and so cannot use `multiprocessing`. The process runs this file as a script, which
imports no torch, and exits when its standard input closes.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from functools import cache

import numpy as np
from mmengine.config import Config

from vtspot import config_path
from vtspot.registry import SPOTTERS
from vtspot.threads import limit_threads


def recognize_crops(crops: Sequence[np.ndarray]) -> list[str]:
    """Return the text of each upright BGR crop. The first call in a process takes a second."""
    process = _start_process(os.getpid())
    assert process.stdin is not None and process.stdout is not None
    pickle.dump(crops, process.stdin)
    process.stdin.flush()
    return pickle.load(process.stdout)


@cache
def _start_process(parent_pid: int) -> subprocess.Popen:
    return subprocess.Popen(
        [sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # Ctrl-C is for the parent.
    )


def _serve_requests() -> None:
    limit_threads(1)
    recognizer = SPOTTERS.build(Config.fromfile(config_path("builtin/builtin.py")).model.recognizer)
    with os.fdopen(sys.stdin.fileno(), "rb") as requests:
        while requests.peek(1):
            texts = [result.text for result in recognizer(pickle.load(requests))]
            pickle.dump(texts, sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve_requests()
