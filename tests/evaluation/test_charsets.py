import json

import pytest

from tests.annotation_files import make_track, make_video
from vtspot.evaluation import score_video
from vtspot.io.annotations import read_annotations

BOX = (0, 0, 100, 20)


def count_matches(gt_text, pred_text, format_name=None, **options):
    gt = make_video(make_track(1, gt_text, BOX, 0, 0), settings={"format": format_name})
    return score_video(
        gt, make_video(make_track(1, pred_text, BOX, 0, 0)), "spotting", **options
    ).matches


@pytest.mark.parametrize("rules", ["rrc", "bovtext"])
@pytest.mark.parametrize("format_name", [None, "cvat-video", "icdar-video", "bovtext"])
@pytest.mark.parametrize(
    ("gt_text", "equivalent", "different"),
    [
        ("약국입구", "약국 입구", "화장실"),
        ("Аптека!", "АПТЕКА", "Выход"),
        ("ΟΔΟΣ", "οδοσ", "ΕΞΩ"),
        ("出口です", "出口です。", "出口から"),
        ("ยาดี", "ยาดี", "ยำดู"),
        ("किताब", "किताब", "कुतीब"),
        ("١٢٣", "١٢٣", "٤٥٦"),
        ("24시간", "２４시간", "24"),
        ("Phở bò", "phởbò", "Phá bà"),
    ],
)
def test_other_scripts_are_compared(rules, format_name, gt_text, equivalent, different):
    assert count_matches(gt_text, equivalent, format_name, rules=rules) == 1
    assert count_matches(gt_text, different, format_name, rules=rules) == 0


@pytest.mark.parametrize(("format_name", "matches"), [("icdar-video", 1), ("cvat-video", 0)])
def test_accents_are_deleted_in_benchmark_formats_only(format_name, matches):
    assert count_matches("España", "ESPAA", format_name) == matches


def test_explicit_charset_overrides_the_format():
    assert count_matches("약국입구", "화장실", charset="official") == 1
    assert count_matches("España", "ESPAA", "icdar-video", charset="unicode") == 0


def test_texts_of_only_symbols_are_compared():
    assert (count_matches("&", "&"), count_matches("&", "→")) == (1, 0)


@pytest.mark.parametrize(("name", "matches"), [("Cls7_Game_video12", 1), ("street", 0)])
def test_official_bovtext_videos_keep_the_official_charset(tmp_path, name, matches):
    word = dict(points=[0, 0, 100, 0, 100, 20, 0, 20], ID=1, transcription="出口です")
    (tmp_path / f"{name}.json").write_text(json.dumps({"1": [word]}))
    gt, result = read_annotations(tmp_path)[name], make_video(make_track(1, "出口", BOX, 0, 0))
    assert score_video(gt, result, "spotting", "bovtext").matches == matches


def test_icdar_export_keeps_other_scripts(tmp_path):
    gt = make_video(make_track(1, "약국 입구", BOX, 0, 0))
    gt.save(tmp_path, ["icdar"], "a")
    assert score_video(gt, read_annotations(tmp_path)["a"], "spotting").matches == 1
