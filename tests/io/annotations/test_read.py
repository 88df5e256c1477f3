import zipfile

import pytest

from tests.annotation_files import format_icdar_object, format_icdar_xml, make_track, make_video
from vtspot.errors import InputError
from vtspot.io.annotations import files, read_annotations
from vtspot.io.annotations.names import pair_names

XML = format_icdar_xml(format_icdar_object(1, "Exit"))


def test_a_zip_with_directories_and_other_files(tmp_path):
    members = {
        "set/Video_1_1_1_GT.xml": XML,
        "texts/Video_1_1_1_GT.txt": '"1","Way"',
        "set/Video_1_2_1_GT.XML": XML,
        "set/Video_1_1_1_GT_voc.txt": "EXIT\nWAY",
        "__MACOSX/set/._Video_1_1_1_GT.xml": "\0",
    }
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    notes = []
    videos = read_annotations(tmp_path / "a.zip", report=notes.append)
    texts = {name: video.tracks[0].text for name, video in videos.items()}
    assert texts == {"Video_1_1_1": "Way", "Video_1_2_1": "Exit"}
    assert "Video_1_1_1_GT_voc.txt" in notes[0]


def test_a_result_beside_its_exports_is_read_once(tmp_path):
    make_video(make_track(1, "it's", (0, 0, 9, 9), 0, 0)).save(
        tmp_path, ["json", "icdar", "csv"], "clip"
    )
    assert read_annotations(tmp_path)["clip"].tracks[0].text == "it's"


def test_a_result_among_the_ground_truth_is_never_taken_for_it(tmp_path):
    make_video().save(tmp_path, stem="clip")
    (tmp_path / "clip_GT.xml").write_text(XML)
    with pytest.raises(InputError, match="describes clip, and so does"):
        read_annotations(tmp_path)


def test_two_txt_files_for_one_video_are_refused(tmp_path):
    (tmp_path / "old").mkdir()
    for name, content in {"a.xml": XML, "a.txt": '"1","Exit"', "old/a.txt": '"1","Exlt"'}.items():
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match="the same video as"):
        read_annotations(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gone.xml", None, "No such file"),
        ("a.zip", b"PK", "cannot be unpacked"),
        ("a.xml", b"", "is empty"),
        ("a.xml", b"<html/>", "no annotations"),
        ("a.json", b'{"1": [', "not valid JSON"),
        ("a.json", b'{"1": 5}', "frame 1: has the wrong structure"),
        ("a.mp4", b"\0\0", "no annotations"),
        ("res_a.txt", b'"1","Exit"', "XML file is not with it"),
        ("gt_a.txt", b"0,0,9,0,9,9,0,9,caf\xe9", "not utf-8"),
    ],
)
def test_unreadable_files(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_annotations(tmp_path / name)


def test_the_size_limit_holds_for_files_and_for_what_a_zip_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setitem(files.SIZE_LIMITS, ".xml", 1)
    (tmp_path / "a.xml").write_text(XML + " " * 2**20)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "a.xml", "a.xml")
    for name in ("a.xml", "a.zip"):
        with pytest.raises(InputError, match="limit of 1 MB"):
            read_annotations(tmp_path / name)


@pytest.mark.parametrize(
    ("names", "candidates", "pairs"),
    [
        (["Video_7_4_1"], ["VIDEO_7_4_1"], {"Video_7_4_1": "VIDEO_7_4_1"}),
        (["Video_7_4_1"], ["video_7", "video_70"], {"Video_7_4_1": "video_7"}),
        (["Video_1_1_1"], ["Video_1_2_1"], {}),
        (["Video_1_1_1", "Video_1_2_1"], ["video_1"], {}),
        (["0001001"], ["1001"], {"0001001": "1001"}),
        (["caf\u00e9"], ["cafe\u0301"], {"caf\u00e9": "cafe\u0301"}),
    ],
)
def test_names_pair_only_when_unambiguous(names, candidates, pairs):
    assert pair_names(names, candidates) == pairs
