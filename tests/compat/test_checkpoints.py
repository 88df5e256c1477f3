"""After `import vtspot.engine`, mmengine loads all that it loaded before."""

from fractions import Fraction

import pytest
import torch
from mmengine.logging import HistoryBuffer
from mmengine.runner import CheckpointLoader

from vtspot.engine import read_checkpoint
from vtspot.errors import InputError


@pytest.mark.filterwarnings("ignore:Environment variable")
def test_users_opt_out_of_weights_only_applies_to_mmengine_alone(tmp_path, monkeypatch):
    path = str(tmp_path / "other.pth")
    torch.save(dict(meta=Fraction(1, 3)), path)
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    assert CheckpointLoader.load_checkpoint(path)["meta"] == Fraction(1, 3)
    with pytest.raises(InputError, match="unsafe"):
        read_checkpoint(path)


def test_users_allow_list_is_honored_and_left_unchanged(tmp_path):
    path = str(tmp_path / "other.pth")
    torch.save(dict(meta=Fraction(1, 3), history=HistoryBuffer([2.0], [1])), path)
    assert HistoryBuffer not in torch.serialization.get_safe_globals()
    with torch.serialization.safe_globals([Fraction, getattr, HistoryBuffer]):
        before = set(torch.serialization.get_safe_globals())
        assert CheckpointLoader.load_checkpoint(path)["history"].mean() == 2
        assert set(torch.serialization.get_safe_globals()) == before
