"""The Runner on a one-weight model whose loss depends on which samples it saw, and when."""

import pytest
import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.model import BaseModel

from vtspot.engine import Runner, find_latest_checkpoint, read_checkpoint, write_weights
from vtspot.errors import InputError


class LinearModel(BaseModel):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)

    def forward(self, inputs, mode):
        predicted = self.layer(torch.stack(inputs))
        self.dtype = predicted.dtype
        return dict(loss=((predicted - 1) ** 2).mean())

    def adapt_checkpoint(self, weights):
        weights["layer.bias"] = weights.pop("old_bias")
        return ["renamed the bias"]


class CountingDataset(torch.utils.data.Dataset):
    def __init__(self):
        self.metainfo, self.load_count = {}, 0

    def __len__(self):
        return 6

    def __getitem__(self, index):
        self.load_count += 1
        return dict(inputs=torch.tensor([index / 6]))


class InterruptHook(Hook):
    def before_train_iter(self, runner, **_):
        if runner.iter == 8:
            raise KeyboardInterrupt


def make_runner(directory, sampler="InfiniteSampler", wrapper="OptimWrapper", rate=0.1, **options):
    torch.manual_seed(0)
    options.setdefault("randomness", dict(seed=1))
    options.setdefault("train_cfg", dict(by_epoch=False, max_iters=9))
    options.setdefault(
        "param_scheduler", dict(type="MultiStepLR", by_epoch=False, milestones=[3, 8])
    )
    checkpoint_hook = dict(type="CheckpointHook", by_epoch=False, interval=7)
    options.setdefault("default_hooks", dict(checkpoint=checkpoint_hook))
    return Runner(
        LinearModel(),
        str(directory),
        train_dataloader=dict(dataset=CountingDataset(), sampler=dict(type=sampler), batch_size=2),
        optim_wrapper=dict(type=wrapper, optimizer=dict(type="AdamW", lr=rate)),
        default_scope="vtspot",
        log_level="ERROR",
        experiment_name=f"{directory.parent.name}-{directory.name}-{len(options)}",
        **options,
    )


@pytest.mark.parametrize(("sampler", "load_count"), [("InfiniteSampler", 4), ("DefaultSampler", 6)])
def test_resuming_ends_where_an_uninterrupted_run_does_without_reloading(
    tmp_path, sampler, load_count
):
    uninterrupted = make_runner(tmp_path / "uninterrupted", sampler).train()
    with pytest.raises(KeyboardInterrupt):
        make_runner(tmp_path / "interrupted", sampler, custom_hooks=[InterruptHook()]).train()
    # With the default of no seed, the checkpoint alone knows the order of the data.
    options = dict(resume=True, load_from=None, randomness=dict(seed=None))
    runner = make_runner(tmp_path / "interrupted", sampler, **options)
    torch.testing.assert_close(
        runner.train().state_dict(), uninterrupted.state_dict(), rtol=0, atol=0
    )
    assert runner.train_dataloader.dataset.load_count == load_count


class LearningRateLog(Hook):
    def __init__(self):
        self.rates = []

    def before_train_iter(self, runner, **_):
        self.rates += runner.optim_wrapper.get_lr()["lr"]


@pytest.mark.parametrize("by_epoch", [False, True])
@pytest.mark.parametrize(
    "decay",
    [dict(type="LinearLR", start_factor=1, end_factor=0.01), dict(type="CosineAnnealingLR")],
)
def test_resuming_with_a_longer_schedule_follows_that_schedule(decay, by_epoch, tmp_path):
    def train(directory, length, **options):
        log, warm_up = LearningRateLog(), dict(type="LinearLR", by_epoch=False, end=4)
        make_runner(
            tmp_path / directory,
            "DefaultSampler",
            train_cfg={"by_epoch": by_epoch, "max_epochs" if by_epoch else "max_iters": length},
            param_scheduler=[warm_up, dict(decay, by_epoch=by_epoch)],
            default_hooks=dict(checkpoint=dict(type="CheckpointHook", by_epoch=by_epoch)),
            custom_hooks=[log],
            **options,
        ).train()
        return log.rates

    rates = train("extended", 3) + train("extended", 8, resume=True)
    expected = train("long", 8)
    first_resumed = 9 if by_epoch else 3
    assert rates[first_resumed:] == pytest.approx(expected[first_resumed:])


def test_save_that_fails_leaves_the_old_checkpoint_intact(tmp_path, monkeypatch):
    runner = make_runner(tmp_path)
    runner.train()

    def raise_disk_full(checkpoint, path, **_):
        torch.save({}, path)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("mmengine.runner.runner.save_checkpoint", raise_disk_full)
    with pytest.raises(InputError, match="No space left"):
        runner.save_checkpoint(str(tmp_path), "iter_9.pth")
    assert read_checkpoint(tmp_path / "iter_9.pth")["meta"]["iter"] == 9


def test_mixed_precision_on_a_cpu_computes_in_bfloat16(tmp_path):
    model = make_runner(tmp_path, wrapper="BF16OptimWrapper").train()
    assert (model.dtype, model.layer.weight.dtype) == (torch.bfloat16, torch.float32)


def test_bare_weights_start_fine_tuning_but_cannot_be_resumed(tmp_path):
    path = str(tmp_path / "w.safetensors")
    write_weights(dict(old_bias=torch.tensor([5.0])), path)
    assert make_runner(tmp_path, rate=0, load_from=path).train().layer.bias.item() == 5
    with pytest.raises(InputError, match="holds only weights"):
        make_runner(tmp_path, load_from=path, resume=True).train()


def test_resuming_never_runs_a_config_from_the_checkpoint(tmp_path):
    make_runner(tmp_path).train()
    checkpoint = read_checkpoint(tmp_path / "iter_7.pth")
    checkpoint["meta"]["config"] = "raise SystemExit"
    torch.save(checkpoint, tmp_path / "old.pth")
    runner = make_runner(tmp_path, resume=True, load_from=str(tmp_path / "old.pth"))
    runner.train()
    assert runner.iter == 9


def test_config_in_the_work_directory_is_left_as_written(tmp_path):
    (tmp_path / "mine.py").write_text("rate = 0.1  # Tuned manually.\n")
    make_runner(tmp_path, cfg=Config.fromfile(tmp_path / "mine.py"))
    assert "Tuned manually" in (tmp_path / "mine.py").read_text()


def test_copied_directory_resumes_from_its_own_checkpoint(tmp_path):
    (tmp_path / "copy").mkdir()
    for name in "iter_9.pth", "copy/iter_9.pth":
        (tmp_path / name).touch()
    (tmp_path / "copy/last_checkpoint").write_text(str(tmp_path / "iter_9.pth"))
    assert find_latest_checkpoint(tmp_path / "copy") == str(tmp_path / "copy/iter_9.pth")


@pytest.mark.parametrize("recorded", [None, "", "/moved/away/iter_10.pth"])
def test_latest_checkpoint_is_found_when_its_record_is_missing_or_stale(tmp_path, recorded):
    if recorded is not None:
        (tmp_path / "last_checkpoint").write_text(recorded)
    assert find_latest_checkpoint(tmp_path) is None
    for name in "iter_10.pth", "iter_9.pth", ".iter_11.partial.pth":
        (tmp_path / name).touch()
    assert find_latest_checkpoint(tmp_path) == str(tmp_path / "iter_10.pth")
