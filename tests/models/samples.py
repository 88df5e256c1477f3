"""Tiny models, and data samples as the Runner collates them."""

import cv2
import numpy as np
import torch
from mmdet.structures import DetDataSample, TrackDataSample
from mmengine.config import Config
from mmengine.structures import InstanceData

from vtspot import config_path
from vtspot.geometry.polygons import get_bounds
from vtspot.geometry.rotated import boxes_to_polygons
from vtspot.registry import MODELS
from vtspot.structures import Frame

TINY = {
    "backbone": dict(
        _delete_=True,
        type="mmdet.ResNet",
        depth=18,
        stem_channels=8,
        base_channels=8,
        num_stages=2,
        strides=(1, 2),
        dilations=(1, 1),
        out_indices=(0, 1),
    ),
    "neck": dict(in_channels=[16], out_channels=32, norm_cfg=dict(num_groups=4), num_outs=2),
    "layer_sizes": dict(
        embed_dims=32, feedforward_channels=64, num_heads=2, num_levels=2, dropout=0.0
    ),
    "encoder": dict(num_layers=1, strides=[8]),
    "decoder.num_layers": 2,
    "precision": "fp32",
    "test_cfg": dict(short_side=64, max_size=128),
}
TINY_TRANSDETR = {
    "decoder.num_queries": 6,
    "recognizer": dict(in_channels=[8, 32], channels=32, bins=(2, 8)),
    "checkpoint_frames": False,
}
TINY_TESTR = {"guidance.num_queries": 5, "decoder.max_length": 6}
KEEP_ALL = {"track_sampler": dict(min_iou=0, max_angle_error=4, drop_prob=0, false_prob=0)}
PAPER = "transdetr/transdetr_r50_icdar2015.py"
RELEASED = "transdetr/transdetr-released.py"
POLYGON = "testr/testr_r50_polygon_totaltext.py"
BEZIER = "testr/testr_r50_bezier_totaltext.py"


def make_config(name, *changes):
    config = Config.fromfile(config_path(name))
    for change in changes:
        config.merge_from_dict({f"model.{key}": value for key, value in change.items()})
    return config


def make_tiny_config(name, changes=None):
    own = TINY_TESTR if name.startswith("testr") else TINY_TRANSDETR
    return make_config(name, TINY, own, changes or {})


def build_tiny_model(name, changes=None):
    torch.manual_seed(0)
    return MODELS.build(make_tiny_config(name, changes).model)


def perturb_weights(model):
    """Give the heads that start at zero some weight, so that outputs depend on the input."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    return model.eval()


def make_sample(size, polygons=(), texts=(), ignored=None, ids=None):
    polygons = [np.asarray(polygon, np.float32) for polygon in polygons]
    gt = InstanceData(
        polygons=[polygon.ravel() for polygon in polygons],
        bboxes=torch.tensor(np.array([get_bounds(polygon) for polygon in polygons]))
        .float()
        .view(-1, 4),
        texts=list(texts),
        ignored=torch.tensor(ignored or [False] * len(polygons), dtype=torch.bool),
        instances_ids=torch.tensor(ids or range(len(polygons)), dtype=torch.long),
    )
    return DetDataSample(metainfo=dict(img_shape=size, ori_shape=size), gt_instances=gt)


def compute_clip_loss(model, images, samples):
    clip = TrackDataSample()
    clip.video_data_samples = samples
    return model(make_batch(model, images)[None], [clip], mode="loss")


def make_batch(model, images):
    return torch.cat([model.normalize_image(image) for image in images])


def make_frames(images):
    return [Frame(index, index / 10, (index + 1) / 10, image) for index, image in enumerate(images)]


def render_text(text, width, height):
    """Return white text on gray, (height, width, 3)."""
    (text_width, text_height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 2, 6)
    image = np.full((text_height + 16, text_width + 8, 3), 90, np.uint8)
    cv2.putText(image, text, (4, text_height + 8), cv2.FONT_HERSHEY_SIMPLEX, 2, (255, 255, 255), 6)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def render_words(words, size=(64, 96)):
    """Draw {id: (text, rotated box)}, and return the image and its data sample."""
    image = np.zeros((*size, 3), np.uint8)
    for text, (x, y, width, height, angle) in words.values():
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), -np.degrees(angle), 1)
        matrix[:, 2] += x - width / 2, y - height / 2
        image |= cv2.warpAffine(render_text(text, width, height), matrix, size[::-1])
    boxes = np.array([box for _, box in words.values()], np.float32).reshape(-1, 5)
    return image, make_sample(
        size, boxes_to_polygons(boxes), [w[0] for w in words.values()], ids=list(words)
    )


def get_targets(model, samples):
    return [model.get_targets(sample) for sample in samples]


def overfit(model, losses, steps, rate=3e-3):
    optimizer = torch.optim.AdamW(model.parameters(), rate, betas=(0.9, 0.95), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rate, total_steps=steps, pct_start=0.15, cycle_momentum=False
    )
    for _ in range(steps):
        optimizer.zero_grad()
        sum(losses().values()).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    return model.eval()
