import zipfile
from fractions import Fraction

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.annotation_files import format_icdar_object, format_icdar_xml, make_track, make_video
from tests.io.test_sources import encode_video
from vtspot.cli import main
from vtspot.io.prepared import load_prepared

BOX = (0, 0, 100, 20)


def run_convert(*arguments):
    return main(["convert", *map(str, arguments)])


def write_frames(directory, count):
    directory.mkdir(parents=True)
    for index in range(count):
        cv2.imwrite(str(directory / f"{index + 1}.png"), np.full((24, 32, 3), 20 * index, np.uint8))


def get_frame_means(sample):
    return [round(cv2.imread(str(path)).mean()) for path in sample.frames]


def test_directories_of_frames_report_mismatched_frame_counts(tmp_path, capsys):
    for name, count in {"right": 5, "longer": 11, "short": 1}.items():
        write_frames(tmp_path / "category" / name, count)
    for name in ("right", "longer", "short", "absent"):
        (tmp_path / f"{name}_GT.xml").write_text(
            format_icdar_xml("", *[format_icdar_object(1, "a") * 2] * 4)
        )
    assert run_convert(tmp_path, "-o", tmp_path / "split") == 1
    samples = load_prepared(tmp_path / "split")
    assert [(s.name, get_frame_means(s)) for s in samples] == [
        (n, [0, 20, 40, 60, 80]) for n in ("longer", "right")
    ]
    assert list(samples[0].truth.by_frame()) == [1, 2, 3, 4]
    printed = capsys.readouterr()
    assert "2 of 4 videos" in printed.out
    for note in (
        "duplicate objects skipped: 16",
        "is named absent",
        "skipped short",
        "has 11 frames",
    ):
        assert note in printed.err


def test_real_video_pairs_with_one_annotation_of_any_name(shared_data, tmp_path):
    gt = tmp_path / "any_name.xml"
    gt.write_text(format_icdar_xml("", format_icdar_object(1, "a")))
    assert (
        run_convert(
            gt, "--media", shared_data / "clips/pyscenedetect-counter.mp4", "-o", tmp_path / "s"
        )
        == 0
    )
    [sample] = load_prepared(tmp_path / "s")
    assert (sample.name, len(sample.frames)) == ("any_name", 2)


@pytest.mark.parametrize(("rotation", "shape"), [(0, (48, 64)), (90, (64, 48))])
def test_non_square_pixels_keep_the_coded_size(tmp_path, rotation, shape):
    frames = [np.zeros((48, 64, 3), np.uint8)] * 2
    encode_video(tmp_path / "dv.mp4", frames, aspect=Fraction(3, 2), rotation=rotation)
    (tmp_path / "dv_GT.xml").write_text(format_icdar_xml("", format_icdar_object(1, "a")))
    assert run_convert(tmp_path, "-o", tmp_path / "split") == 0
    [sample] = load_prepared(tmp_path / "split")
    assert cv2.imread(str(sample.frames[0])).shape[:2] == shape


def test_cvats_start_and_step_choose_the_frames(tmp_path):
    write_frames(tmp_path / "street", 7)
    (tmp_path / "street.xml").write_text(
        "<annotations><meta><task><start_frame>2</start_frame><stop_frame>6</stop_frame>"
        '<frame_filter>step=2</frame_filter></task></meta><track id="0">'
        '<box frame="4" xtl="0" ytl="0" xbr="9" ybr="9"/></track></annotations>'
    )
    assert run_convert(tmp_path / "street.xml", "-o", tmp_path / "split") == 0
    [sample] = load_prepared(tmp_path / "split")
    assert (get_frame_means(sample), list(sample.truth.by_frame())) == ([40, 80, 120], [1])
    assert "annotated" not in sample.truth.settings


def test_images_are_copied_and_conversion_is_idempotent(tmp_path):
    write_frames(tmp_path / "photos", 2)
    (tmp_path / "gt_1.txt").write_text("0,0,9,0,9,9,0,9,Exit")
    (tmp_path / "gt_2.txt").write_text("")
    for _ in range(2):
        assert run_convert(tmp_path, "-o", tmp_path / "split") == 0
        first, second = load_prepared(tmp_path / "split")
        assert first.frames[0].read_bytes() == (tmp_path / "photos/1.png").read_bytes()
        assert (first.truth.tracks[0].text, second.truth.tracks) == ("Exit", [])


