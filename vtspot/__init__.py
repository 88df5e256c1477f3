"""Find, follow and read text in video."""

# First, so that it covers the slow imports below.
from . import startup  # noqa: F401

# isort: split
import os
from pathlib import Path

from .compat.config_scope import register_config_scope
from .compat.removed_names import restore_removed_names
from .version import __version__

__all__ = ["PACKAGE_ROOT", "__version__", "config_path"]

# These libraries report usage unless told otherwise before their first import.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

PACKAGE_ROOT = Path(__file__).parent


def config_path(name: str = "") -> str:
    """Return the path of a shipped config, such as ``'ppocr/ppocr.py'``."""
    installed = PACKAGE_ROOT / ".mim" / "configs"
    return str((installed if installed.is_dir() else PACKAGE_ROOT.parent / "configs") / name)


register_config_scope("vtspot", config_path)
restore_removed_names()
