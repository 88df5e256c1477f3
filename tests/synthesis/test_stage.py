import numpy as np

from vtspot.geometry.polygons import get_bounds, rectangle
from vtspot.synthesis.lettering import Lettering, Word
from vtspot.synthesis.paint import make_translation
from vtspot.synthesis.stage import Prop, Stage


def make_block(text=None, color=255, width=40):
    pixels = np.full((10, width, 4), (color, color, color, 255), np.uint8)
    return Lettering(pixels, [[Word(text, rectangle(0, 0, width, 10))]] if text else [], 10)


def render_frames(props, camera_transforms):
    return list(Stage(np.zeros((60, 200, 3), np.uint8), camera_transforms, (100, 60), props).film())


def test_polygons_follow_camera_and_prop_motion():
    sign = Prop(make_block("sign"), make_translation(30, 5), velocity=(0, 2))
    cue = Prop(make_block("cue"), make_translation(30, 45), on_screen=True)
    image, (sign, cue) = render_frames(
        [sign, cue], [make_translation(-4 * index, 0) for index in range(4)]
    )[3]
    assert get_bounds(sign.polygon).tolist() == [18, 11, 58, 21]
    assert get_bounds(cue.polygon).tolist() == [30, 45, 70, 55]
    expected = np.zeros((60, 100), bool)
    expected[11:21, 18:58] = expected[45:55, 30:70] = True
    assert ((image[..., 0] > 0) == expected).all()


def test_occluded_word_is_ignored_and_keeps_its_id():
    occluder = Prop(make_block(color=90), make_translation(-10, 5), velocity=(20, 0))
    frames = render_frames(
        [Prop(make_block("sign"), make_translation(30, 5)), occluder], [np.eye(3)] * 6
    )
    annotations = [[(word.id, word.ignored) for word in words] for _, words in frames]
    assert annotations[:4] == [[(1, False)], [(1, True)], [], [(1, True)]]
    assert annotations[5] == [(1, False)]


def test_words_are_annotated_only_while_present_and_in_frame():
    brief = Prop(make_block("brief"), make_translation(0, 5), frames=range(1, 2))
    leaving = Prop(make_block("leaving"), make_translation(55, 30), velocity=(20, 0))
    frames = render_frames([brief, leaving], [np.eye(3)] * 3)
    annotations = [[(word.id, word.text, word.ignored) for word in words] for _, words in frames]
    assert annotations == [[(2, "leaving", False)], [(1, "brief", False), (2, "leaving", True)], []]
