"""Small annotations for tests, as values and as files."""

from vtspot.geometry.polygons import rectangle
from vtspot.structures import SourceInfo, Span, Track, VideoResult


def make_track(track_id, text, box, first, last, **options):
    span = Span(first, last, rectangle(*box), ignored=text == "###")
    return Track(track_id, text, spans=[span], **options)


def make_video(*tracks, frames=5, **options):
    return VideoResult(SourceInfo(frame_count=frames), list(tracks), **options)


def format_icdar_object(number, text, points=((0, 0), (100, 0), (100, 20), (0, 20))):
    corners = "".join(f'<Point x="{x}" y="{y}"/>' for x, y in points)
    return f'<object ID="{number}" Transcription="{text}">{corners}</object>\n'


def format_icdar_xml(*frames, first=1):
    body = "".join(f'<frame ID="{n}">\n{frame}</frame>\n' for n, frame in enumerate(frames, first))
    return f"<Frames>\n{body}</Frames>\n"


def describe_tracks(annotation):
    """Return everything that scoring and training use, as plain values."""
    return [
        (
            t.id,
            t.text,
            t.ignored,
            [(s.first, s.last, s.ignored, s.polygon.tolist()) for s in t.spans],
        )
        for t in annotation.tracks
    ]
