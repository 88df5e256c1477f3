"""A model for tests of batches: it costs nothing, and blocks or crashes on request."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from tests.footage import make_span, render_image, write_clip
from vtspot.registry import SPOTTERS
from vtspot.structures import Track
from vtspot.tracking import VideoSpotter

CONFIG = 'custom_imports = dict(imports=["tests.width_spotter"])\nmodel = dict(type="WidthSpotter")'
#: A video this wide kills its worker.
CRASH_WIDTH = 14


@SPOTTERS.register_module(force=True)
class WidthSpotter(VideoSpotter):
    """Reads a video's width as its one word.

    If $GATES holds a file named after the width, it puts its process id there and hangs.
    """

    def reset(self):
        self.frame = self.start = None

    def update(self, frame):
        self.start = self.start if self.frame else frame.start
        self.frame = frame
        return []

    def finish(self):
        width = self.frame.image.shape[1]
        if width == CRASH_WIDTH:
            os._exit(3)
        gate = Path(os.environ.get("GATES", "no gates"), str(width))
        if gate.exists():
            gate.rename(gate.with_name(f"{os.getpid()}.hung"))
            time.sleep(120)
        return [
            Track(1, f"width {width}", 0.9, [make_span(self.start, self.frame.end, (0, 0, 12, 8))])
        ]


def make_spot_arguments(directory, *arguments):
    if not (
        config := directory / "width.py"
    ).exists():  # A changed config would undo finished jobs.
        config.write_text(CONFIG)
    return ["spot", "--model", str(config), *map(str, arguments)]


def start_spot(directory, *arguments, **options):
    """Start the command as a user would, with `directory` as its $GATES."""
    command = [sys.executable, "-m", "vtspot", *make_spot_arguments(directory, *arguments)]
    env = {**os.environ, "GATES": str(directory), "PYTHONPATH": str(Path(__file__).parents[1])}
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")
    # A shell's background jobs ignore Ctrl-C, and hand that down.
    options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    return subprocess.Popen(command, env=env, start_new_session=True, **pipes, **options)


def write_width_clip(path, width, frames=3):
    return write_clip(path, [render_image((width, 16))] * frames)


def wait_for_blocked_worker(gates):
    """Wait for a worker to reach a gate, and return its process id."""
    deadline = time.monotonic() + 120
    while not (hung := list(gates.glob("*.hung"))):
        assert time.monotonic() < deadline, "no worker reached its gate"
        time.sleep(0.05)
    hung[0].unlink()
    return int(hung[0].stem)


def read_tree(directory):
    return {
        str(f.relative_to(directory)): f.read_bytes() for f in directory.rglob("*") if f.is_file()
    }
