import numpy as np
import pytest
import torch
from mmengine.config import Config

from tests.models.samples import render_words
from vtspot import config_path
from vtspot.apis import draw_result, inference_spotter, init_model

IMAGE = render_words({0: ("MARKET", (140, 80, 150, 32, 0.0))}, (288, 512))[0]


@pytest.mark.parametrize("name", ["transdetr-nano", "testr-nano", "builtin"])
def test_image_and_frames_are_spotted_and_drawn(name):
    model = init_model(name)
    for source, frame_count in (IMAGE, 1), (np.stack([IMAGE] * 3), 3):
        result = inference_spotter(model, source)
        assert [(each.text, each.frame_count) for each in result.tracks] == [
            ("MARKET", frame_count)
        ]
        drawn = np.stack(list(draw_result(result, source)))
        assert len(drawn) == frame_count
        # The frames are gray, and the word lies in their upper left quarter.
        colored = np.ptp(drawn, axis=3) > 50
        assert colored[:, :144, :256].any(axis=(1, 2)).all()
        assert not colored[:, 144:].any()


def test_cfg_options_change_the_model_but_not_the_given_config():
    config = Config.fromfile(config_path("testr/testr-nano.py"))
    model = init_model(config, cfg_options={"model.test_cfg.score_threshold": 1.0})
    assert isinstance(model, torch.nn.Module) and not model.training
    assert not inference_spotter(model, IMAGE).tracks
    assert config.model.test_cfg.score_threshold == 0.5