@pytest.mark.parametrize("second", ["1", "2"])
def test_a_second_set_of_images_never_replaces_the_first(tmp_path, capsys, second):
    for part, name in enumerate(["1", second]):
        directory = tmp_path / f"part{part}"
        directory.mkdir()
        cv2.imwrite(str(directory / f"{name}.png"), np.full((9, 9), part, np.uint8))
        (directory / f"gt_{name}.txt").write_text(f"0,0,9,0,9,9,0,9,part{part}")
        assert run_convert(directory, "-o", tmp_path / "split") == part
    assert "holds other images, such as 1.png" in capsys.readouterr().err
    assert load_prepared(tmp_path / "split")[0].truth.tracks[0].text == "part0"


def test_an_image_of_another_size_than_annotated_is_skipped(tmp_path, capsys):
    write_frames(tmp_path / "photos", 1)
    entry = '{"img_path": "photos/1.png", "width": 64, "height": 48, "instances": []}'
    (tmp_path / "a.json").write_text(f'{{"data_list": [{entry}]}}')
    assert run_convert(tmp_path / "a.json", "-o", tmp_path / "split") == 1
    assert "is 32x24, but its annotation is for 64x48" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "names"),
    [
        (["icdar2015-video"], ["res_video_7.xml", "res_video_7.txt"]),
        (["icdar2015-video", "--task", "tracking"], ["res_video_7.xml"]),
        (["dstext"], ["res_Video_7_4_1.xml", "res_Video_7_4_1.txt"]),
    ],
)
def test_video_submissions(tmp_path, options, names):
    make_video(make_track(1, "Exit", BOX, 0, 1)).save(tmp_path / "out/deep", stem="Video_7_4_1")
    assert run_convert(tmp_path / "out", "-o", tmp_path / "a.zip", "--submission", *options) == 0
    assert zipfile.ZipFile(tmp_path / "a.zip").namelist() == names


def test_an_image_submission(tmp_path):
    make_video(make_track(1, "Exit!", BOX, 0, 0), frames=1).save(tmp_path, stem="img_1")
    assert run_convert(tmp_path, "-o", tmp_path / "a.zip", "--submission", "icdar2015") == 0
    assert (
        zipfile.ZipFile(tmp_path / "a.zip").read("res_img_1.txt")
        == b"0,0,100,0,100,20,0,20,Exit!\n"
    )


def test_lines_are_not_submitted_for_words(tmp_path, capsys):
    make_video(settings={"level": "line"}).save(tmp_path, stem="Video_1_1_1")
    assert run_convert(tmp_path, "-o", tmp_path / "a.zip", "--submission", "dstext") == 1
    assert "--level word" in capsys.readouterr().err


def test_videos_that_would_share_a_name_are_refused(tmp_path, capsys):
    for stem in ("Video_1_1_1", "Video_1_2_1"):
        make_video().save(tmp_path, stem=stem)
    assert run_convert(tmp_path, "-o", tmp_path / "a.zip", "--submission", "icdar2015-video") == 1
    assert "would both be called res_video_1" in capsys.readouterr().err
    assert not (tmp_path / "a.zip").exists()


def test_unlabeled_videos_are_prepared_whole_and_cannot_be_scored(tmp_path, capsys):
    write_frames(tmp_path / "videos/thumbnails", 1)
    encode_video(tmp_path / "videos/Video_7_4_1.mp4", [np.zeros((48, 64, 3), np.uint8)] * 3)
    assert run_convert(tmp_path / "videos", "--unlabeled", "-o", tmp_path / "split") == 0
    [sample] = load_prepared(tmp_path / "split")
    assert (sample.name, len(sample.frames), sample.is_labeled) == ("Video_7_4_1", 3, False)
    assert main(["eval", *[str(tmp_path / "split")] * 2, "--task", "tracking"]) == 2
    assert "--unlabeled have no score: Video_7_4_1" in capsys.readouterr().err


def test_unlabeled_video_never_replaces_ground_truth(tmp_path, capsys):
    write_frames(tmp_path / "street", 2)
    (tmp_path / "street_GT.xml").write_text(format_icdar_xml("", format_icdar_object(1, "a")))
    assert run_convert(tmp_path, "-o", tmp_path / "split") == 0
    assert run_convert(tmp_path, "--unlabeled", "-o", tmp_path / "split") == 1
    assert "has ground truth" in capsys.readouterr().err
    assert load_prepared(tmp_path / "split")[0].truth.tracks


def test_mlt_gif_is_prepared_as_an_image(tmp_path):
    Image.new("RGB", (32, 24), "white").save(tmp_path / "img_1.gif")
    (tmp_path / "gt_img_1.txt").write_text("0,0,9,0,9,9,0,9,Latin,Carpark")
    assert run_convert(tmp_path, "-o", tmp_path / "split") == 0
    [sample] = load_prepared(tmp_path / "split")
    assert (get_frame_means(sample), sample.truth.tracks[0].text) == ([255], "Carpark")
