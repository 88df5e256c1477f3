"""A progress bar with the time left. It shows on a terminal only."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from .terminal import err

REDRAW_SECONDS = 0.1


@contextmanager
def show_progress_bar() -> Iterator[Callable[[str, float, float | None], None]]:
    """Yield a function that takes a label, the completed work, and the total if known."""
    if not err.is_terminal:
        yield lambda label, completed, total: None
        return
    from rich import progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True),
        progress.TextColumn("left"),
        console=err,
        transient=True,
        auto_refresh=False,  # Its thread could hold a lock at the moment a worker is forked.
        speed_estimate_period=300,
    )
    task, last_refresh = bar.add_task("", total=None), 0.0

    def update(label: str, completed: float, total: float | None) -> None:
        nonlocal last_refresh
        if monotonic() - last_refresh > REDRAW_SECONDS:
            bar.update(task, description=label, completed=completed, total=total, refresh=True)
            last_refresh = monotonic()

    with bar:
        yield update
