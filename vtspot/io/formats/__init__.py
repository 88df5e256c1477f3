"""One module for each file format."""

from . import documents, icdar, mot, outputs, result_json, subtitles, table  # noqa: F401  Importing a format registers it.
