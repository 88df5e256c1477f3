"""The shipped configs' validation, on tiny data and models."""

import json

import cv2
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.models.samples import PAPER, POLYGON, make_config, make_tiny_config
from tests.prepared_data import write_bar_images, write_bar_video
from vtspot.engine import Runner
from vtspot.engine.validation import apply_holdout
from vtspot.errors import UsageError

COCOTEXT, PRETRAINER = "transdetr/transdetr_r50_cocotext.py", "nano/train/nano-pretrain.py"


@pytest.fixture(scope="module")
def data_root(tmp_path_factory):
    directory = tmp_path_factory.mktemp("train")
    write_bar_images(directory, 3)
    for name in "ab":
        write_bar_video(directory, name, 2)
    return str(directory)


@pytest.fixture
def build_runner(data_root, tmp_path):
    def build(name, options=None):
        config = make_config(name) if name == PRETRAINER else make_tiny_config(name)
        pipeline = config.train_dataloader.dataset.pipeline
        pseudo_clip = [dict(type="PseudoClip")] if name == COCOTEXT else []
        config.train_cfg = dict(by_epoch=False, max_iters=2, val_interval=1)
        config.merge_from_dict(
            {
                "work_dir": str(tmp_path),
                "load_from": None,
                "log_level": "WARNING",
                "log_processor.by_epoch": False,
                "param_scheduler": None,
                "default_hooks.checkpoint.by_epoch": False,
                "model.test_cfg": dict(short_side=64, max_size=128),
                "train_dataloader.num_workers": 0,
                "train_dataloader.dataset.data_root": data_root,
                "train_dataloader.dataset.pipeline": [pipeline[0], *pseudo_clip, pipeline[-1]],
            }
        )
        config.merge_from_dict(options or {})
        return Runner.from_cfg(config)

    return build


@pytest.mark.parametrize(
    ("name", "score"),
    [
        (PAPER, "spotting/idf1"),
        (POLYGON, "spotting/f"),
        (COCOTEXT, "spotting/f"),
        (PRETRAINER, "spotting/f"),
    ],
)
@pytest.mark.filterwarnings("ignore:a text")
def test_training_validates_on_a_holdout_and_keeps_the_best(name, score, build_runner, tmp_path):
    backends = [dict(type="LocalVisBackend"), dict(type="TensorboardVisBackend")]
    options = {"visualizer.vis_backends": backends, "default_hooks.visualization.enable": True}
    runner = build_runner(name, options)
    runner.train()
    runner.visualizer.close()

    train, val = runner.train_dataloader.dataset, runner.val_dataloader.dataset
    if name == PAPER:
        assert [[video.name for video in each.videos] for each in (train, val)] == [["a"], ["b"]]
    else:
        paths = [
            each.get_data_info(i)["img_path"] for each in (train, val) for i in range(len(each))
        ]
        assert (len(train), len(val), len(set(paths))) == (2, 1, 3)
    assert "targets" in str(next(iter(runner.train_dataloader))["data_samples"][0])
    assert len(list(tmp_path.glob("best_*.pth"))) == 1
    [directory] = tmp_path.glob("*/vis_data")
    assert score in json.loads((directory / "scalars.json").read_text().splitlines()[-1])
    events = EventAccumulator(str(directory)).Reload()
    assert [event.step for event in events.Scalars(score)] == [1, 2]
    assert events.Tags()["images"]
    drawn = cv2.imread(str(min(directory.glob("vis_image/*.png"))))
    assert drawn.shape == (64, 2 * 96, 3)
    assert np.ptp(drawn[:, :96], axis=2).max() > 100  # The ground truth, on a gray image.


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        (PAPER, {"default_hooks.checkpoint.save_best": "idf1"}, "save_best='idf1'.*tracking/idf1"),
        (PAPER, {"val_evaluator.type": "VideoMetric"}, "^val_evaluator: .*VideoMetric"),
        (PAPER, {"val_evaluator.type": "ImageTextMetric"}, "^val_evaluator, on a sample"),
        (PAPER, {"val_evaluator.tasks": ["traking"]}, "^val_evaluator.*traking"),
        (PAPER, {"val_dataloader.dataset.data_root": "absent"}, "^val_dataloader: absent"),
        (PAPER, {"val_cfg.type": "ValLoop"}, r"^val_cfg \(ValLoop\)"),
        (PAPER, {"val_holdout": 5}, "^val_holdout=5"),
        (PAPER, {"model.type": "PerFrameTransDETR", "tracking.cost": 1}, "^tracking: .*cost"),
        (
            POLYGON,
            {"val_dataloader.dataset.pipeline": [dict(type="LoadImageFromFile")]},
            "^val_cfg",
        ),
    ],
)
def test_config_error_names_its_key_before_training(name, options, message, build_runner, tmp_path):
    with pytest.raises(UsageError, match=message):
        build_runner(name, options).train()
    assert not list(tmp_path.glob("*.pth"))


def test_single_video_trains_without_validation(build_runner, tmp_path):
    write_bar_video(tmp_path / "one", "a", 2)
    runner = build_runner(PAPER, {"train_dataloader.dataset.data_root": str(tmp_path / "one")})
    runner.train()
    assert (runner.iter, runner.val_loop) == (2, None)
    assert "without validation" in next(tmp_path.glob("*/*.log")).read_text()


@pytest.mark.parametrize("source", [dict(data_root="data/mine/val"), dict(ann_file="val.json")])
def test_own_validation_set_leaves_the_training_set_whole(source):
    config = make_config(POLYGON)
    config.val_dataloader.dataset.update(source)
    config = apply_holdout(config)
    assert "holdout" not in config.train_dataloader.dataset
    assert config.val_dataloader.dataset.get("data_root", "") == source.get("data_root", "")


def test_mixture_holds_out_of_its_last_data_set():
    config = apply_holdout(make_config("testr/testr_r50_polygon_pretrain.py"))
    assert [each.get("holdout") for each in config.train_dataloader.dataset.datasets] == [
        *[None] * 3,
        0.05,
    ]
    assert config.val_dataloader.dataset.data_root == "data/totaltext/train"


def test_training_on_images_alone_disables_validation_on_videos():
    config = make_config(PAPER)
    config.train_dataloader.dataset.type = "ImageTextDataset"
    with pytest.warns(UserWarning, match="no VideoTextDataset to hold out of"):
        assert apply_holdout(config).val_cfg is None
