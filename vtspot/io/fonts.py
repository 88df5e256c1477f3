"""The fonts installed on this machine."""

import os
from pathlib import Path

FONT_SUFFIXES = {".ttf", ".otf", ".ttc"}


def find_system_fonts() -> list[Path]:
    """Return the font files in the standard directories of Linux, macOS and Windows."""
    directories = [
        "/usr/share/fonts",
        "/usr/local/share/fonts",
        "~/.local/share/fonts",
        "~/.fonts",
        "/System/Library/Fonts",
        "/Library/Fonts",
        "~/Library/Fonts",
        os.environ.get("WINDIR", "C:/Windows") + "/Fonts",
    ]
    files = (path for directory in directories for path in Path(directory).expanduser().rglob("*"))
    return sorted(path for path in files if path.suffix.lower() in FONT_SUFFIXES)
