"""A training checkpoint of release 0.1.0 still loads and resumes.

That release wrote `released_checkpoint.zip`: a prepared video, and the checkpoint after two
iterations of `released_checkpoint_config.py` on it. Just before it was saved, each parameter and
its optimizer state were filled with the value of `get_fill_value`, so that the file compresses.
"""

import runpy
import shutil
import sys
from pathlib import Path
from zlib import crc32

import pytest
import torch

from vtspot.apis import init_model
from vtspot.engine import Runner, read_checkpoint

CONFIG = str(Path(__file__).with_name("released_checkpoint_config.py"))
TRAIN_SCRIPT = str(Path(__file__).parents[2] / "tools/train.py")


@pytest.fixture(autouse=True)
def released_run(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("released_checkpoint.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


def get_fill_value(parameter_name):
    return (crc32(parameter_name.encode()) % 9973 + 1) / 1e6


def test_weights_load_for_inference():
    for name, parameter in init_model(CONFIG, "run/iter_2.pth").named_parameters():
        assert torch.all(parameter == get_fill_value(name)), name


def test_training_resumes_with_each_parameter_s_optimizer_state(monkeypatch):
    """Optimizer state is stored by index, so it depends on the order of a model's parameters."""
    resume, restored_names = Runner.resume, set()

    def resume_and_check_state(runner, *args, **kwargs):
        resume(runner, *args, **kwargs)
        assert runner.iter == 2
        for name, parameter in runner.model.named_parameters():
            for value in runner.optim_wrapper.optimizer.state.get(parameter, {}).values():
                if torch.is_tensor(value) and value.ndim:
                    assert torch.all(value == get_fill_value(name)), name
                    restored_names.add(name)

    monkeypatch.setattr(Runner, "resume", resume_and_check_state)
    monkeypatch.setenv("LOCAL_RANK", "0")
    monkeypatch.setattr(sys, "argv", ["train.py", CONFIG, "--work-dir", "run", "--resume"])
    runpy.run_path(TRAIN_SCRIPT, run_name="__main__")
    stored, resumed = read_checkpoint("run/iter_2.pth"), read_checkpoint("run/iter_3.pth")
    assert len(restored_names) == len(stored["optimizer"]["state"]) > 0
    assert resumed["meta"]["iter"] == 3
