import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.footage import render_image, write_clip
from tests.io.test_stream import serve_bytes
from vtspot.apis import read_result
from vtspot.cli import main
from vtspot.io.fingerprint import compute_fingerprint


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    texts = [None] * 5 + ["Harbour"] * 20 + [None] * 40 + ["EXIT NOW"] * 35
    images = [render_image((320, 96), *([(text, 160, 48, 32)] if text else [])) for text in texts]
    return write_clip(tmp_path_factory.mktemp("live") / "clip.ts", images)


@pytest.mark.parametrize("is_url", [True, False])
def test_events_are_json_lines_and_write_no_file(clip, is_url, tmp_path, capsys):
    with serve_bytes(clip.read_bytes()) as url:
        source = url if is_url else str(clip)
        options = ["--events", "--no-drop-frames", "--model", "builtin", "-o", str(tmp_path)]
        assert main(["spot", source, *options]) == 0
    events = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [(event["event"], event["text"]) for event in events] == [
        (name, text)
        for text in ("Harbour", "EXIT NOW")
        for name in ("appear", "disappear", "finish")
    ]
    appearance, _, finish = events[:3]
    assert 0.2 <= appearance["time"] <= 0.5
    assert (finish["id"], finish["start"], finish["end"]) == (appearance["id"], 0.2, 1.0)
    assert not list(tmp_path.iterdir())


def test_result_of_a_file_has_its_fingerprint(clip, tmp_path):
    options = ["--events", "-f", "json", "--model", "builtin", "-o", str(tmp_path)]
    assert main(["spot", str(clip), *options]) == 0
    assert read_result(tmp_path / "clip.json").source.fingerprint == compute_fingerprint(clip)


def test_interrupted_standard_input_keeps_its_tracks(clip, tmp_path):
    options = ["--events", "--no-drop-frames", "-f", "json", "--model", "builtin", "-o", tmp_path]
    command = [sys.executable, "-m", "vtspot", "spot", "-", *options]
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2])
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write(clip.read_bytes())
        process.stdin.flush()  # The pipe stays open, as a camera's does.
        next(line for line in process.stdout if b"EXIT NOW" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    [path] = tmp_path.glob("stdin-*.json")
    assert [track.text for track in read_result(path).tracks] == ["Harbour", "EXIT NOW"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-", "other.mp4"], "take one input"),
        (["-", "-f", "overlay"], "--format overlay needs a file"),
        (["file:///clip.mp4"], "unknown URL scheme 'file'"),
    ],
)
def test_invalid_arguments_are_refused(arguments, message, capsys):
    assert main(["spot", *arguments]) == 2
    assert message in capsys.readouterr().err
