import zipfile

import pytest
from trackeval.datasets import MotChallenge2DBox
from trackeval.metrics import HOTA

from tests.annotation_files import make_track, make_video
from vtspot.cli import main
from vtspot.evaluation import score_video
from vtspot.io.annotations import read_annotations


def test_lines_count_from_one_and_are_in_frame_order(tmp_path):
    result = make_video(
        make_track(7, "a", (0, 4, 10.5, 9), 1, 1, score=0.5),
        make_track(8, "###", (2, 2, 4, 4), 0, 0),
    )
    _, path = result.save(tmp_path, ["json", "mot"], "clip")
    assert path.read_text().splitlines() == [
        "1,8,3.00,3.00,2.00,2.00,0,-1,-1,-1",
        "2,7,1.00,5.00,10.50,5.00,0.5,-1,-1,-1",
    ]
    assert list(read_annotations(tmp_path)) == ["clip"]


def test_trackeval_reads_the_files_and_gives_the_same_hota(tmp_path):
    gt = make_video(
        make_track(1, "a", (0, 0, 100, 20), 0, 4), make_track(2, "b", (0, 50, 60, 70), 1, 3)
    )
    result = make_video(
        make_track(1, "a", (7, 0, 100, 21), 0, 2), make_track(2, "a", (0, 3, 88, 20), 3, 4)
    )
    gt.save(tmp_path, ["mot"], "clip")
    result.save(tmp_path / "results", stem="clip")
    archive = tmp_path / "trackers/vtspot/data.zip"
    arguments = ["convert", tmp_path / "results", "-o", archive, "--submission", "motchallenge"]
    assert main(list(map(str, arguments))) == 0
    zipfile.ZipFile(archive).extractall(archive.with_suffix(""))
    dataset = MotChallenge2DBox(
        dict(
            GT_FOLDER=str(tmp_path),
            GT_LOC_FORMAT="{gt_folder}/{seq}.mot.txt",
            TRACKERS_FOLDER=str(tmp_path / "trackers"),
            BENCHMARK="MOT15",
            SEQ_INFO={"clip": 5},
            SKIP_SPLIT_FOL=True,
        )
    )
    data = dataset.get_preprocessed_seq_data(
        dataset.get_raw_seq_data("vtspot", "clip"), "pedestrian"
    )
    expected = HOTA().eval_sequence(data)["HOTA"].mean()
    assert score_video(gt, result).summary()["hota"] == pytest.approx(expected)
