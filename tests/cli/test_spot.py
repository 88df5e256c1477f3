import argparse
import json

import pytest
from rich.console import Console

from tests.footage import make_result, make_track
from tests.width_spotter import make_spot_arguments, write_width_clip
from vtspot.cli import main, options, progress


@pytest.fixture
def spot(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (
        main(make_spot_arguments(tmp_path, *arguments)),
        *capsys.readouterr(),
    )


def test_a_video_gives_a_table_and_its_outputs(spot, tmp_path):
    status, out, err = spot(
        write_width_clip(tmp_path / "[red]é.mp4", 32), "--format", "json, CSV", "-f", "html"
    )
    assert (status, err) == (0, "")
    assert out.splitlines()[1].split() == [
        "1",
        "00:00.00",
        "00:00.12",
        "scene",
        "0.90",
        "width",
        "32",
    ]
    assert "[red]é.mp4: 1 track, with model width" in out
    written = {path.name for path in (tmp_path / "outputs").glob("[!.]*")}
    assert written == {"[red]é.json", "[red]é.csv", "[red]é.html"}


def test_options_are_stored_in_the_result(spot, tmp_path):
    video = write_width_clip(tmp_path / "a.mp4", 64, frames=50)
    spot(video, "--start", "0:00.4", "--end", "1", "--region", "8,0,40,16", "--level", "word")
    result = json.loads((tmp_path / "outputs/a.json").read_text())
    assert (result["settings"]["start"], result["settings"]["level"]) == (0.4, "word")
    assert (result["tracks"][0]["text"], result["tracks"][0]["end"]) == ("width 32", 1)


def test_a_truncated_video_gives_its_results_and_exit_1(spot, tmp_path):
    video = write_width_clip(tmp_path / "a.mp4", 32, frames=100)
    video.write_bytes(video.read_bytes()[:-500])
    status, out, err = spot(video, "--format", "json,overlay")
    assert status == 1 and "width 32" in out and "a.mp4: incomplete" in err
    assert json.loads((tmp_path / "outputs/a.json").read_text())["complete"] is False
    assert main(["export", "outputs/a.json", "--format", "csv"]) == 1


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["gone.mp4"], 1, "gone.mp4: no such file"),
        (["empty.mp4"], 1, "empty.mp4: the file is empty"),
        (["width.py"], 1, "width.py: not a video"),
        (["bare"], 1, "bare: holds no videos or images"),
        (["a.mp4", "-o", "empty.mp4"], 1, "cannot be used as the output directory"),
        (["a.mp4", "empty.mp4", "-o", "empty.mp4"], 1, "cannot be used as the output directory"),
        (["a.mp4", "--region", "100,100,200,200"], 1, "region holds none"),
        (["a.mp4", "--start", "5"], 1, "before the start"),
        (["a.mp4", "--start", "2", "--end", "1"], 2, "--end must be later"),
        (["a.mp4", "--format", "pdf"], 2, "unknown format 'pdf'"),
        (["a.mp4", "--model", "nothing"], 2, "unknown model"),
        (["a.mp4", "empty.mp4", "--model", "ppocr", "--weights", "bare"], 1, "bare"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(spot, tmp_path, arguments, status, cause):
    write_width_clip(tmp_path / "a.mp4", 32)
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "bare").mkdir()
    actual_status, out, err = spot(*arguments)
    assert (actual_status, out, err.count("\n")) == (status, "", 1) and cause in err
    assert not list(tmp_path.glob("outputs/*"))


def test_an_output_never_replaces_an_input(spot, tmp_path):
    write_width_clip(tmp_path / "a.mp4", 32)
    before = write_width_clip(tmp_path / "a.overlay.mp4", 34).read_bytes()
    status, _, err = spot("a.mp4", "a.overlay.mp4", "-o", ".", "--format", "overlay")
    assert status == 1 and "a.mp4: its output would replace" in err
    assert (tmp_path / "a.overlay.mp4").read_bytes() == before


