"""Splitting a training set into the part that trains and the part that validates."""

import math

from vtspot.errors import UsageError


class EmptyHoldoutError(UsageError):
    """A training set is too small to hold a sample out."""


def split_holdout[T](samples: list[T], ratio: float, test_mode: bool, source: str) -> list[T]:
    """Return the held-out samples if `test_mode`, or else the others. A `ratio` of 0 keeps all.

    The held-out samples are evenly spaced. There is at least one, and at least one remains.
    """
    if not ratio:
        return samples
    count = min(math.ceil(ratio * len(samples)), len(samples) - 1)
    if test_mode and not count:
        raise EmptyHoldoutError(f"{source} has one sample, so val_holdout leaves none to validate")
    held_out = {(2 * index + 1) * len(samples) // (2 * count) for index in range(count)}
    return [sample for index, sample in enumerate(samples) if (index in held_out) == test_mode]


def require_data_root(data_root: str | None) -> None:
    """Reject a validation set that nothing has pointed at the training data."""
    if data_root is None:
        raise UsageError(
            "data_root=None stands for a holdout of the training set, which needs "
            "vtspot.engine.Runner; use that, or set data_root"
        )
