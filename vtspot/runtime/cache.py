"""Compiled networks, kept in the user's cache for the next start."""

import hashlib
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import platformdirs

from vtspot.errors import InputError
from vtspot.io.files import write_atomically


class CompiledModelCache:
    """One network's cache entry. It holds only the last compiled model, so it does not grow.

    Args:
        network: The content of the network's file.
        conditions: All else that the result depends on, apart from the code in this package.
    """

    def __init__(self, network: bytes, *conditions: bytes) -> None:
        self.path = (
            platformdirs.user_cache_path("vtspot") / "compiled" / f"{_compute_digest(network)}.zip"
        )
        code = (file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
        self._entry = _compute_digest(*conditions, *code)

    def read(self) -> bytes | None:
        # The runtime can crash on damaged data. The archive's checksum raises one of many errors.
        with suppress(Exception), ZipFile(self.path) as archive:
            return archive.read(self._entry)
        return None

    def write(self, compiled: bytes) -> None:
        # A cache that cannot be written only makes each start slower.
        with (
            suppress(InputError),
            write_atomically(self.path) as partial,
            ZipFile(partial, "w") as archive,
            archive.open(self._entry, "w") as entry,  # No timestamp: the bytes are reproducible.
        ):
            entry.write(compiled)


def _compute_digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:32]
