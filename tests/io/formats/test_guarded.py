"""Reruns, edits and concurrent runs lose no earlier output."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from tests.footage import make_result, make_track
from tests.width_spotter import make_spot_arguments, read_tree, write_width_clip
from vtspot.apis import read_result
from vtspot.apis.batch import Job, JobConfig, Worker
from vtspot.cli import main
from vtspot.io.files import write_atomically
from vtspot.io.fingerprint import compute_fingerprint
from vtspot.io.formats.guarded import GuardedOutputs
from vtspot.io.formats.provenance import is_unmodified
from vtspot.io.formats.writer import Writer


@pytest.fixture
def run_command(tmp_path, capsys, monkeypatch):
    """Return a function that runs a command line, and returns its status and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(command_line):
        command, *arguments = command_line.split()
        argv = (
            make_spot_arguments(tmp_path, *arguments) if command == "spot" else command_line.split()
        )
        return main(argv), capsys.readouterr().err

    return run


def read_text(path):
    return Path(path).read_text("utf-8")


def edit_result(path, **fields):
    document = json.loads(read_text(path))
    document["tracks"][0].update(fields)
    Path(path).write_text(json.dumps(document))


def test_video_of_same_name_on_another_card_is_refused(run_command):
    write_width_clip(Path("card1/a.mp4"), 32)
    run_command("spot card1/a.mp4")
    shutil.rmtree("card1")
    write_width_clip(Path("card2/a.mp4"), 34)
    status, errors = run_command("spot card2/a.mp4")
    assert status == 1 and "it is the output of" in errors
    assert "width 32" in read_text("outputs/a.json")


def test_versions_that_differ_between_sampled_blocks_are_different_videos(run_command):
    content = bytearray(b"YUV4MPEG2 W64 H64 F25:1 Cmono\n" + (b"FRAME\n" + bytes(4096)) * 300)
    for name in "v1", "v2":
        Path(name).mkdir()
        Path(name, "a.y4m").write_bytes(content)
        content[100_000] = 255
    assert len({compute_fingerprint(path, sampled=True) for path in Path().glob("v?/*")}) == 1
    assert run_command("spot v1/a.y4m --end 1") == run_command("spot v1/a.y4m") == (0, "")
    status, errors = run_command("spot v2/a.y4m")
    assert status == 1 and "it is the output of" in errors
    shutil.copy("v2/a.y4m", "v1/a.y4m")
    status, errors = run_command("spot v1/a.y4m")
    assert status == 0 and "moved the earlier a.json" in errors


def test_moved_video_replaces_its_own_outputs(run_command):
    write_width_clip(Path("old/a.mp4"), 32)
    run_command("spot old/a.mp4")
    Path("old").rename("new")
    assert run_command("spot new/a.mp4")[0] == 0
    assert Path(read_result("outputs/a.json").source.path).parent.name == "new"
    assert not Path("outputs/replaced").exists()


def test_outputs_of_replaced_video_move_to_backup(run_command):
    video = write_width_clip(Path("card/a.mp4"), 32)
    run_command("spot card/a.mp4 -f json,csv,vtt")
    Path("outputs/a.vtt").write_text("edited")
    write_width_clip(video, 34)
    status, errors = run_command("spot card/a.mp4")
    assert status == 0 and "moved the earlier a.csv, a.json to" in errors
    assert "a.vtt in outputs came from another video" in errors
    assert "width 34" in read_text("outputs/a.json") and not Path("outputs/a.csv").exists()
    assert all("width 32" in read_text(f"outputs/replaced/1/a.{ext}") for ext in ("json", "csv"))
    status, errors = run_command("export outputs/replaced/1/a.json -f overlay -o other")
    assert status == 1 and "a.mp4: it has changed since it was spotted" in errors


def test_video_with_same_size_and_modification_time_is_not_skipped(tmp_path):
    worker = Worker(JobConfig(make_spot_arguments(tmp_path)[-1]))
    job = Job(tmp_path / "a.mp4", tmp_path / "outputs", "a")
    for width in 32, 34:
        os.truncate(write_width_clip(job.source, width), 4096)
        os.utime(job.source, (0, 0))
        worker.attempt_job(job)
        assert f"width {width}" in read_text(tmp_path / "outputs/a.json")


def test_completed_download_replaces_its_incomplete_result(run_command):
    video = write_width_clip(Path("a.mp4"), 32, frames=100)
    content = video.read_bytes()
    video.write_bytes(content[:-500])
    assert run_command("spot a.mp4")[0] == 1
    video.write_bytes(content)
    assert run_command("spot a.mp4") == (0, "")


