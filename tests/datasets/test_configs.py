from pathlib import Path

import pytest
from mmengine.config import Config

from tests.prepared_data import write_bar_images, write_bar_video
from vtspot import config_path
from vtspot.registry import DATASETS, METRICS


@pytest.mark.parametrize(
    "path", sorted(Path(config_path("_base_/datasets")).glob("*.py")), ids=lambda path: path.stem
)
def test_each_data_set_reads_its_own_directory(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mmengine.dataset.base_dataset.gc.collect", lambda: None)  # Slow.
    for name, part in Config.fromfile(path).items():
        assert name.startswith(f"{path.stem}_")
        if name.endswith("_evaluator"):
            assert METRICS.build(part).rules == part.rules
            continue
        assert Path(part.data_root).parent == Path("data", path.stem)
        write_bar_images(part.data_root, 1)
        write_bar_video(part.data_root, "bar", 1)
        dataset = DATASETS.build(part)
        assert (len(dataset), dataset.test_mode) == (1, name.endswith("_test"))
