import json

import numpy as np
import pytest

from vtspot.errors import InputError, UsageError
from vtspot.io.annotations import is_image_annotation, read_annotations

FLAT = [0, 0, 100, 0, 100, 20, 0, 20]
QUAD = "0,0,100,0,100,20,0,20"
HEXAGON = "0,0,50,5,100,0,100,20,50,25,0,20"


@pytest.fixture
def read_words(tmp_path):
    def read_words(name, content, **options):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_bytes(text.encode())
        [image] = read_annotations(tmp_path / name, **options).values()
        assert is_image_annotation(image)
        spans = [(track.text, track.spans[0]) for track in image.tracks]
        return [
            (None if span.ignored else text, span.polygon.ravel().tolist()) for text, span in spans
        ]

    return read_words


@pytest.mark.parametrize(
    ("name", "line", "text", "points"),
    [
        ("gt_img_1.txt", f"\ufeff{QUAD},Exit\r\n\r\n", "Exit", 4),
        ("gt_img_1.txt", f"{QUAD},1,250,375", "1,250,375", 4),
        ("gt_img_1.txt", f"{QUAD},#01-15", "#01-15", 4),
        ("gt_img_1.txt", f'{QUAD},"a, b"', "a, b", 4),
        ("gt_img_1.txt", f"{QUAD},###", None, 4),
        ("gt_img_1.txt", f"{QUAD},####", None, 4),
        ("gt_img_1.txt", f"{QUAD},##dont#care##", None, 4),
        ("gt_img_1.txt", f"{QUAD},###,\n{QUAD},a,", None, 4),
        ("gt_img_1.txt", f"{QUAD}, Cafe\u0301\xa0Noir ", "Caf\xe9 Noir", 4),
        ("img1.txt", f"{HEXAGON},2008", "2008", 6),
        ("img1.txt", "0,0,9,0,9,9,499", "499", 3),
        ("img1.txt", f"{HEXAGON},1,000", "1,000", 6),
        ("img1.txt", f"{HEXAGON},1,250\n{QUAD},a", "1,250", 6),
        ("img1.txt", f"{HEXAGON},Tea,Coffee,", "Tea,Coffee,", 6),
        ("0001001.txt", f"{HEXAGON},####12,14 High St", "12,14 High St", 6),
        ("0001001.txt", f"{HEXAGON},#######", None, 6),
        ("res_img_1.txt", QUAD.replace(",", ", "), "", 4),
        ("1001.txt", f'1\n{HEXAGON},"High St, W1"', "High St, W1", 6),
        ("res_img_1.txt", HEXAGON, "", 6),
        ("res_img_1.txt", f"{QUAD},0.97,Exit", "Exit", 4),
        ("res_img_1.txt", f"{QUAD},0.97,Exit\n{QUAD},0.5,2008", "Exit", 4),
        ("res_img_1.txt", f"{QUAD},0.5,2008", "2008", 4),
        ("gt_img_1.txt", f"{HEXAGON},Exit\n{QUAD},a", "Exit", 6),
    ],
)
def test_lines_of_polygons(read_words, name, line, text, points):
    predicted, polygon = read_words(name, line)[0]
    assert (predicted, len(polygon)) == (text, 2 * points)


def test_only_polygons_that_are_not_clockwise_are_reordered(read_words):
    upside_down = [100, 20, 0, 20, 0, 0, 100, 0]
    lines = [upside_down, [0, 0, 0, 20, 100, 20, 100, 0], [0, 0, 100, 0, 0, 20, 100, 20]]
    predicted = read_words("a.txt", "\n".join(",".join(map(str, line)) + ",a" for line in lines))
    assert [polygon for _, polygon in predicted] == [upside_down, FLAT, FLAT]
    [(_, polygon)] = read_words("a.txt", "0,20,50,25,100,20,100,0,50,5,0,0,a")
    assert polygon == list(map(int, HEXAGON.split(",")))


@pytest.mark.parametrize(
    "line",
    [
        "0,0,100,0,100,20,0,Exit",
        "0,0,1oo,0,100,20,0,20,a",
        "0;0;9;0;9;9;0;9;a",
    ],
)
def test_a_malformed_line_is_named(read_words, line):
    with pytest.raises(InputError, match=r"img1\.txt: line 3: "):
        read_words("img1.txt", f"{QUAD},a\n\n{line}")


def test_a_box_that_lost_a_number_is_no_triangle(read_words):
    with pytest.raises(InputError, match="line 3"):
        read_words("res_img_1.txt", f"{QUAD}\n{QUAD}\n{QUAD[:-3]}")


