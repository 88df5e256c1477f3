"""The weights in the package, which ``vtspot://NAME`` addresses.

A model's weights are either ``NAME.safetensors``, or an export directory ``NAME`` whose graphs
refer to the ``weights.safetensors`` in it.
"""

from os import PathLike
from pathlib import Path

from vtspot import PACKAGE_ROOT, config_path

PACKAGE_SCHEME = "vtspot://"


def resolve_weights(weights: str | PathLike) -> Path:
    """Return the path of `weights`, which is a path or a ``vtspot://`` URL."""
    if str(weights).startswith(PACKAGE_SCHEME):
        return PACKAGE_ROOT / "weights" / str(weights).removeprefix(PACKAGE_SCHEME)
    return Path(weights)


def get_packaged_checkpoint(url: str) -> Path:
    path = resolve_weights(url)
    return path / "weights.safetensors" if path.is_dir() else Path(f"{path}.safetensors")


def find_packaged_weights(config_file: str | None) -> str | None:
    """Return the URL of the weights that come with a config file, if it has any."""
    path = Path(config_file or "").resolve()
    url = PACKAGE_SCHEME + path.stem
    # A config that inherits from a shipped one means another model, and gets no weights from it.
    is_shipped = path.is_relative_to(Path(config_path()).resolve())
    return url if is_shipped and get_packaged_checkpoint(url).is_file() else None
