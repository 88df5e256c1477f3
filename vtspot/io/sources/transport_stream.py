"""Splitting an MPEG transport stream where its video PID or codec changes.

PyAV drops the packets of any stream that starts after the container was opened, and keeps a
stream's first decoder. So each part is opened as a container of its own.
"""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import BinaryIO

_PACKET_SIZE = 188
_CHUNK_SIZE = 1 << 22
_PAT, _PMT = 0, 2
# The header of a packet that starts a PAT or PMT section, at any alignment (ISO/IEC 13818-1).
_TABLE_START = re.compile(rb"\x47[\x40-\x5f].[\x10-\x1f]\x00(?=[\x00\x02][\xb0-\xb3])", re.DOTALL)
# MPEG-1, MPEG-2, MPEG-4, H.264, HEVC, VVC, AVS, AVS2, AVS3 and VC-1.
_VIDEO_STREAM_TYPES = frozenset({0x01, 0x02, 0x10, 0x1B, 0x24, 0x33, 0x42, 0xD2, 0xD4, 0xEA})


def find_segments(file: BinaryIO) -> list[range]:
    """Return the byte ranges of `file` within which every program keeps its video streams."""
    boundaries = [0]
    video_streams: dict[int, set[tuple[int, int]]] = {}
    for position, section in _read_confirmed_sections(file):
        previous_streams = video_streams
        if section[0] == _PAT:
            programs = _parse_programs(section) & video_streams.keys()
            video_streams = {program: video_streams[program] for program in programs}
        else:
            program = int.from_bytes(section[3:5])
            video_streams = video_streams | {program: _parse_video_streams(section)}
        has_changed = any(
            video_streams.get(program, set()) != streams
            for program, streams in previous_streams.items()
        )
        if has_changed and position > boundaries[-1]:
            boundaries.append(position)
    return [range(*pair) for pair in pairwise([*boundaries, file.seek(0, os.SEEK_END)])]


def _read_confirmed_sections(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Yield each section that repeats its predecessor, with the position of the first copy.

    Tables repeat about every 100 ms, so this rejects only those with bit errors.
    """
    latest: dict[tuple[int, bytes], tuple[int, bytes]] = {}
    for position, section in _read_sections(file):
        table = (section[0], section[3:5] if section[0] == _PMT else b"")
        first_position, previous_section = latest.get(table, (0, b""))
        if section != previous_section:
            latest[table] = position, section
        else:
            yield first_position, section


def _read_sections(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Yield each PAT and PMT's position, and as much of its section as one packet holds."""
    for offset in range(0, file.seek(0, os.SEEK_END), _CHUNK_SIZE):
        file.seek(offset)
        chunk = file.read(_CHUNK_SIZE + _PACKET_SIZE)
        for header in _TABLE_START.finditer(chunk):
            payload = chunk[header.end() : header.start() + _PACKET_SIZE]
            if header.start() < _CHUNK_SIZE:
                # The length counts from the fourth byte, and includes a CRC of four.
                length = int.from_bytes(payload[1:3]) & 0x3FF
                yield offset + header.start(), payload[: max(1, length - 1)]


def _parse_programs(section: bytes) -> set[int]:
    return {int.from_bytes(section[index : index + 2]) for index in range(8, len(section), 4)}


def _parse_video_streams(section: bytes) -> set[tuple[int, int]]:
    """Return the stream type and PID of each video stream in a PMT section."""
    streams = set()
    index = 12 + (int.from_bytes(section[10:12]) & 0xFFF)
    while len(entry := section[index : index + 5]) == 5:
        if entry[0] in _VIDEO_STREAM_TYPES:
            streams.add((entry[0], int.from_bytes(entry[1:3]) & 0x1FFF))
        index += 5 + (int.from_bytes(entry[3:5]) & 0xFFF)
    return streams
