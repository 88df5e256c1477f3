import json
from itertools import permutations

import pytest

from tests.annotation_files import describe_tracks, format_icdar_object, format_icdar_xml
from vtspot.errors import InputError
from vtspot.io.annotations import is_image_annotation, read_annotations

BOX = [[0, 0], [100, 0], [100, 20], [0, 20]]
FLAT = [0, 0, 100, 0, 100, 20, 0, 20]
HELLO = [(7, "Hello", False, [(1, 2, False, BOX)])]
CLEAN = format_icdar_xml("", format_icdar_object(7, "Hello"), format_icdar_object(7, "Hello"), "")


@pytest.fixture
def read(tmp_path):
    def read(content, name="Video_1_GT.xml", **options):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        [annotation] = read_annotations(tmp_path / name, **options).values()
        return annotation

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("Transcription", "transcription").replace("Point", "point"),
        CLEAN.replace('x="100"', 'x=" 100.0"').replace('ID="7"', 'ID="07"'),
        format_icdar_xml(
            "", format_icdar_object(7, "Hello") * 2, format_icdar_object(7, "Hello"), ""
        ),
        format_icdar_xml(
            "", format_icdar_object(7, "Hello"), format_icdar_object(7, "Hello"), "", first=0
        ),
    ],
)
def test_icdar_files_with_format_variations(read, content):
    annotation = read(content)
    assert describe_tracks(annotation) == HELLO
    assert annotation.source.frame_count == 4


def test_corners_in_any_order_and_outside_the_frame(read):
    corners = [(-5, -3), (100, 0), (98, 20), (-4, 22)]
    annotation = read(
        format_icdar_xml(*(format_icdar_object(1, "a", order) for order in permutations(corners)))
    )
    assert describe_tracks(annotation) == [
        (1, "a", False, [(0, 23, False, [list(c) for c in corners])])
    ]


@pytest.mark.parametrize("marker", ["##DONT#CARE##", "#Don't Care#", "#Don't care#", "###", "#1"])
def test_every_ignore_marker(read, marker):
    [track] = read(
        format_icdar_xml(format_icdar_object(1, marker), format_icdar_object(1, "Exit"))
    ).tracks
    assert (track.text, [span.ignored for span in track.spans]) == ("Exit", [True, False])


def test_a_repeated_id_keeps_both_boxes_and_is_reported(read, tmp_path):
    (tmp_path / "Video_1_GT.txt").write_text('"1","Exit"')
    notes = []
    lower = [(x, y + 50) for x, y in BOX]
    annotation = read(
        format_icdar_xml(format_icdar_object(1, "a") + format_icdar_object(1, "a", lower)),
        report=notes.append,
    )
    assert [(track.id, track.text) for track in annotation.tracks] == [(1, "Exit"), (2, "Exit")]
    assert "repeat an id" in notes[0]
    assert not is_image_annotation(annotation)


def test_the_txt_file_gives_each_tracks_text(read, tmp_path):
    (tmp_path / "video_1_gt.TXT").write_bytes(
        '\ufeff"1","say "hi", Zoë","",\r\n"",""\r\n3,bare\r\n'.encode()
    )
    annotation = read(
        format_icdar_xml("".join(format_icdar_object(number, "x") for number in (1, 2, 3)))
    )
    texts = [(track.text, track.ignored, track.spans[0].text) for track in annotation.tracks]
    assert texts == [('say "hi", Zoë', False, "x"), ("", True, "x"), ("bare", False, "x")]


def test_gbk_needs_a_declaration_or_the_option(read):
    content = format_icdar_xml(format_icdar_object(1, "出口")).encode("gbk")
    assert read(b'<?xml version="1.0" encoding="GBK"?>' + content).tracks[0].text == "出口"
    assert read(content, encoding="gbk").tracks[0].text == "出口"
    with pytest.raises(InputError, match="--encoding"):
        read(content)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('x="100"', 'x="1oo"', "frame 2, object 7: .*1oo"),
        ('x="100"', 'x="nan"', "frame 2, object 7: .*or NaN"),
        ('y="20"', "", "frame 2, object 7: 'y' is missing"),
        ('<Point x="0" y="0"/>', "", "frame 2, object 7: has 3 points"),
        ('ID="7"', "", "frame 2, object in position 1: 'id' is missing"),
        ('ID="7"', 'ID="seven"', "frame 2, object seven: .*not an integer"),
        ('ID="3"', 'ID="99999999999"', "frame 99999999999: the frame number"),
        ("object", "objekt", "frame 2: holds <objekt>"),
        ("</Frames>", "", "not well-formed"),
        ("<Frames>", '<!DOCTYPE Frames [<!ENTITY word "Hello">]><Frames>', "entities"),
    ],
)
def test_a_malformed_file_error_names_file_and_location(read, old, new, message):
    with pytest.raises(InputError, match=rf"Video_1_GT\.xml: .*{message}"):
        read(CLEAN.replace(old, new))


