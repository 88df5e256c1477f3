"""Collating large batches of images or clips, so that little is left to the training process."""

import torch

from vtspot.registry import FUNCTIONS

from .targets import get_frame_samples


@FUNCTIONS.register_module()
def collate_windows(items: list[dict], _scope_: str | None = None) -> dict:
    """Stack ``inputs`` that have one shape. A ``vtspot::`` config passes `_scope_`.

    The ground truth becomes NumPy arrays: a worker sends each tensor as a shared-memory segment,
    which takes longer than pickling a small array.
    """
    samples = [item["data_samples"] for item in items]
    for sample in samples:
        for frame in get_frame_samples(sample):
            frame.gt_instances = frame.gt_instances.numpy()
    inputs = [item["inputs"] for item in items]
    is_uniform = len({each.shape for each in inputs}) == 1
    return {"inputs": torch.stack(inputs) if is_uniform else inputs, "data_samples": samples}
