"""Assembling a self-contained HTML document."""

import os
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import quote

import cv2
import numpy as np

from vtspot.io.text import escape_controls

_ENCODING_OPTIONS = [cv2.IMWRITE_JPEG_QUALITY, 75, cv2.IMWRITE_JPEG_OPTIMIZE, 1]


def read_asset(name: str) -> str:
    """Return the text of a file in this package."""
    return (Path(__file__).parent / name).read_text("utf-8")


def render_document(title: str, body: str, stylesheet: str, scripts: Sequence[str] = ()) -> bytes:
    """Return a page with the assets `stylesheet` and `scripts` inlined, the latter in one scope.

    Its content security policy allows no other script, and no request but for the video.
    """
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    if scripts:
        script = '"use strict";\n' + "\n".join(read_asset(name) for name in scripts)
        digest = b64encode(sha256(script.encode()).digest()).decode()
        policy += f"; script-src 'sha256-{digest}'"
        policy += "; media-src 'self' file: blob:; connect-src 'self'"
        body += f"<script>{script}</script>"
    style = read_asset("document.css") + read_asset(stylesheet)
    template = Template(read_asset("document.html"))
    page = template.substitute(title=escape_text(title), policy=policy, style=style, body=body)
    return page.encode()


def escape_text(text: str) -> str:
    """Return `text` as HTML, with its control characters spelled out."""
    return escape(escape_controls(text))


def get_relative_url(path: Path | str, directory: Path) -> str:
    """Return the URL of `path` for a page in `directory`. It holds if both are moved together."""
    path = Path(path).absolute()
    if path.anchor != directory.absolute().anchor:
        return path.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(path, directory)).as_posix()))


def encode_image(image: np.ndarray, max_side: int) -> str:
    """Return a BGR image (H, W, 3) as a data URL, shrunk to at most `max_side` pixels."""
    scale = max_side / max(image.shape[:2])
    if scale < 1:
        size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    _, encoded = cv2.imencode(".jpg", image, _ENCODING_OPTIONS)
    return f"data:image/jpeg;base64,{b64encode(encoded).decode()}"