@pytest.mark.parametrize("options", ["--start 1", "--end 1", "--start 0.2 --end 0.4"])
def test_time_range_does_not_replace_fuller_result(run_command, options):
    write_width_clip(Path("a.mp4"), 32, frames=50)
    assert run_command(f"spot a.mp4 {options}") == run_command("spot a.mp4") == (0, "")
    before = read_tree(Path("outputs"))
    status, errors = run_command(f"spot a.mp4 {options}")
    assert status == 1 and "--start and --end" in errors and read_tree(Path("outputs")) == before
    assert run_command(f"spot a.mp4 {options} --redo") == (0, "")


def test_region_keeps_backup_of_whole_frame_result(run_command):
    write_width_clip(Path("a.mp4"), 32)
    run_command("spot a.mp4")
    assert run_command("spot a.mp4 --region 0,0,16,16")[0] == 0
    assert run_command("spot a.mp4 --region 0,0,20,16") == (0, "")
    assert "width 32" in read_text("outputs/replaced/1/a.json")


def test_spot_keeps_exported_corrections(run_command):
    write_width_clip(Path("a.mp4"), 32)
    run_command("spot a.mp4")
    edit_result("outputs/a.json", text="Corrected", kind="subtitle")
    run_command("export outputs/a.json -f srt")
    status, errors = run_command("spot a.mp4 -f srt,vtt")
    assert status == 0 and "used your edits" in errors
    assert "Corrected" in read_text("outputs/a.srt") and "Corrected" in read_text("outputs/a.vtt")
    status, errors = run_command("spot a.mp4 -f srt --level word")
    assert status == 1 and "a.srt: it has the corrections of" in errors
    assert run_command("spot a.mp4 -f srt --redo")[0] == 0
    assert "Corrected" not in read_text("outputs/a.srt")


def test_spot_keeps_corrections_exported_from_a_copy(run_command):
    write_width_clip(Path("a.mp4"), 32)
    run_command("spot a.mp4 -f json,csv")
    edit_result(shutil.copy("outputs/a.json", "a.json"), text="Corrected")
    assert run_command("export a.json -f csv") == (0, "")
    assert (
        run_command("spot a.mp4 -f csv")[0] == run_command("export outputs/a.json -f csv")[0] == 1
    )
    assert "Corrected" in read_text("outputs/a.csv")


def test_concurrent_atomic_writes_do_not_share_a_file(tmp_path):
    target = tmp_path / "a.txt"
    with write_atomically(target) as first, first.open("w") as file:
        with write_atomically(target) as second:
            second.write_text("second")
        file.write("first")
        file.flush()
        assert target.read_text() == "second"
    assert read_tree(tmp_path) == {"a.txt": b"first"}


def test_concurrent_runs_leave_consistent_outputs(tmp_path):
    barrier = Barrier(4)

    def save_result(index):
        result = make_result(make_track(f"run {index}", 0, 1))
        barrier.wait()
        return GuardedOutputs(["json", "csv"]).save(result, tmp_path, "a")

    with ThreadPoolExecutor(barrier.parties) as executor:
        paths, *_ = executor.map(save_result, range(barrier.parties))
    assert all(map(is_unmodified, paths))
    assert read_result(paths[0]).tracks[0].text in read_text(paths[1])


def test_directory_output_is_replaced_whole_unless_modified(tmp_path):
    class DirectoryWriter(Writer):
        names = ("{stem}.texts/",)

        def write(self, result, path):
            path.mkdir()
            (path / result.tracks[0].text).touch()

    outputs = GuardedOutputs([])
    outputs.writers["texts"] = DirectoryWriter()
    for text in "first", "second":
        [directory] = outputs.save(make_result(make_track(text, 0, 1)), tmp_path, "a")
    assert [path.name for path in directory.iterdir()] == ["second"]
    (directory / "mine").touch()
    assert not is_unmodified(directory)


def test_result_saved_on_another_machine_finds_its_video(run_command):
    write_width_clip(Path("a.mp4"), 32)
    run_command("spot a.mp4")
    document = json.loads(read_text("outputs/a.json"))
    document["source"]["path"] = "/proofreader/a.mp4"
    Path("a.edited.json").write_text(json.dumps(document))
    assert run_command("export a.edited.json -f overlay") == (0, "")
    Path("a.edited.json").replace("outputs/a.json")
    assert run_command("export outputs/a.json -f overlay -o other") == (0, "")
    assert run_command("spot a.mp4 -f overlay")[0] == 0
    write_width_clip(Path("a.mp4"), 34)
    status, errors = run_command("export outputs/a.json -f overlay -o other")
    assert status == 1 and "no longer there" in errors
