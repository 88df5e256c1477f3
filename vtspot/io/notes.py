"""Non-fatal warnings from output writers."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class OutputNote(UserWarning):
    """An output was written, but may differ from what the user expects."""


def emit_note(message: str) -> None:
    warnings.warn(message, OutputNote, stacklevel=2)


@contextmanager
def capture_notes(notes: list[str]) -> Iterator[None]:
    """Append each distinct `OutputNote` of the block to `notes`, instead of printing it."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", OutputNote)
        yield
    notes += dict.fromkeys(str(item.message) for item in caught if item.category is OutputNote)
