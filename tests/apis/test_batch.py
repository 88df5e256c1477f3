import errno
import os
import signal
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path, PureWindowsPath

import cv2
import pytest

from tests.footage import render_image
from tests.width_spotter import (
    CRASH_WIDTH,
    make_spot_arguments,
    read_tree,
    start_spot,
    wait_for_blocked_worker,
    write_width_clip,
)
from vtspot import threads
from vtspot.apis import read_result
from vtspot.apis.batch import Job, JobConfig, Outcome, Worker, plan_jobs, processes
from vtspot.apis.batch.plan import get_distinct_stems
from vtspot.cli import main
from vtspot.errors import InputError
from vtspot.io.formats.table import CsvWriter
from vtspot.threads import get_thread_count


def run_spot(directory, *arguments):
    process = start_spot(directory, *arguments)
    out, err = process.communicate()
    return process.returncode, out, err


def plan_output_names(inputs, output):
    return [
        (job.output_directory / job.stem).relative_to(output).as_posix()
        for job in plan_jobs(inputs, output)
    ]


def touch_files(directory, *files):
    for name in files:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


def test_a_tree_is_mirrored_without_hidden_files_or_outputs(tmp_path):
    touch_files(
        tmp_path, "a.MP4", "notes.txt", "._a.mp4", "a.overlay.mp4", "out/b.mp4", "2020/日本/b.mov"
    )
    touch_files(tmp_path, "2020/cover.jpg", "2020/shot/x")
    for index in range(2):
        cv2.imwrite(str(tmp_path / f"2020/shot/{index}.png"), render_image((16, 16)))
    (tmp_path / "2020/loop").symlink_to(tmp_path)
    assert plan_output_names([tmp_path], tmp_path / "out") == [
        "2020/cover",
        "2020/shot",
        "2020/日本/b",
        "a",
    ]


def test_no_two_inputs_share_outputs(tmp_path):
    touch_files(tmp_path, "x/a.mp4", "x/A.mov", "x/a.mp4.avi", "y/a.mp4")
    x, y, out = tmp_path / "x", tmp_path / "y", tmp_path / "out"
    assert plan_output_names([x], out) == ["A.mov", "a.mp4_", "a.mp4"]
    assert plan_output_names([x / "a.mp4", y / "a.mp4", y / "a.mp4"], out) == ["x_a.mp4", "y_a.mp4"]
    assert plan_output_names([x, y], out)[-1] == "y/a"


def test_inputs_on_two_windows_drives_get_distinct_stems():
    paths = [PureWindowsPath(root, "DCIM/a.mp4") for root in ("D:/", "E:/", "//nas/video/")]
    assert get_distinct_stems(paths) == ["D_DCIM_a.mp4", "E_DCIM_a.mp4", "nas_video_DCIM_a.mp4"]


def test_a_batch_continues_after_bad_files_and_a_worker_crash(tmp_path):
    tree, out = tmp_path / "tree", tmp_path / "out"
    write_width_clip(tree / "sub/good.mp4", 32)
    write_width_clip(tree / "crash.mp4", CRASH_WIDTH)
    (tree / "text.mp4").write_text("not a video")
    cut = write_width_clip(tree / "cut.mp4", 48, frames=100)
    cut.write_bytes(cut.read_bytes()[:-500])
    status, summary, errors = run_spot(
        tmp_path, tree, tmp_path / "missing.mp4", "-o", out, "--workers", 1
    )
    assert status == 1 and "5 inputs: 1 done, 0 skipped, 1 incomplete, 3 failed" in summary
    for cause in "crash.mp4: its worker died", "text.mp4: not a video", "missing.mp4: No such file":
        assert errors.count(cause) == 1
    assert read_result(out / "sub/good.json").tracks[0].text == "width 32"
    assert not read_result(out / "cut.json").complete


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork, to patch the workers")
@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_last_job_takes_over_idle_threads(tmp_path, monkeypatch):
    def attempt_job(worker, job, on_progress):
        deadline = time.monotonic() + 60
        while job.stem == "long" and get_thread_count() < 4 and time.monotonic() < deadline:
            on_progress(1e-6, 100)
            time.sleep(0.01)
        return Outcome(job, "done", notes=[get_thread_count()])

    monkeypatch.setattr(Worker, "attempt_job", attempt_job)
    monkeypatch.setattr(processes, "get_cpu_count", lambda: 4)
    monkeypatch.setattr(processes, "_get_start_method", lambda: "fork")
    # The thread pools that earlier tests started do not survive the fork, so do not resize them.
    monkeypatch.setattr(processes, "limit_threads", partial(setattr, threads, "_thread_limit"))
    jobs = [Job(tmp_path, tmp_path, stem) for stem in ("long", "short")]
    outcomes = processes.run_in_processes(jobs, JobConfig(), lambda *_: None, worker_count=2)
    assert {outcome.job.stem: outcome.notes for outcome in outcomes} == dict(short=[2], long=[4])


