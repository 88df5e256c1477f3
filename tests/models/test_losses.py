import math

import pytest
import torch
from mmengine.structures import InstanceData

from tests.models.samples import PAPER, POLYGON, make_config
from vtspot.models.losses import AngleLoss, CTCTextLoss, EndedTextLoss, PaddedTextLoss
from vtspot.models.losses.set_loss import normalize_losses
from vtspot.models.task_modules import TrackSampler
from vtspot.ocr.alphabet import Alphabet
from vtspot.registry import MODELS

LN2 = math.log(2)
# The weighted focal loss of a probability of one half.
POSITIVE, NEGATIVE = 2 * 0.25 * 0.25 * LN2, 2 * 0.75 * 0.25 * LN2
LEFT, RIGHT, BELOW = [0.1, 0.1, 0.3, 0.2], [0.6, 0.1, 0.8, 0.2], [0.1, 0.7, 0.3, 0.8]


@pytest.fixture(scope="module")
def box_loss():
    return MODELS.build(make_config(PAPER).model.box_loss)


def make_instances(boxes, angles=None, ignored=None, ids=None):
    count = len(boxes)
    return InstanceData(
        bboxes=torch.tensor(boxes).view(-1, 4),
        angles=torch.tensor(angles or [0.0] * count),
        scores=torch.zeros(count, 1),
        labels=torch.zeros(count, dtype=torch.long),
        ignored=torch.tensor(ignored or [False] * count, dtype=torch.bool),
        instances_ids=torch.tensor(ids or range(count), dtype=torch.long),
    )


def approx_losses(losses):
    return pytest.approx({name: float(loss) for name, loss in losses.items()}, abs=1e-5)


def test_box_losses_by_hand(box_loss):
    predictions = make_instances([RIGHT, [0.2, 0.1, 0.4, 0.2]], angles=[math.pi / 3] * 2)
    matches = box_loss.match([predictions], make_instances([LEFT]))[0]
    assert matches.tolist() == [-1, 0]
    assert approx_losses(box_loss(predictions, [make_instances([LEFT])], [matches])) == dict(
        loss_cls=POSITIVE + NEGATIVE,
        loss_bbox=5 * 0.1,
        loss_iou=2 * (1 - 1 / 3),
        loss_angle=10 * (1 - 0.5),
    )


def test_point_losses_by_hand():
    loss = MODELS.build(make_config(POLYGON).model.outline_loss)
    predictions, gt = make_instances([LEFT, LEFT]), make_instances([LEFT])
    gt.points = torch.full((1, 16, 2), 0.5)
    predictions.points = torch.tensor([0.7, 0.51]).view(2, 1, 1).expand(2, 16, 2)
    predictions.scores = torch.zeros(2, 16)
    losses = loss(predictions, [gt], loss.match([predictions], gt))
    assert approx_losses(losses) == dict(loss_cls=POSITIVE + NEGATIVE, loss_points=5 * 32 * 0.01)


def test_angle_decides_between_equal_boxes(box_loss):
    predictions, gt = (
        make_instances([LEFT, LEFT], [0.1, 3.0]),
        make_instances([LEFT, LEFT], [-3.1, 0.0]),
    )
    assert box_loss.match([predictions], gt).tolist() == [[1, 0]]
    assert AngleLoss("l1")(torch.tensor(3.0), torch.tensor(-3.0)) == pytest.approx(2 * math.pi - 6)


def test_text_query_keeps_its_text_despite_lower_cost_queries(box_loss):
    predictions, gt = (
        make_instances([LEFT, BELOW, RIGHT, BELOW]),
        make_instances([LEFT, BELOW], ids=[7, 8]),
    )
    # The third query holds text 7 and lies far from it. The fourth's text is absent.
    matches = box_loss.match([predictions], gt, torch.tensor([-1, -1, 7, 9]))
    assert matches.tolist() == [[-1, 1, 0, -1]]


