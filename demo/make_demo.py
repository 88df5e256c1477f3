"""Draw demo.mp4: a street with three signs, a passing bus and two subtitles.

Needs the DejaVu fonts (Debian's fonts-dejavu-core).
"""

import math
from pathlib import Path

import av
import cv2
import numpy as np

from vtspot.io.fonts import find_system_fonts
from vtspot.synthesis import Chance
from vtspot.synthesis.fonts import Font
from vtspot.synthesis.lettering import Lettering, typeset
from vtspot.synthesis.paint import (
    dilate_mask,
    draw_border,
    make_panel_mask,
    make_rotation,
    make_translation,
    paint_layers,
)
from vtspot.synthesis.stage import Prop, Stage

FRAME_RATE, FRAME_COUNT, SIZE = 25, 150, (960, 540)
WHITE, BLACK, GLASS = (245, 245, 245), (20, 20, 20), (120, 95, 70)
# Text, em, text colour, panel colour, position and tilt.
SIGNS = [
    ("Harbour Street", 30, WHITE, (130, 70, 20), (170, 130), -0.06),
    ("CITY MUSEUM", 36, (60, 50, 45), (205, 225, 235), (470, 205), 0),
    ("Fresh Bread", 30, (190, 235, 250), (40, 45, 130), (770, 110), 0.14),
]
BUS = "AIRPORT 42"
SUBTITLES = [
    ("Where does this bus go?", range(10, 65)),
    ("To the airport, I think.", range(75, 140)),
]


def typeset_text(text: str, size: int, font: str = "DejaVuSans-Bold") -> Lettering:
    path = next(path for path in find_system_fonts() if path.stem == font)
    return typeset([text.split()], Font(path), size, space=0.36)


def draw_street() -> np.ndarray:
    sky = np.array([[(235, 190, 140)], [(240, 235, 230)]], np.uint8)
    image, rng, left = cv2.resize(sky, (1200, 620)), Chance(4), 0
    for wall in [(150, 175, 205), (125, 135, 185), (185, 200, 205), (160, 170, 140)] * 2:
        right, top = left + rng.randint(210, 290), rng.randint(40, 120)
        cv2.rectangle(image, (left, top), (right, 420), wall, -1)
        cv2.rectangle(image, (left, top), (right, top + 10), np.multiply(wall, 0.7).tolist(), -1)
        for x in range(left + 24, right - 50, 74):
            for y in range(top + 40, 340, 96):
                cv2.rectangle(image, (x, y), (x + 38, y + 54), np.multiply(wall, 0.8).tolist(), -1)
        left = right
    image[420:450], image[450:] = (175, 178, 180), (88, 84, 82)
    return image


def draw_bus() -> Prop:
    body = np.zeros((170, 460, 4), np.uint8)
    cv2.rectangle(body, (0, 0), (459, 140), (50, 60, 200, 255), -1)
    cv2.rectangle(body, (16, 14), (459, 62), (*GLASS, 255), -1)
    for x in (70, 390):
        cv2.circle(body, (x, 142), 26, (*BLACK, 255), -1, cv2.LINE_AA)
    name = typeset_text(BUS, 30)
    label = paint_layers(
        name, [(name.pixels, WHITE), (make_panel_mask(name), (50, 60, 200))]
    ).pixels
    body[72 : 72 + label.shape[0], 115 : 115 + label.shape[1]] = label
    return Prop(Lettering(body, [], 0), make_translation(40, 325), velocity=(3.6, 0))


def main() -> None:
    props = []
    for text, size, text_color, panel_color, position, tilt in SIGNS:
        sign = typeset_text(text, size)
        sign = paint_layers(
            sign, [(draw_border(sign, 3, 1), text_color), (make_panel_mask(sign), panel_color)]
        )
        props.append(Prop(sign, make_translation(*position) @ make_rotation(tilt)))
    props.append(draw_bus())
    for text, frames in SUBTITLES:
        cue = typeset_text(text, 30, "DejaVuSans")
        cue = paint_layers(cue, [(cue.pixels, WHITE), (dilate_mask(cue.pixels, 2), BLACK)])
        transform = make_translation((SIZE[0] - cue.pixels.shape[1]) // 2, 472)
        props.append(Prop(cue, transform, frames=frames, on_screen=True))
    camera_transforms = [
        make_rotation(0.012 * math.sin(index / 17))
        @ make_translation(-70 - 0.55 * index, 5 * math.sin(index / 11) - 40)
        for index in range(FRAME_COUNT)
    ]
    with av.open(Path(__file__).with_name("demo.mp4"), "w") as video:
        stream = video.add_stream(
            "libx264", FRAME_RATE, {"crf": "27"}, width=SIZE[0], height=SIZE[1]
        )
        for image, _ in Stage(draw_street(), camera_transforms, SIZE, props).film():
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        video.mux(stream.encode())


if __name__ == "__main__":
    main()