def test_killed_and_interrupted_runs_resume_to_the_reference_outputs(tmp_path):
    tree = tmp_path / "tree"
    for number in range(10):  # The largest run first.
        write_width_clip(
            tree / f"{number % 3}/{number}.mp4", 32 + 2 * number, frames=1 + 10 * number
        )
    (tree / "broken.mp4").touch()
    arguments = tree, "--format", "json,csv,overlay", "--workers", 2, "-o"
    for width, stop in (44, signal.SIGKILL), (36, signal.SIGINT):
        (tmp_path / str(width)).touch()
        process = start_spot(tmp_path, *arguments, tmp_path / "interrupted")
        wait_for_blocked_worker(tmp_path)
        # A kill hits the parent alone; Ctrl-C hits the whole group.
        (os.kill if stop == signal.SIGKILL else os.killpg)(process.pid, stop)
        _, errors = process.communicate(timeout=60)  # The pipes close once no worker is left.
        assert "Traceback" not in errors
    assert process.returncode == 130
    status, summary, _ = run_spot(tmp_path, *arguments, tmp_path / "interrupted")
    assert status == 1 and " 0 skipped" not in summary and " 0 done" not in summary
    run_spot(tmp_path, *arguments, tmp_path / "reference")
    assert read_tree(tmp_path / "interrupted") == read_tree(tmp_path / "reference")


class TestResuming:
    @pytest.fixture(autouse=True)
    def finished_job(self, tmp_path):
        self.model = make_spot_arguments(tmp_path)[-1]
        self.job = Job(write_width_clip(tmp_path / "a.mp4", 32), tmp_path / "out", "a")
        assert self.make_worker().attempt_job(self.job).status == "done"

    def make_worker(self, **changes):
        return Worker(JobConfig(self.model, **{"formats": ("json", "csv"), **changes}))

    def test_only_the_same_input_and_settings_are_skipped(self):
        assert self.make_worker().get_skipped_outcome(self.job).track_count == 1
        for change in dict(level="word"), dict(start=0.04), dict(redo=True), dict(formats=("srt",)):
            assert self.make_worker(**change).get_skipped_outcome(self.job) is None
        write_width_clip(self.job.source, 34)
        assert self.make_worker().get_skipped_outcome(self.job) is None

    def test_a_missing_output_is_made_from_the_stored_result(self):
        stored, table = self.job.output_directory / "a.json", self.job.output_directory / "a.csv"
        stored.write_text(stored.read_text().replace("width 32", "proofread"))
        table.unlink()
        assert self.make_worker().get_skipped_outcome(self.job) is None
        self.make_worker().attempt_job(self.job)
        assert "proofread" in table.read_text("utf-8")

    def test_an_edited_output_is_kept_when_a_missing_one_is_recomputed(self):
        (self.job.output_directory / "a.json").unlink()
        (table := self.job.output_directory / "a.csv").write_text("proofread")
        assert self.make_worker().attempt_job(self.job).status == "done"
        assert table.read_text() == "proofread"

    @pytest.mark.parametrize("step", range(7))
    def test_a_kill_at_any_step_of_writing_needs_no_redo(self, monkeypatch, step):
        def replace_or_interrupt(path, target, replace=Path.replace):
            if next(steps) == step:
                raise KeyboardInterrupt
            return replace(path, target)

        for width in 34, 36:
            write_width_clip(self.job.source, width)
            steps = count()
            with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
                patch.setattr(Path, "replace", replace_or_interrupt)
                self.make_worker().attempt_job(self.job)
        assert self.make_worker().attempt_job(self.job).status == "done"
        assert "width 36" in (self.job.output_directory / "a.csv").read_text("utf-8")

    def test_an_output_from_other_settings_does_not_count(self):
        self.make_worker(level="word", formats=("json",)).attempt_job(self.job)
        assert self.make_worker(level="word").get_skipped_outcome(self.job) is None

    def test_a_full_disk_stops_the_batch_and_leaves_no_partial_file(self, monkeypatch):
        def write_to_full_disk(writer, result, path):
            path.write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device")

        before = read_tree(self.job.output_directory)
        with monkeypatch.context() as patch, pytest.raises(InputError, match="No space left"):
            patch.setattr(CsvWriter, "write", write_to_full_disk)
            self.make_worker(redo=True).attempt_job(self.job)
        after = read_tree(self.job.output_directory)
        assert after.keys() == before.keys() and after["a.csv"] == before["a.csv"]
        assert self.make_worker().get_skipped_outcome(self.job) is None

    def test_another_videos_outputs_are_not_replaced(self, tmp_path, capsys):
        arguments = make_spot_arguments(
            tmp_path,
            write_width_clip(tmp_path / "other/a.mp4", 34),
            "-o",
            self.job.output_directory,
        )
        assert main(arguments) == 1
        assert f"it is the output of {self.job.source}" in capsys.readouterr().err
        assert main([*arguments, "--redo"]) == 0
        assert (
            Path(read_result(self.job.output_directory / "a.json").source.path).parent.name
            == "other"
        )
