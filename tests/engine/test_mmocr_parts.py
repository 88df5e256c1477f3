import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmengine.hub import get_config
from mmengine.registry import DefaultScope
from mmocr.apis import TextRecInferencer

from vtspot import config_path
from vtspot.engine import MMOCRDetector, MMOCRRecognizer, write_weights
from vtspot.errors import InputError
from vtspot.registry import MODELS
from vtspot.tracking.build import build_light

EXAMPLE = Config.fromfile(config_path("mmocr/mmocr-dbnet-crnn.py")).model


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Seeded weights under the names of MMOCR's released files."""
    directory, paths = tmp_path_factory.mktemp("mmocr"), {}
    torch.manual_seed(0)
    for part in "detector", "recognizer":
        config = get_config(EXAMPLE[part].config, pretrained=True)
        with DefaultScope.overwrite_default_scope("mmocr"):
            weights = MODELS.build(config.model).state_dict()
        paths[part] = directory / config.model_path.rpartition("/")[2]
        torch.save(dict(state_dict=weights, meta={}), paths[part])
    return paths


def test_example_config_matches_the_mmocr_inferencer(released):
    spotter = build_light(EXAMPLE, released["detector"].parent)
    assert isinstance(spotter.detector, MMOCRDetector)
    rng = np.random.default_rng(0)
    crops = [rng.integers(0, 256, (32, width, 3), np.uint8) for width in (40, 150)]
    config = get_config(EXAMPLE.recognizer.config)
    with DefaultScope.overwrite_default_scope("mmocr"):
        reference = TextRecInferencer(config, str(released["recognizer"]))(
            crops, progress_bar=False
        )
    expected = [(one["text"], pytest.approx(one["scores"])) for one in reference["predictions"]]
    assert [(one.text, one.score) for one in spotter.recognizer(crops)] == expected
    assert spotter.recognizer([]) == []


def test_another_model_s_weights_and_an_unknown_config_are_refused(tmp_path):
    write_weights(dict(weight=torch.ones(1)), tmp_path / "other.safetensors")
    with pytest.raises(InputError, match="does not fit"):
        MMOCRRecognizer(EXAMPLE.recognizer.config, "other.safetensors", tmp_path)
    with pytest.raises(InputError, match="no such config"):
        MMOCRDetector("mmocr::textdet/absent.py")
