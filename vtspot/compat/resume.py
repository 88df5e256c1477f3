"""What mmengine's Runner gets wrong or does slowly on resuming."""

import copy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice, repeat
from typing import Any

from mmengine.dataset import InfiniteSampler
from mmengine.runner import Runner
from mmengine.runner.loops import _InfiniteDataloaderIterator
from torch.utils.data import DataLoader


def skip_batches(loader: DataLoader, batch_count: int) -> Iterator[Any]:
    """Yield `batch_count` placeholders, then the batches that follow.

    On resuming, the iteration-based loop loads and discards every batch so far.
    """
    sampler, epoch, placeholder_count = loader.sampler, 0, 0
    if isinstance(sampler, InfiniteSampler):
        placeholder_count = batch_count
        sampler.indices = islice(sampler._indices_of_rank(), batch_count * loader.batch_size, None)
    elif hasattr(sampler, "set_epoch"):
        epoch = batch_count // len(loader)
        placeholder_count = epoch * len(loader)
        sampler.set_epoch(epoch)
    batches = _InfiniteDataloaderIterator(loader)
    batches._epoch = epoch
    yield from chain(repeat(None, placeholder_count), batches)


@contextmanager
def follow_configured_schedule(runner: Runner) -> Iterator[None]:
    """Around ``Runner.resume``: if the schedule's length has changed, replay the config's schedule.

    A scheduler's state includes its `end`. A run with a larger `max_iters` would otherwise continue
    at the final learning rate of the shorter one.
    """
    schedulers = runner.param_schedulers if isinstance(runner.param_schedulers, list) else []
    # A scheduler that depends on validation scores cannot be replayed.
    if not schedulers or any(getattr(each, "need_val_args", False) for each in schedulers):
        yield
        return
    initial_states = copy.deepcopy([scheduler.state_dict() for scheduler in schedulers])
    initial_groups = [
        {key: copy.deepcopy(value) for key, value in group.items() if key != "params"}
        for group in runner.optim_wrapper.param_groups
    ]
    yield
    if all(each.end == state["end"] for each, state in zip(schedulers, initial_states)):
        return
    for group, initial_group in zip(runner.optim_wrapper.param_groups, initial_groups):
        group.update(initial_group)
    for scheduler, state in zip(schedulers, initial_states):
        scheduler.load_state_dict(state)
    _replay_schedulers(schedulers, runner.iter, runner.epoch)
    runner.logger.info("The schedule's length has changed: following the config's new schedule")


def _replay_schedulers(schedulers: list, iteration_count: int, epoch_count: int) -> None:
    iterations_per_epoch = iteration_count // epoch_count if epoch_count else iteration_count + 1
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Detected call of `scheduler.step")
        for iteration in range(1, iteration_count + 1):
            for scheduler in schedulers:
                if not scheduler.by_epoch or iteration % iterations_per_epoch == 0:
                    scheduler.step()
