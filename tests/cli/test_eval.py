import json

import pytest

from tests.annotation_files import format_icdar_object, format_icdar_xml, make_track, make_video
from vtspot.cli import main

FRACTIONS = {"MOTA": "mota", "MOTP": "motp", "IDF1": "idf1", "MOTAN": "motan"}
TRACKS = {"MT": "mostly_tracked", "PT": "partially_tracked", "ML": "mostly_lost"}
BOXES = {
    "SW": "switches",
    "FP": "false_positives",
    "MS": "misses",
    "OB": "truths",
    "PR": "predictions",
}
BOX = (0, 0, 100, 20)


@pytest.fixture
def evaluate(capsys):
    def evaluate(gt, result, task, *options):
        assert (
            main(["eval", str(gt), str(result), "--task", task, "--json", *map(str, options)]) == 0
        )
        printed = capsys.readouterr()
        return json.loads(printed.out), printed.err

    return evaluate


@pytest.fixture
def gt(tmp_path):
    directory = tmp_path / "gt"
    directory.mkdir()
    for name in ("Video_1_1_1", "Video_1_2_1"):
        (directory / f"{name}_GT.xml").write_text(format_icdar_xml(format_icdar_object(1, "Exit")))
    return directory


@pytest.mark.parametrize(
    ("task", "key", "result"),
    [("tracking", "tracking", "result-tracking.zip"), ("spotting", "end_to_end", "result.zip")],
)
def test_video_scores_equal_the_official_scripts(shared_data, evaluate, task, key, result):
    directory = shared_data / "video-scoring"
    expected = json.loads((directory / "expected.json").read_text())[key]
    scores, _ = evaluate(directory / "truth.zip", directory / result, task)
    per_video = {name.split("_")[1]: video for name, video in scores["per_video"].items()}
    assert per_video.keys() == expected["per_video"].keys()
    for official_key, name in (FRACTIONS | TRACKS).items():
        assert scores[name] == pytest.approx(expected["overall"][official_key], abs=1e-6)
    for number, official in expected["per_video"].items():
        for official_key, name in (FRACTIONS | TRACKS | BOXES).items():
            assert per_video[number][name] == pytest.approx(official[official_key], abs=1e-6)


def test_detection_scores_equal_the_official_script(shared_data, evaluate):
    directory = shared_data / "icdar2015"
    scores, _ = evaluate(directory / "truth.zip", directory / "pixellink-result.zip", "detection")
    predicted = [scores[key] for key in ("recall", "precision", "f")]
    assert predicted == pytest.approx([0.816562, 0.828935, 0.822702], abs=1e-6)


def test_a_missing_video_is_all_missed_and_named(gt, tmp_path, evaluate):
    for stem in ("Video_1_1_1", "unpaired"):
        make_video(make_track(1, "exit", BOX, 0, 0)).save(tmp_path / "out", stem=stem)
    scores, notes = evaluate(gt, tmp_path / "out", "spotting")
    assert (scores["mota"], scores["misses"], scores["missing"]) == (0.5, 1, ["Video_1_2_1"])
    assert "all missed: Video_1_2_1" in notes
    assert "not scored: unpaired" in notes


def test_two_single_files_pair_whatever_their_names(gt, tmp_path, evaluate):
    settings = {"level": "line", "end": 3}
    [result] = make_video(make_track(1, "way out", BOX, 0, 1), settings=settings).save(tmp_path)
    scores, notes = evaluate(gt / "Video_1_1_1_GT.xml", result, "detection")
    assert (scores["precision"], scores["recall"]) == (0.5, 1)
    assert "after the ground truth's last frame" in notes
    assert "--level word" in notes
    assert "limited by --start, --end" in notes


def test_images_with_a_lexicon(tmp_path, evaluate):
    files = {
        "gt_img_1.txt": "0,0,9,0,9,9,0,9,Exit",
        "res_img_1.txt": "0,0,9,0,9,9,0,9,Exlt",
        "words": "EXIT",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    gt, result, words = (tmp_path / name for name in files)
    assert evaluate(gt, result, "spotting")[0]["f"] == 0
    assert evaluate(gt, result, "spotting", "--lexicon", "weak", "--words", words)[0]["f"] == 1


def test_score_table_output(gt, capsys):
    assert main(["eval", str(gt), str(gt), "--task", "tracking"]) == 0
    assert capsys.readouterr().out.splitlines()[-1].split()[2:] == ["100.00"] * 7 + ["2", "0", "0"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--task", "spotting"], "the result has none"),
        (["--task", "tracking", "--rules", "word-spotting"], "rrc or bovtext"),
        (["--task", "spotting", "--lexicon", "full"], "go together"),
    ],
)
def test_usage_errors(gt, tmp_path, capsys, options, message):
    make_video(make_track(1, "", BOX, 0, 0)).save(tmp_path / "out", stem="Video_1_1_1")
    assert main(["eval", str(gt), str(tmp_path / "out"), *options]) == 2
    assert message in capsys.readouterr().err