@pytest.mark.parametrize("given", ["films", "films/film.mp4"])
@pytest.mark.parametrize("name", ["film.srt", "film.json"])
def test_the_users_own_file_is_replaced_only_with_redo(spot, tmp_path, given, name):
    write_width_clip(tmp_path / "films/film.mp4", 32)
    (own := tmp_path / "films" / name).write_text("mine")
    arguments = given, "-o", "films", "-f", "srt,json"
    status, _, err = spot(*arguments)
    assert status == 1 and f"{name}: vtspot did not write this file" in err and "--redo" in err
    assert own.read_text() == "mine"
    assert spot(*arguments, "--redo")[0] == 0 and own.read_text() != "mine"
    assert spot(*arguments, "--level", "word")[0] == 0


def test_export_and_spot_replace_each_others_outputs_but_no_edits(spot, tmp_path, capsys):
    video, stored = write_width_clip(tmp_path / "a.mp4", 32), tmp_path / "outputs/a.json"
    table, export = stored.with_suffix(".csv"), ["export", str(stored), "-f", "csv"]
    assert (spot(video)[0], main(export), spot(video, "-f", "csv")[0]) == (0, 0, 0)
    stored.write_text(stored.read_text().replace("width 32", r"proof\nread"))
    assert main(export) == 0 and '"proof\nread"' in table.read_text("utf-8")
    status, _, err = spot(video)
    assert status == 1 and "a.json: it has been changed" in err and "proof" in stored.read_text()
    table.write_text("mine")
    assert main(export) == 1 and table.read_text() == "mine"
    assert main([*export, "--redo"]) == 0 and table.read_text("utf-8") != "mine"


def test_a_name_that_is_too_long_fails_alone(spot, tmp_path, capsys):
    long = "x" * 300 + ".mp4"
    status, out, err = spot(long, write_width_clip(tmp_path / "a.mp4", 32))
    assert status == 1 and "1 done" in out and "too long" in err
    for arguments in (
        make_spot_arguments(tmp_path, long),
        make_spot_arguments(tmp_path, "a.mp4", "-o", long),
        ["search", "width", long],
        ["export", long, "-f", "srt"],
        ["export", "outputs/a.json", "-f", "html", "--video", long],
    ):
        assert main(arguments) == 1 and capsys.readouterr().err.count(long) == 1


def test_export_writes_other_formats_from_a_video_that_has_moved(tmp_path, capsys):
    result = make_result(make_track("Hi", 0, 0.12), path=tmp_path / "old.mp4", size=(32, 16))
    stored = str(result.save(tmp_path)[0])
    arguments = ["export", stored, "-o", str(tmp_path), "--format"]
    assert main([*arguments, "overlay"]) == 1
    assert (
        main([*arguments, "overlay", "--video", str(write_width_clip(tmp_path / "new.mp4", 32))])
        == 0
    )
    assert (tmp_path / "old.overlay.mp4").exists()
    assert main([*arguments, "json"]) == 1
    assert "would replace this input" in capsys.readouterr().err


def test_progress_bar_shows_the_remaining_time(monkeypatch):
    now = [0.0]
    terminal = Console(
        force_terminal=True, force_interactive=True, record=True, width=80, get_time=lambda: now[0]
    )
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "err", terminal)
    monkeypatch.setattr(progress, "REDRAW_SECONDS", -1)
    with progress.show_progress_bar() as show:
        for now[0], done in (1, 0), (11, 10), (21, 20):
            show("[red]a.mp4", done, 100)
    assert all(
        part in terminal.export_text(clear=False) for part in ("[red]a.mp4", "20% 01:20 left")
    )


@pytest.mark.parametrize(
    ("text", "value"), [("75.5", 75.5), ("1:15.5", 75.5), ("01:00:01,250", 3601.25)]
)
def test_time_formats_are_parsed(text, value):
    assert options.parse_seconds(text) == value


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (options.parse_seconds, "nan"),
        (options.parse_seconds, "-1"),
        (options.parse_region, "0,0.8,1,1"),
        (options.parse_region, "0,600,1280,120"),
    ],
)
def test_ambiguous_values_are_refused(parse, text):
    with pytest.raises(argparse.ArgumentTypeError):
        parse(text)