def test_real_files(shared_data):
    samples = read_annotations(
        shared_data / "annotation-samples/icdar2013_Video_49_6_4_GT.frames1-7.xml"
    )
    [first, second, *_] = next(iter(samples.values())).tracks
    assert first.text == "EUROLOMA"
    assert first.spans[0].polygon.tolist() == [[985, 24], [1287, 27], [1282, 78], [969, 80]]
    assert second.spans[0].ignored
    texts = {
        annotation.tracks[0].text
        for path in (shared_data / "annotation-samples").glob("*.xml")
        for annotation in read_annotations(path).values()
    }
    assert texts == {"EUROLOMA", "AUTO", "COROMINA", "安安你没事吧"}


def test_bovtext(read):
    word = {
        "points": list(map(str, FLAT)),
        "ID": "7",
        "transcription": "Hell",
        "ID_transcription": "Hello",
    }
    ignored_word = word | {"ID": 8, "transcription": "#1", "ID_transcription": "###"}
    content = {"3": [word], "1": [], "2": [word, ignored_word]}
    annotation = read("\ufeff" + json.dumps(content), "a.json")
    assert describe_tracks(annotation) == [*HELLO, (8, "", True, [(1, 1, True, BOX)])]
    assert annotation.tracks[0].spans[0].text == "Hell"
    with pytest.raises(InputError, match=r"a\.json: frame 2, object 7: has an odd number"):
        read({"2": [word | {"points": FLAT[:7]}]}, "a.json")


def test_artvideo(read):
    objects = [
        {"frame_id": n, "obj_id": 7, "point": FLAT, "Transcription": "Hello"} for n in (2, 3)
    ]
    annotation = read(
        {"frame": [{"width": 64, "height": 48}] * 4, "annotations": objects}, "a.json"
    )
    assert describe_tracks(annotation) == HELLO
    assert (annotation.source.width, annotation.source.frame_count) == (64, 4)


CVAT = """<annotations><version>1.1</version>
<meta><task><start_frame>0</start_frame><stop_frame>3</stop_frame><frame_filter></frame_filter>
<original_size><width>64</width><height>48</height></original_size></task><source>street.mp4</source></meta>
<track id="7" label="word">
 <box frame="1" outside="0" xtl="0" ytl="0" xbr="100" ybr="20"><attribute name="Text">Hello</attribute></box>
 <polygon frame="2" outside="0" points="0,0;100,0;100,20;0,20"><attribute name="text">Hello</attribute></polygon>
 <box frame="3" outside="1" xtl="0" ytl="0" xbr="100" ybr="20"/>
</track>
<track id="8" label="arrow"><polyline frame="1" points="0,0;9,9"/></track>
</annotations>"""  # noqa: E501


def test_cvat(tmp_path):
    (tmp_path / "annotations.xml").write_text(CVAT)
    notes = []
    annotations = read_annotations(tmp_path, report=notes.append)
    assert describe_tracks(annotations["street"]) == HELLO
    assert "polyline skipped: 1" in notes[0]


def test_cvat_missing_text_attribute_is_reported(read):
    notes = []
    read(CVAT.replace('name="Text"', 'name="word"'), report=notes.append)
    assert "no attribute `text` or `transcription` given no text: 1" in notes[0]


def test_cvat_rotates_a_box_clockwise_about_its_centre(read):
    polygon = read(CVAT.replace("<box", '<box rotation="30"')).tracks[0].spans[0].polygon
    assert polygon[1] == pytest.approx([50 + 50 * 0.866 + 5, 10 + 25 - 8.66], abs=0.01)
