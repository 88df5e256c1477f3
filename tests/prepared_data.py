"""Tiny prepared data sets: bright bars on a dark background stand for words."""

import numpy as np

from vtspot.geometry.polygons import rectangle
from vtspot.io.annotations import make_image_annotation
from vtspot.io.prepared import write_stills, write_video
from vtspot.structures import SourceInfo, Span, Track, VideoResult


def draw_bars(boxes, background=30):
    image = np.full((64, 96, 3), background, np.uint8)
    for left, top, right, bottom in boxes:
        image[top:bottom, left:right] = 230
    return image


def write_bar_images(directory, count, seed=0):
    corners = np.random.default_rng(seed).integers(2, 40, (count, 2))
    boxes = [(left, top, left + 50, top + 20) for left, top in corners]
    images = [
        (f"{number}.png", make_image_annotation([rectangle(*box)], ["bar"]), draw_bars([box]))
        for number, box in enumerate(boxes)
    ]
    write_stills(directory, images)


def write_bar_video(directory, name, frame_count, hidden=()):
    """A bar whose left edge is at the frame's index, with id 0."""
    boxes = {index: (index, 20, index + 50, 40) for index in range(frame_count)}
    boxes = {index: box for index, box in boxes.items() if index not in hidden}
    spans = [Span(index, index, rectangle(*box)) for index, box in boxes.items()]
    frames = (draw_bars([boxes[index]] if index in boxes else []) for index in range(frame_count))
    write_video(directory, name, VideoResult(SourceInfo(), [Track(0, name, spans=spans)]), frames)
