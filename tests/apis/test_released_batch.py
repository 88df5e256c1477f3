"""The outputs and records of release 0.1.0 stay valid.

That release wrote `released_batch` with
`vtspot spot /tmp/videos --model builtin --end 0.8 --format json,csv,srt`.
"""

import os
import shutil
from pathlib import Path

import pytest

from tests.width_spotter import write_width_clip
from vtspot.apis import read_result
from vtspot.apis.batch import Job, JobConfig, Worker
from vtspot.cli import main

RELEASED_BATCH = Path(__file__).with_name("released_batch")


class ReleasedInputPath(Path):
    def resolve(self):
        return Path("/tmp/videos/demo.mp4")


@pytest.fixture
def output_directory(tmp_path):
    return shutil.copytree(RELEASED_BATCH, tmp_path / "outputs")


def test_result_round_trips(tmp_path):
    [path] = read_result(RELEASED_BATCH / "demo.json").save(tmp_path)
    assert path.read_bytes() == (RELEASED_BATCH / "demo.json").read_bytes()


def test_finished_job_is_skipped(tmp_path, output_directory, monkeypatch):
    video = ReleasedInputPath(tmp_path, "demo.mp4")
    video.write_bytes(bytes(225818))  # The record holds only the size and the modification time.
    os.utime(video, (1700000000, 1700000000))
    monkeypatch.setattr("vtspot.apis.batch.worker.version", lambda name: "0.1.0")
    worker = Worker(JobConfig("builtin", end=0.8, formats=("json", "csv", "srt")))
    assert worker.get_skipped_outcome(Job(video, output_directory, "demo")).track_count == 5


def test_export_replaces_unmodified_outputs_only(output_directory):
    result_path, srt_path = output_directory / "demo.json", output_directory / "demo.srt"
    result_path.write_bytes(result_path.read_bytes().replace(b"this bus", b"that bus"))
    (output_directory / "demo.csv").write_text("edited")
    arguments = ["export", str(result_path), "-o", str(output_directory), "-f"]
    assert main([*arguments, "srt"]) == 0 and main([*arguments, "csv"]) == 1
    expected = (RELEASED_BATCH / "demo.srt").read_text().replace("this bus", "that bus")
    assert srt_path.read_text() == expected


def test_video_of_unknown_identity_loses_no_result(tmp_path, output_directory):
    video = write_width_clip(tmp_path / "demo.mp4", 32)
    arguments = ["spot", str(video), "--model", "builtin", "-o", str(output_directory)]
    assert main([*arguments, "--end", "0.4"]) == 1
    assert main(arguments) == 0
    backup = output_directory / "replaced" / "1" / "demo.json"
    assert backup.read_bytes() == (RELEASED_BATCH / "demo.json").read_bytes()
