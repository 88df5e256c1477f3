"""Annotation files, given as one file, a directory or a zip."""

import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from io import BytesIO, StringIO
from pathlib import Path, PurePath
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse as defused_iterparse
from natsort import natsorted

from vtspot.errors import InputError, UsageError

#: Megabytes, unpacked. One JSON file may hold a whole data set, the others a video at most.
SIZE_LIMITS = {".json": 1024, ".xml": 256, ".txt": 64}
#: The file that marks a directory as written by `vtspot convert` or `vtspot synth`.
PREPARED_MARKER = ".vtspot-prepared"

_DECLARED_ENCODING = re.compile(rb"<\?xml[^>]*encoding=[\"']([\w.-]+)")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


@dataclass(frozen=True)
class AnnotationFile:
    """A file on disk or a member of a zip.

    Attributes:
        path: Its name in messages. The parent of a zip's member is the zip.
        size: Bytes, unpacked.
        load: Returns those bytes.
        encoding: Overrides UTF-8, and what an XML file declares.
    """

    path: PurePath
    size: int
    load: Callable[[], bytes]
    encoding: str | None = None

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def read_text(self) -> str:
        return self._decode(self._read_bytes(), self.encoding or "utf-8")

    def read_lines(self) -> list[tuple[int, str]]:
        """Return the lines that are not empty, trimmed, with their numbers from 1."""
        lines = enumerate(re.split(r"\r\n|\r|\n", self.read_text()), 1)
        return [(number, line.strip()) for number, line in lines if line.strip(' \t,"')]

    def read_json(self) -> Any:
        try:
            return json.loads(self.read_text())
        except (ValueError, RecursionError) as error:
            raise InputError(self.path, f"is not valid JSON: {error}") from error

    def read_xml(self) -> Element:
        """Return the root. Tags and attribute names are in lower case, as files differ in it."""
        data = self._read_bytes()
        if not data:
            raise InputError(self.path, "is empty")
        # The parser would honour the declaration itself, but not for multi-byte encodings.
        declared = _DECLARED_ENCODING.match(data)
        encoding = self.encoding or (declared and declared[1].decode())
        content = self._decode(data, encoding) if encoding else data
        try:
            # Entities are declared before the root. From there on the faster parser is safe.
            stream = StringIO(content) if isinstance(content, str) else BytesIO(content)
            next(defused_iterparse(stream, ["start"]))
            root = fromstring(content)
        except DefusedXmlException as error:
            raise InputError(self.path, "declares XML entities, which are not read") from error
        except (ParseError, ValueError, LookupError) as error:
            cause = f"is not well-formed XML, or needs --encoding: {error}"
            raise InputError(self.path, cause) from error
        lower = cache(str.lower)  # One string for each name, not one for each use.
        for element in root.iter():
            element.tag = lower(element.tag)
            element.attrib = {lower(name): value for name, value in element.attrib.items()}
        return root

    @contextmanager
    def locate_errors(self, location: str) -> Iterator[None]:
        """Raise a missing or invalid value as an `InputError` at `location` in the file."""
        try:
            yield
        except KeyError as error:
            raise InputError(self.path, f"{location}: {error} is missing") from error
        except (ValueError, OverflowError) as error:
            raise InputError(self.path, f"{location}: {error}") from error
        except (TypeError, AttributeError, IndexError) as error:
            raise InputError(self.path, f"{location}: has the wrong structure ({error})") from error

    def _read_bytes(self) -> bytes:
        limit = SIZE_LIMITS.get(self.suffix, SIZE_LIMITS[".txt"])
        if self.size > limit << 20:
            raise InputError(self.path, f"is larger than the limit of {limit} MB for such a file")
        with _translate_read_errors(self.path):
            return self.load()

    def _decode(self, data: bytes, encoding: str) -> str:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            cause = f"is not {encoding} text; save it as UTF-8, or give --encoding (such as gbk)"
            raise InputError(self.path, cause) from error
        except LookupError as error:
            raise UsageError(f"{self.path}: unknown encoding {encoding}") from error


def open_file(path: Path, encoding: str | None = None) -> AnnotationFile:
    with _translate_read_errors(path):
        return AnnotationFile(path, path.stat().st_size, path.read_bytes, encoding)


@contextmanager
def open_files(source: Path, encoding: str | None = None) -> Iterator[list[AnnotationFile]]:
    """Yield the XML, JSON and txt files of a directory or a zip, at any depth, or the one file."""
    if source.is_dir():
        paths = [path for path in source.rglob("*") if path.suffix.lower() in SIZE_LIMITS]
        # A split that was prepared inside the directory duplicates its annotations.
        splits = {path.parent for path in source.rglob(PREPARED_MARKER)} - {source}
        yield [
            open_file(path, encoding)
            for path in natsorted(paths)
            if _is_annotation_path(path.relative_to(source))
            and splits.isdisjoint(path.parents)
            and not path.is_dir()
        ]
    elif source.suffix.lower() == ".zip":
        with _translate_read_errors(source):
            archive = zipfile.ZipFile(source)
        with archive:
            members = {PurePath(entry.filename.lstrip("/")): entry for entry in archive.infolist()}
            yield [
                AnnotationFile(
                    source / name, entry.file_size, partial(_read_member, archive, entry), encoding
                )
                for name, entry in natsorted(members.items())
                if _is_annotation_path(name) and not entry.is_dir()
            ]
    else:
        yield [open_file(source, encoding)]


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # Reading no more than the stated size keeps the size limit true for a corrupt zip too.
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def _is_annotation_path(path: PurePath) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
    return path.suffix.lower() in SIZE_LIMITS and not hidden


@contextmanager
def _translate_read_errors(path: PurePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror or error}") from error
    except _ZIP_ERRORS as error:
        raise InputError(path, f"cannot be unpacked: {error}") from error
