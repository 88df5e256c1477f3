"""Finding an exported network: in the user's directory, in the package, or on the hub."""

import errno
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from pathlib import Path

from vtspot import PACKAGE_ROOT
from vtspot.errors import InputError, VtspotError

GRAPH, SETTINGS = "inference.onnx", "inference.yml"
#: Seconds without a response after which the hub counts as unreachable.
PROBE_TIMEOUT = 15
_PROBE_ATTEMPTS, _PROBE_RETRY_DELAY = 3, 0.3

_should_probe = ContextVar("should_probe", default=False)


class DownloadError(VtspotError):
    """Weights are not in the cache, and the hub does not serve them."""

    def __init__(self, repository: str, cause: object) -> None:
        self.cause = next(iter(str(cause).splitlines()), "") or type(cause).__name__
        super().__init__(repository, self.cause)

    def __str__(self) -> str:
        return f"{self.args[0]} cannot be downloaded ({self.cause}); --weights takes a local copy"


def find_network_directory(
    name: str, hub: Mapping[str, str] | None, weights: str | PathLike | None
) -> Path:
    """Return the directory that holds a network's graph and settings.

    Args:
        name: The network's subdirectory of `weights`, or of the package's weights.
        hub: The ``owner`` and ``revision`` of the hub repository of that name, if it has one.
        weights: The user's directory. Where it is given, nothing is downloaded.
    """
    if weights is None and hub is not None:
        return _download_network(f"{hub['owner']}/{name}", hub["revision"])
    root = PACKAGE_ROOT / "weights" if weights is None else Path(weights)
    if not root.is_dir():
        raise InputError(root, f"not a directory; it should hold {Path(name).name}/{GRAPH}")
    directory = root / (name if weights is None else Path(name).name)
    for file in (GRAPH, SETTINGS):
        if not (directory / file).is_file():
            raise InputError(root, f"not this model's weights: it has no {directory.name}/{file}")
    return directory


@contextmanager
def enable_hub_probe() -> Iterator[None]:
    """Make the block's downloads fail early if the hub is unreachable.

    Without a probe, a download retries for 20 s when offline, and for minutes behind a firewall.
    """
    with _should_probe.set(True):
        yield


def _download_network(repository: str, revision: str) -> Path:
    import huggingface_hub as hub

    for file in (SETTINGS, GRAPH):
        path = hub.try_to_load_from_cache(repository, file, revision=revision)
        if isinstance(path, str):
            continue
        try:
            if _should_probe.get():
                _probe_hub(hub.hf_hub_url(repository, file, revision=revision))
            with _silence_retry_log():
                path = hub.hf_hub_download(repository, file, revision=revision)
        except Exception as error:  # The hub's HTTP library, and so its errors, vary by release.
            if isinstance(error, OSError) and error.filename:
                cause = f"{repository} cannot be stored: {error.strerror}; set HF_HOME"
                raise InputError(error.filename, cause) from error
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise InputError(hub.constants.HF_HUB_CACHE, str(error.strerror)) from error
            if isinstance(error, hub.errors.LocalEntryNotFoundError):
                raise DownloadError(repository, error.__cause__ or error) from error
            raise DownloadError(repository, error) from error
    return Path(str(path)).parent


def _probe_hub(url: str) -> None:
    """Raise the last error if no attempt gets an HTTP response, whatever its status."""
    import huggingface_hub as hub

    deadline = time.monotonic() + PROBE_TIMEOUT
    for attempt in range(1, _PROBE_ATTEMPTS + 1):
        try:
            hub.get_hf_file_metadata(url, timeout=PROBE_TIMEOUT)
        except hub.errors.HfHubHTTPError:
            return  # The download retries a 429 or a 5xx.
        except Exception:
            if attempt == _PROBE_ATTEMPTS or time.monotonic() >= deadline:
                raise
            time.sleep(_PROBE_RETRY_DELAY)
        else:
            return


@contextmanager
def _silence_retry_log() -> Iterator[None]:
    from huggingface_hub import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
