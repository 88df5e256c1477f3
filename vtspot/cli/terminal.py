"""Printing that is safe for text read from a video or a file name."""

import os
import sys

from rich.console import Console

from vtspot.io.text import escape_controls

# Markup is off, so that "[red]" in a video stays text.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def write_plain(text: str) -> bool:
    """Write to standard output at once, and return False if its reader has gone, as `head` does."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        # Python would fail to flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return False
    return True


def print_error(message: object) -> None:
    err.print(f"vtspot: {escape_controls(message)}", style="red")


def format_timestamp(seconds: float) -> str:
    """Return ``[H:]MM:SS.ss``."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours = f"{minutes // 60}:" if minutes >= 60 else ""
    return f"{hours}{minutes % 60:02}:{hundredths / 100:05.2f}"
