import argparse
import pathlib

import numpy as np
import pytest
import torch
from mmengine.logging import HistoryBuffer
from mmengine.runner import load_checkpoint

from vtspot.engine import load_weights, read_checkpoint, write_weights
from vtspot.engine.checkpoints import fetch_checkpoint
from vtspot.errors import InputError


class FileCreator:
    """Creates a file if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return pathlib.Path.touch, (self.path,)


class AttributeLookup:
    def __reduce__(self):
        return getattr, (HistoryBuffer, "__init__")


def test_training_state_is_read(tmp_path):
    stored = dict(
        history=HistoryBuffer([1.0, 3.0], [1, 1]),
        args=argparse.Namespace(rate=0.1),
        score=np.float32(0.5),
    )
    torch.save(stored, tmp_path / "a.pth")
    read = read_checkpoint(tmp_path / "a.pth")
    assert (read["history"].statistics("mean"), read["args"].rate, read["score"]) == (2, 0.1, 0.5)


def test_other_objects_are_refused_without_unpickling(tmp_path):
    for unsafe in FileCreator(tmp_path / "touched"), AttributeLookup():
        torch.save(dict(state_dict={}, meta=unsafe), tmp_path / "a.pth")
        with pytest.raises(InputError, match=r"a\.pth: .*unsafe"):
            fetch_checkpoint(tmp_path / "a.pth")
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("name", ["a.pth", "a.safetensors"])
def test_missing_empty_or_truncated_file_is_named(tmp_path, name):
    path = tmp_path / name
    with pytest.raises(InputError, match="no such file"):
        read_checkpoint(path)
    save = torch.save if name.endswith("pth") else write_weights
    save(dict(weight=torch.ones(999)), path)
    for content in path.read_bytes()[:2000], b"", b"<html>Not found</html>":
        path.write_bytes(content)
        with pytest.raises(InputError, match=f"{name}: is not a checkpoint"):
            read_checkpoint(path)


def test_safetensors_keep_tied_weights_and_values_too_large_for_16_bits(tmp_path):
    layer = torch.nn.BatchNorm1d(2)
    layer.running_var.fill_(1e6)
    layer.running_mean.fill_(1 / 3)
    write_weights(torch.nn.Sequential(layer, layer).state_dict(), tmp_path / "w.safetensors", True)
    model = torch.nn.Sequential(torch.nn.BatchNorm1d(2), torch.nn.BatchNorm1d(2))
    load_checkpoint(model, str(tmp_path / "w.safetensors"), strict=True)
    assert model[1].running_var.tolist() == [1e6, 1e6]
    assert model[1].running_mean.tolist() == [0.333251953125] * 2


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (dict(weight=torch.ones(1, 2)), "1 missing tensors, such as bias"),
        (dict(weight=torch.ones(1, 3), bias=torch.ones(1)), "size mismatch for weight"),
        (dict(weight=torch.ones(1, 2), bias=torch.ones(1), more=torch.ones(1)), "1 unexpected"),
    ],
)
def test_mismatched_weights_are_refused(weights, message):
    with pytest.raises(InputError, match=f"a.pth: does not fit the model: {message}"):
        load_weights(torch.nn.Linear(2, 1), dict(state_dict=weights), "a.pth")
