import cv2
import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmengine.registry import DefaultScope

from tests.materials import write_materials
from vtspot.datasets import RenderedWordBatches, WordBatches
from vtspot.datasets.caseless import CaselessText
from vtspot.engine import Runner
from vtspot.io.word_crops import write_word_crops


def encode_crop(width):
    return cv2.imencode(".jpg", np.full((16, width), 255, np.uint8))[1].tobytes(), str(width)


@pytest.mark.parametrize("test_mode", [True, False])
def test_epoch_holds_each_crop_as_often_as_its_source_repeats(tmp_path, test_mode):
    write_word_crops(tmp_path / "a", map(encode_crop, range(20, 60)))
    write_word_crops(tmp_path / "b", [encode_crop(100)])
    batches = WordBatches([(tmp_path / "a", 1), (tmp_path / "b", 3)], 300, test_mode)
    widths = []
    for index in range(len(batches)):
        inputs, content_widths, texts, strengths = batches[index].values()
        assert (strengths == 1).tolist() == [text == "100" for text in texts]
        assert len(inputs) * inputs.shape[2] <= 300
        for pixels, width, text in zip(inputs, content_widths.tolist(), texts, strict=True):
            assert width == pytest.approx(2 * int(text), rel=0 if test_mode else 0.21)
            assert (pixels[:, :width] == 255).all() and inputs.shape[2] - width < 12
            widths.append(int(text))
    assert sorted(widths) == [*range(20, 60), 100, 100, 100]


def test_rendered_batches_have_the_real_ratio_and_a_bounded_buffer(tmp_path):
    np.random.seed(0)
    write_word_crops(tmp_path / "cased", map(encode_crop, range(20, 50)))
    write_word_crops(tmp_path / "caseless", map(encode_crop, range(50, 80)))
    dataset = RenderedWordBatches(
        write_materials(tmp_path),
        real=[tmp_path / "cased"],
        real_caseless=[tmp_path / "caseless"],
        real_ratio=0.25,
        columns=900,
        render_count=1,
        buffer_size=40,
    )
    batches = [dataset[index] for index in range(150)]
    texts = np.array([text for batch in batches for text in batch["texts"]], object)
    is_real = torch.cat([batch["strengths"] == 1 for batch in batches]).numpy()
    assert is_real.mean() == pytest.approx(0.25, 0.3)
    assert "HARBOUR" in texts
    assert all(isinstance(text, CaselessText) == (int(text) >= 50) for text in texts[is_real])
    assert all((batch["inputs"].shape[2] - batch["widths"] < 12).all() for batch in batches)
    assert dataset.rendered.count < 60


def test_external_config_inherits_the_recognizer_loader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_word_crops(tmp_path / "data/shipped/words/val", [encode_crop(30)])
    (tmp_path / "mine.py").write_text('_base_ = "vtspot::builtin/train/builtin_rec.py"')
    with DefaultScope.overwrite_default_scope("vtspot"):
        [batch] = Runner.build_dataloader(Config.fromfile("mine.py").val_dataloader)
    assert batch["texts"] == ["30"]
