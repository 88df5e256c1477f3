import csv

import cv2
import numpy as np
import pytest

from tests.footage import make_result, make_span, make_track, render_image, write_clip
from vtspot.apis import read_result
from vtspot.cli import main


def run_export(*arguments):
    return main(["export", *map(str, arguments)])


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("content", ['{"format_version": 1, "sour', '{"form', "", "\0" * 8])
def test_tree_is_mirrored_and_a_bad_file_stops_no_other(content, tmp_path, capsys):
    tree, output = tmp_path / "results", tmp_path / "notes"
    for directory, text in (tree, "first"), (tree / "week2", "second"):
        make_result(make_track(text, 0, 1)).save(directory, ["json"], "talk")
    (tree / "package.json").write_text('{"name": "not a result"}')
    (tree / "broken.json").write_text(content)
    assert run_export(tree, "-f", "txt", "-o", output) == 1
    [error] = capsys.readouterr().err.splitlines()
    assert "broken.json" in error
    texts = {str(p.relative_to(output)): p.read_text().split()[-1] for p in output.rglob("*.txt")}
    assert texts == {"talk.txt": "first", "week2/talk.txt": "second"}


def test_results_of_one_name_do_not_replace_each_other(tmp_path, capsys):
    paths = [make_result(make_track(n, 0, 1)).save(tmp_path / n, ["json"], "talk")[0] for n in "ab"]
    assert run_export(*paths, "-f", "txt", "-o", tmp_path, "--redo") == 2
    assert "would share their outputs" in capsys.readouterr().err


def test_tree_without_results_is_an_error(tmp_path, capsys):
    assert run_export(tmp_path, "-f", "txt", "-o", tmp_path) == 1
    assert "holds no vtspot results" in capsys.readouterr().err


def test_filters_apply_to_the_export_only(tmp_path):
    tracks = [
        make_track("kept", 0, 2),
        make_track("faint", 0, 2, score=0.8),
        make_track("small", 0, 2, height=10),
        make_track("brief", 0, 0.4),
        make_track("cue", 0, 2, kind="subtitle"),
    ]
    [path] = make_result(*tracks).save(tmp_path, ["json"], "clip")
    limits = ["--min-score", 0.9, "--min-height", 12, "--min-duration", 1, "--kind", "Scene,ticker"]
    assert run_export(path, "-f", "csv", "-o", tmp_path, *limits) == 0
    assert [row["text"] for row in read_rows(tmp_path / "clip.csv")] == ["kept"]
    assert len(read_result(path).tracks) == 5


def test_filters_of_spot_are_part_of_a_jobs_settings(tmp_path):
    image = render_image((320, 180), ("LARGE", 160, 50, 48), ("small print", 160, 130, 18))
    write_clip(tmp_path / "videos" / "clip.mp4", [image] * 3)
    command = ["spot", str(tmp_path / "videos"), "--model", "builtin", "-o", str(tmp_path / "out")]
    for options, expected in ([], ["LARGE", "small print"]), (["--min-height", "32"], ["LARGE"]):
        assert main([*command, *options]) == 0
        assert [t.text for t in read_result(tmp_path / "out" / "clip.json").tracks] == expected
    [backup] = (tmp_path / "out" / "replaced").rglob("clip.json")
    assert len(read_result(backup).tracks) == 2


@pytest.mark.parametrize("option", ["--min-score=90", "--min-height=nan", "--kind=sign"])
def test_invalid_filter_is_refused(option, capsys):
    with pytest.raises(SystemExit):
        run_export("clip.json", "-f", "csv", option)
    assert option.partition("=")[2] in capsys.readouterr().err


@pytest.mark.parametrize("formats", ["crops", "csv,crops", "crops,csv"])
def test_csv_names_each_tracks_best_crop(formats, tmp_path):
    images = [np.full((90, 160, 3), 20 * index, np.uint8) for index in range(10)]
    video = write_clip(tmp_path / "=clip.mp4", images)
    first, second = make_track("first", 0, 0.4, (80, 40), 20), make_track("second", 0, 0.2)
    first.best_frame = 7
    second.spans, second.best_frame = [make_span(0, 0.2, (10, 10, 110, 30))], 2
    [path] = make_result(first, second, path=video, size=(160, 90)).save(tmp_path, ["json"])
    output = tmp_path / "out"
    assert run_export(path, "-f", formats, "-o", output) == 0
    names = [row["crop"] for row in read_rows(output / "=clip.csv")]
    assert names == ["./=clip.crops/0001.png", "./=clip.crops/0002.png"]
    crops = [cv2.imread(str(output / name)) for name in names]
    assert [crop.mean() for crop in crops] == pytest.approx([140, 40], abs=3)
    assert crops[1].shape == (26, 106, 3)

    assert run_export(path, "-f", formats, "-o", output, "--min-duration", 0.3) == 0
    assert [file.name for file in (output / "=clip.crops").iterdir()] == ["0001.png"]
