import cv2
import numpy as np
import pytest

from vtspot.cli import main
from vtspot.io.prepared import load_prepared
from vtspot.io.word_crops import read_word_crops


@pytest.fixture(autouse=True)
def use_empty_directory_with_no_fonts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("vtspot.io.fonts.find_system_fonts", list)
    monkeypatch.setattr("cv2.setNumThreads", lambda count: None)


def run_synth(arguments):
    return main(["synth", "-o", "out", "--jobs", "1", *arguments.split()])


def test_words_come_from_the_named_list(tmp_path):
    (tmp_path / "list.txt").write_text("harbour")
    assert run_synth("words --count 40 --words list.txt --plain") == 0
    texts = [text.lower() for _, text in read_word_crops(tmp_path / "out")]
    assert len(texts) == 40 and texts.count("harbour") > 25


def test_video_backgrounds_come_from_the_named_photographs(tmp_path):
    (tmp_path / "photos").mkdir()
    cv2.imwrite("photos/GREEN.PNG", np.full((30, 50, 3), (0, 200, 0), np.uint8))
    assert (
        run_synth("videos --count 3 --frames 2 --size 96x64 --signs 0 0 --backgrounds photos") == 0
    )
    samples = load_prepared("out")
    frames = np.array([cv2.imread(str(frame)) for sample in samples for frame in sample.frames])
    assert frames.shape == (6, 64, 96, 3) and not any(sample.truth.tracks for sample in samples)
    blue, green, red = np.median(frames, axis=(0, 1, 2))
    assert green > 120 > 20 > max(blue, red)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--signs 5 2", 2, "--signs"),
        ("--curved 15", 2, "--curved"),
        ("--size 64x64 --text-height 50 60", 2, "no room"),
        ("--words missing.txt", 1, "missing.txt"),
        ("--fonts nowhere", 1, "nowhere: no such directory"),
        ("--fonts junk", 1, "no readable font"),
        ("--backgrounds junk", 1, "a.jpg: is not a readable image"),
        ("-o junk", 1, "junk: is not empty"),
        ("-o junk/a.jpg", 1, "a.jpg"),
    ],
)
def test_bad_input_prints_one_line_and_writes_nothing(tmp_path, capsys, arguments, status, message):
    (tmp_path / "junk").mkdir()
    for name in ("a.ttf", "a.jpg"):
        (tmp_path / "junk" / name).write_text("junk")
    assert run_synth(f"images --count 5 {arguments}") == status
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()
