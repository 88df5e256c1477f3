"""Errors that a user can fix. Each message is one line that names the cause."""


class VtspotError(Exception):
    """The base class. The command line prints the message and exits with `exit_status`."""

    exit_status = 1


class InputError(VtspotError):
    """A file cannot be read or written."""

    def __init__(self, path: object, cause: str) -> None:
        super().__init__(str(path), cause)

    def __str__(self) -> str:
        return ": ".join(self.args)


class UsageError(VtspotError):
    """An argument is invalid: an unknown name, or incompatible options."""

    exit_status = 2
