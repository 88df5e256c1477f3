"""Handling Ctrl-C while the command is still importing, before it can catch an exception."""

import os
import signal
import sys
from pathlib import Path

INTERRUPTED_STATUS = 130


def restore_interrupt_handler() -> None:
    """Let Ctrl-C raise KeyboardInterrupt again."""
    if signal.getsignal(signal.SIGINT) is _exit_immediately:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _exit_immediately(*_: object) -> None:
    os.write(2, b"vtspot: interrupted\n")
    os._exit(INTERRUPTED_STATUS)


def _is_command() -> bool:
    """Whether this process is `vtspot` or `python -m vtspot`, and not a program that imports it."""
    if sys.argv[:1] == ["-m"]:
        return sys.orig_argv[-len(sys.argv)] == "vtspot"
    return Path("".join(sys.argv[:1])).name in ("vtspot", "vtspot.exe")


if _is_command() and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, _exit_immediately)
