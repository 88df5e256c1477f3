from types import SimpleNamespace

import pytest
from mmcv.transforms import RandomApply
from mmengine.dataset import ConcatDataset, pseudo_collate
from mmengine.logging import MessageHub
from torch.utils.data import DataLoader

from tests.prepared_data import write_bar_images, write_bar_video
from vtspot.datasets import ImageTextDataset, VideoTextDataset
from vtspot.datasets.transforms import LoadClip, PackClipInputs, PseudoClip
from vtspot.engine import ClipLengthHook, SaveResultsHook
from vtspot.errors import InputError, UsageError
from vtspot.structures import SourceInfo, VideoResult


@pytest.fixture
def runner(tmp_path):
    write_bar_video(tmp_path, "video", 2)
    write_bar_images(tmp_path, 2)
    pseudo = [LoadClip(), RandomApply(PseudoClip(), prob=1), PackClipInputs()]
    parts = [
        VideoTextDataset(str(tmp_path), pipeline=[LoadClip(), PackClipInputs()]),
        ImageTextDataset(data_root=str(tmp_path), pipeline=pseudo),
    ]
    loader = DataLoader(
        ConcatDataset(parts),
        batch_size=2,
        collate_fn=pseudo_collate,
        num_workers=1,
        persistent_workers=True,
    )
    return SimpleNamespace(train_dataloader=loader, message_hub=MessageHub("hooks"), epoch=0)


def test_real_and_pseudo_clips_lengthen_under_a_running_worker(runner):
    hook, lengths = ClipLengthHook([2, 3, 5], milestones=[1, 3]), []
    hook.before_train(runner)
    for runner.epoch in range(4):
        hook.before_train_epoch(runner)
        lengths.append({len(clip) for batch in runner.train_dataloader for clip in batch["inputs"]})
    assert lengths == [{2}, {3}, {3}, {5}]


def test_batch_that_straddles_a_change_is_truncated_to_one_length(runner):
    hook, dataset = ClipLengthHook([2, 4], [10], by_epoch=False), runner.train_dataloader.dataset
    hook.before_train(runner)
    items = []
    for runner.iter in 9, 10:
        hook.before_train_epoch(runner)
        items.append(dataset[0])
    assert [len(item["inputs"]) for item in items] == [2, 4]
    batch = pseudo_collate(items)
    hook.before_train_iter(runner, 0, batch)
    assert [len(clip) for clip in batch["inputs"] + batch["data_samples"]] == [2] * 4


def test_schedule_with_too_few_lengths_is_refused():
    with pytest.raises(UsageError, match="one more length"):
        ClipLengthHook([2, 3], [1, 2])


def test_results_with_the_same_stem_do_not_overwrite_each_other(tmp_path):
    first, second = (VideoResult(SourceInfo(f"{part}/clip.mp4")) for part in "ab")
    with pytest.raises(InputError, match=r"b/clip\.mp4: its result would replace that of a/"):
        SaveResultsHook(tmp_path).after_test_iter(None, 0, outputs=[first, first, second])
