"""Tracks as a table in the terminal."""

from typing import TYPE_CHECKING

from .terminal import escape_controls, format_timestamp, out

if TYPE_CHECKING:
    from vtspot.structures import Track


def print_tracks(tracks: list[Track], max_row_count: int = 20) -> None:
    """List the longest-lasting tracks, in order of appearance."""
    longest = sorted(tracks, key=lambda track: round(track.start - track.end, 3))[:max_row_count]
    if longest:
        out.print(f"{'id':>5} {'start':>10} {'end':>10}  {'kind':9} score  text", style="bold")
    for track in sorted(longest, key=lambda track: (track.start, track.id)):
        times = f"{format_timestamp(track.start):>10} {format_timestamp(track.end):>10}"
        text = escape_controls(track.text)
        out.print(f"{track.id:5} {times}  {track.kind:9} {track.score:5.2f}  {text}")
    if len(tracks) > max_row_count:
        out.print(f"  ... and {len(tracks) - max_row_count} more, shown no longer than these")


def format_count(number: int, noun: str = "track") -> str:
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"
