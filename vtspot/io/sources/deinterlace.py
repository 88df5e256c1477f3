"""Deinterlacing with FFmpeg's bwdif filter."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby

import av
from av.filter import Graph

from .demuxer import Picture


def deinterlace(pictures: Iterable[Picture]) -> Iterator[Picture]:
    """Yield one progressive picture for each of `pictures`, at the time of its first field."""
    # A filter graph takes one size and pixel format.
    for _, group in groupby(pictures, key=_get_layout):
        yield from _deinterlace_group(group)


def _get_layout(picture: Picture) -> tuple[int, int, str]:
    return picture.frame.width, picture.frame.height, picture.frame.format.name


def _deinterlace_group(pictures: Iterator[Picture]) -> Iterator[Picture]:
    graph = None
    pending: deque[Picture] = deque()
    for picture in pictures:
        # bwdif needs four rows in each plane.
        if graph is None and picture.frame.interlaced_frame and picture.frame.height >= 8:
            graph = _build_graph(picture.frame)
        if graph is None:
            yield picture
        else:
            pending.append(picture)
            yield from _filter_frame(graph, picture.frame, pending)
    if graph is not None:
        yield from _filter_frame(graph, None, pending)


def _build_graph(template: av.VideoFrame) -> Graph:
    graph = Graph()
    graph.threads = 1
    graph.link_nodes(
        graph.add_buffer(template),
        graph.add("bwdif", mode="send_frame", deint="interlaced"),
        graph.add("buffersink"),
    ).configure()
    return graph


def _filter_frame(
    graph: Graph, frame: av.VideoFrame | None, pending: deque[Picture]
) -> Iterator[Picture]:
    """Push `frame`, or None to flush, and yield the `pending` pictures that are then ready."""
    graph.vpush(frame)
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            filtered_frame = graph.vpull()
            yield pending.popleft()._replace(frame=filtered_frame)