def test_ignored_text_is_neither_a_target_nor_a_negative(box_loss):
    predictions = make_instances([[0.1, 0.1, 0.3, 0.25], [0.1, 0.1, 0.15, 0.2], RIGHT])
    gt = make_instances([LEFT], ignored=[True])
    losses = box_loss(predictions, [gt], box_loss.match([predictions], gt))
    assert approx_losses(losses) == dict(loss_cls=NEGATIVE, loss_bbox=0, loss_iou=0, loss_angle=0)


def test_ignored_region_applies_only_to_its_own_image(box_loss):
    gts = [make_instances([LEFT], ignored=[True]), make_instances([RIGHT])]
    matches = [torch.tensor([-1]), torch.tensor([-1, 0])]
    losses = box_loss(make_instances([LEFT, LEFT, RIGHT]), gts, matches)
    assert approx_losses(losses) == dict(
        loss_cls=NEGATIVE + POSITIVE, loss_bbox=0, loss_iou=0, loss_angle=0
    )


def test_each_layer_is_matched_separately(box_loss):
    layers = [make_instances([LEFT, RIGHT]), make_instances([RIGHT, LEFT])]
    assert box_loss.match(layers, make_instances([LEFT])).tolist() == [[0, -1], [-1, 0]]


def test_clip_is_normalized_once_by_all_its_texts():
    gts = [
        make_instances([LEFT]),
        make_instances([]),
        make_instances([LEFT] * 4, ignored=[0, 0, 0, 1]),
    ]
    terms = [{"loss": torch.tensor(each)} for each in (1.0, 2.0, 9.0)]
    assert approx_losses(normalize_losses(terms, gts)) == dict(loss=12 / 4)
    assert approx_losses(normalize_losses(terms, [make_instances([])])) == dict(loss=12)


def test_text_losses_by_hand():
    # Three steps over "a", unknown and blank.
    logits = torch.tensor([[[0.5, 0.25, 0.25], [0.125, 0.125, 0.75], [0.25, 0.25, 0.5]]]).log()
    assert PaddedTextLoss(4)(logits, [[0]]) == pytest.approx(-4 * math.log(0.5 * 0.75 * 0.5) / 3)
    assert EndedTextLoss()(logits, [[0]]) == pytest.approx(-math.log(0.5 * 0.75) / 2)
    paths = 0.5 * 0.125 + 0.5 * 0.75 + 0.25 * 0.125
    assert CTCTextLoss()(logits[:, :2], [[0]]) == pytest.approx(-math.log(paths))


@pytest.mark.parametrize(
    ("loss", "longest", "too_long"),
    [
        (PaddedTextLoss(), "abb", "abab"),
        (EndedTextLoss(), "ab", "aba"),
        (CTCTextLoss(), "aba", "abb"),
    ],
)
def test_word_that_is_too_long_is_reported_and_not_truncated(loss, longest, too_long):
    with pytest.warns(UserWarning, match=f"'{too_long}' is too long"):
        rows, words = loss.encode_texts([too_long, "", longest], Alphabet("ab"), steps=3)
    assert (rows, words) == ([2], [Alphabet("ab").encode(longest)])


@pytest.mark.parametrize(
    ("drop", "false", "expected"), [(0, 0, [0, 3]), (1, 1, []), (0, 1, [0, 3, 4])]
)
def test_track_sampler_selects_propagated_queries(drop, false, expected):
    # A good track, one with low IoU, one with a wrong angle, one absent, and two empty queries.
    predictions = make_instances(
        [LEFT, LEFT, BELOW, LEFT, LEFT, BELOW], angles=[0.4, 0, 0.6, 0, 0, 0]
    )
    matches, ids = torch.tensor([0, 1, 2, -1, -1, -1]), torch.tensor([0, 1, 2, 9, -1, -1])
    sampler = TrackSampler(drop_prob=drop, false_prob=false)
    kept = sampler(predictions, make_instances([LEFT, RIGHT, BELOW]), matches, ids)
    assert kept.nonzero()[:, 0].tolist() == expected
