import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import Mock

import pytest

from tests.width_spotter import (
    make_spot_arguments,
    read_tree,
    start_spot,
    wait_for_blocked_worker,
    write_width_clip,
)
from vtspot.apis.batch import JobConfig
from vtspot.apis.batch.cluster import run_on_ray
from vtspot.cli import main

pytest.importorskip("ray")

HEAD = """
import sys, ray
cluster = ray.init("local", num_cpus=1, include_dashboard=False, log_to_driver=False,
                   _temp_dir=sys.argv[1],
                   _node_ip_address="127.0.0.1", object_store_memory=80 * 2**20)
print(cluster.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A one-node cluster bound to loopback."""
    # Without this file the head asks the cloud metadata addresses, even with usage stats off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("HOME", str(tmp_path))
    # With this, on any system, Ray takes 127.0.0.1 and does not resolve its external address.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("GATES", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    # pytest's own directories are too deep for the path of a socket.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        with subprocess.Popen([sys.executable, "-c", HEAD, directory], **pipes) as head:
            address = head.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield address


def test_a_cluster_that_loses_a_worker_gives_the_same_outputs(tmp_path, cluster):
    tree = tmp_path / "tree"
    for number in range(4):
        write_width_clip(tree / f"{number % 2}/{number}.mp4", 32 + 2 * number)
    (tree / "broken.mp4").touch()
    (tmp_path / "34").touch()
    process = start_spot(tmp_path, "tree", "-o", "remote", "--ray", cluster, cwd=tmp_path)
    os.kill(wait_for_blocked_worker(tmp_path), signal.SIGKILL)
    summary, errors = process.communicate(timeout=300)
    assert process.returncode == 1 and "4 done, 0 skipped, 0 incomplete, 1 failed" in summary
    assert "broken.mp4: the file is empty" in errors
    start_spot(tmp_path, tree, "-o", tmp_path / "local").communicate()
    assert read_tree(tmp_path / "remote") == read_tree(tmp_path / "local")


def test_ray_never_starts_a_cluster_of_its_own(tmp_path):
    video = write_width_clip(tmp_path / "a.mp4", 32)
    assert main(make_spot_arguments(tmp_path, video, "-o", tmp_path, "--ray", "local")) == 2


@pytest.fixture
def spot_on_ray(tmp_path, capsys):
    def run_command(address, *options):
        video = write_width_clip(tmp_path / "a.mp4", 32)
        status = main(
            make_spot_arguments(tmp_path, video, "-o", tmp_path, "--ray", address, *options)
        )
        [line] = capsys.readouterr().err.splitlines()
        return status, line

    return run_command


@pytest.mark.parametrize("error_type", [RuntimeError, ConnectionAbortedError])
def test_version_mismatch_gives_one_line(spot_on_ray, monkeypatch, error_type):
    message = "Version mismatch: The cluster was started with:\n    Ray: 2.9.0\nThis process..."
    monkeypatch.setattr("ray.init", Mock(side_effect=error_type(message)))
    status, line = spot_on_ray("127.0.0.1:1")
    assert status == 1 and "Version mismatch" in line and "Ray: 2.9.0" in line


def test_client_address_without_grpc_names_the_remedy(spot_on_ray, monkeypatch):
    monkeypatch.setattr("ray.init", Mock(side_effect=AssertionError))
    monkeypatch.setitem(sys.modules, "grpc", None)
    status, line = spot_on_ray("ray://127.0.0.1:1")
    assert status == 2 and "ray[client]" in line


def test_gpu_worker_is_reused_between_tasks(monkeypatch):
    monkeypatch.setattr("ray.init", Mock())
    monkeypatch.setattr("ray.remote", remote := Mock())
    assert list(run_on_ray([], JobConfig(device="cuda"), "127.0.0.1:1")) == []
    assert remote.call_args_list[0].kwargs.items() >= dict(num_gpus=1, max_calls=0).items()