def test_total_text(read_words):
    content = """x: [[  0 100
 100   0]], y: [[ 0  0 20 20]], ornt: [u'h'], transcriptions: [u"Joe's, caf\\xe9"]
x: [[0 100 100 0]], y: [[0 0 20 20]], ornt: [u'#'], transcriptions: [u'#']
x: [[0 100 100 0]], y: [[0 0 20 20]], ornt: [], transcriptions: []
x: [[5]], y: [[5]], ornt: [u'#'], transcriptions: [u'#']
"""
    assert read_words("poly_gt_img1.txt", content) == [
        ("Joe's, café", FLAT),
        (None, FLAT),
        (None, FLAT),
    ]
    unclosed = "x: [[0 100 100 0]], y: [[0 0 20 20]], ornt: [], transcriptions: [u'a]'"
    one_point = "x: [[5]], y: [[5]], ornt: [u'h'], transcriptions: [u'X']"
    assert read_words("poly_gt_img2.txt", f"{unclosed}\n{one_point}") == [("a]", FLAT)]
    with pytest.raises(InputError, match="line 1: has 4 x and 3 y"):
        read_words("poly_gt_img1.txt", content.replace(" 0  0 20", "0 20"))


def test_ctw1500(read_words):
    box = f'<box><label>High St</label><segs>{QUAD}</segs><pts x="1" y="1"/></box>'
    content = f'<Annotations><image file="0001.jpg">{box}</image></Annotations>'
    assert read_words("0001.xml", content) == [("High St", FLAT)]


def test_mmocr(read_words):
    instances = [{"polygon": FLAT, "text": "Exit"}, {"bbox": [0, 0, 100, 20], "ignore": True}]
    image = {"img_path": "imgs/a.jpg", "width": 9, "height": 9, "instances": instances}
    assert read_words("a.json", {"metainfo": {}, "data_list": [image]}) == [
        ("Exit", FLAT),
        (None, FLAT),
    ]
    with pytest.raises(InputError, match=r"image imgs/a\.jpg, object 1: 'bbox' is missing"):
        read_words("a.json", {"data_list": [image | {"instances": [{}]}]})


def test_images_of_one_name_in_two_directories_stay_apart(tmp_path):
    images = [{"img_path": f"{directory}/1.jpg", "instances": []} for directory in "ab"]
    (tmp_path / "a.json").write_text(json.dumps({"data_list": images}))
    assert len(read_annotations(tmp_path)) == 2


def test_coco_text_never_mixes_its_sets(read_words):
    word = {"image_id": 1, "mask": FLAT, "utf8_string": "Exit", "legibility": "legible"}
    content = {
        "imgs": {
            "1": {"file_name": "a.jpg", "set": "train"},
            "2": {"file_name": "b.jpg", "set": "val"},
        },
        "anns": {"5": word, "6": word | {"legibility": "illegible"}, "7": word | {"image_id": 2}},
    }
    assert read_words("a.json", content, split="train") == [("Exit", FLAT), (None, FLAT)]
    with pytest.raises(UsageError, match="--split: train, val"):
        read_words("a.json", content)
    with pytest.raises(UsageError, match="--split: val"):
        read_words("a.json", {"imgs": {"2": content["imgs"]["2"]}, "anns": {}}, split="train")
    with pytest.raises(UsageError, match="COCO-Text only"):
        read_words("gt_img_1.txt", f"{QUAD},a", split="train")


def test_bezier_and_polygon_json(read_words):
    word = {"id": 1, "image_id": 3, "rec": [40, 73, 95, 96, 96]}
    curves = [0, 0, 70, 0, 140, 0, 210, 0, 210, 20, 140, 20, 70, 20, 0, 20]
    objects = [word | {"bezier_pts": curves}, word | {"polys": FLAT}]
    content = {"images": [{"id": 3, "file_name": "a.jpg"}], "annotations": objects}
    (text, sampled), (_, given) = read_words("a.json", content)
    assert (text, given) == ("Hi\ufffd", FLAT)
    steps = np.arange(0, 211, 30)
    assert sampled[::2] == pytest.approx([*steps, *steps[::-1]], abs=1e-3)
    with pytest.raises(InputError, match="image 3, object 1: its rec"):
        read_words("a.json", content | {"annotations": [objects[1] | {"rec": [5000]}]})


def test_real_total_text_lines(shared_data):
    images = read_annotations(shared_data / "total-text/test")
    assert len(images) == 149
    assert "Breakfast,Lunch" in [track.text for track in images["img582"].tracks]
