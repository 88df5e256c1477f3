from xml.etree import ElementTree

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.annotation_files import describe_tracks, make_track, make_video
from vtspot.evaluation import score_video
from vtspot.io.annotations import read_annotations


def test_the_files_follow_the_competitions_schema(tmp_path):
    result = make_video(make_track(4, 'it\'s <b>"出口"\x1b', (0.4, 0.6, 100, 20), 1, 1), frames=3)
    xml, txt = result.save(tmp_path, ["icdar"], "Video_1")
    assert (xml.name, txt.read_bytes().decode()) == ("res_Video_1.xml", '"4","itsb出口"\n')
    frames = ElementTree.parse(xml).getroot()
    assert [(frame.get("ID"), len(frame)) for frame in frames] == [("1", 0), ("2", 1), ("3", 0)]
    assert frames[1][0].attrib == {"ID": "4", "Transcription": 'it\'s <b>"出口"\ufffd'}
    assert frames[1][0][0].attrib == {"x": "0", "y": "1"}


def test_an_empty_result_has_one_frame(tmp_path):
    xml, _ = make_video(frames=0).save(tmp_path, ["icdar"], "a")
    assert len(ElementTree.parse(xml).getroot()) == 1


def test_a_zero_area_box_is_expanded_to_one_pixel(tmp_path):
    make_video(make_track(1, "a", (-9, 5, -1, 9), 0, 0)).save(tmp_path, ["icdar"], "a")
    [(_, _, _, [(*_, corners)])] = describe_tracks(read_annotations(tmp_path)["a"])
    assert corners == [[0, 5], [1, 5], [1, 6], [0, 6]]


@settings(max_examples=15)
@given(st.lists(st.text(max_size=8), max_size=4), st.integers(0, 99))
def test_a_result_scores_the_same_once_written(tmp_path_factory, texts, seed):
    directory, rng = tmp_path_factory.mktemp("icdar"), np.random.default_rng(seed)
    boxes = [np.array([-3, 30 * row, 40, 30 * row + 20]) for row in range(len(texts))]
    gt, result = (
        make_video(
            *(
                make_track(n, text, box + rng.normal(0, 3, 4), 0, n)
                for n, (text, box) in enumerate(zip(texts, boxes))
            )
        )
        for _ in range(2)
    )
    result.save(directory, ["icdar"], "a")
    written = read_annotations(directory)["a"]
    assert score_video(gt, written, "spotting") == score_video(gt, result, "spotting")
