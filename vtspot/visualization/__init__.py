"""Overlays, crops, redaction and the report."""

from . import crops, overlay, report  # noqa: F401  Importing a format registers it.
