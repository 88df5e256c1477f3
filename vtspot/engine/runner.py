"""vtspot's Runner."""

from functools import partial
from pathlib import Path
from typing import Any

import mmengine.runner
import torch
from mmengine.config import Config
from mmengine.device import get_device
from mmengine.dist import is_distributed, master_only
from mmengine.model import revert_sync_batchnorm
from mmengine.runner import BaseLoop, IterBasedTrainLoop
from mmengine.runner.checkpoint import _load_checkpoint_to_model

from vtspot import __version__
from vtspot.compat.checkpoints import restrict_url_loading
from vtspot.compat.resume import follow_configured_schedule, skip_batches
from vtspot.datasets.holdout import EmptyHoldoutError
from vtspot.datasets.targets import collate_with_targets
from vtspot.errors import InputError
from vtspot.io.files import write_atomically
from vtspot.registry import RUNNERS

from .checkpoints import fetch_checkpoint, load_weights
from .loading import unwrap_model
from .validation import apply_holdout, check_validation


@RUNNERS.register_module("VTSpotRunner")
class Runner(mmengine.runner.Runner):
    """mmengine's Runner, with a validation holdout, start-up checks and strict checkpoints.

    It also builds targets in the loader's workers, runs in several CPU processes, and resumes
    without loading past batches.
    """

    # Configs at first, which mmengine replaces by the built objects.
    _train_dataloader: Any
    _val_loop: Any

    @classmethod
    def from_cfg(cls, cfg: Config | dict) -> Runner:
        return super().from_cfg(apply_holdout(cfg))

    def setup_env(self, env_cfg: dict) -> None:
        if self.launcher == "pytorch" and get_device() == "cpu" and not is_distributed():
            torch.distributed.init_process_group("gloo")  # mmengine would select a GPU first.
        super().setup_env(env_cfg)

    def wrap_model(self, model_wrapper_cfg: dict | None, model: torch.nn.Module) -> torch.nn.Module:
        if not any(parameter.requires_grad for parameter in model.parameters()):
            return model.to(get_device())  # DistributedDataParallel refuses such a model.
        if self.distributed and get_device() == "cpu":
            model = revert_sync_batchnorm(model)
            unused = self.cfg.get("find_unused_parameters", False)
            defaults = {"broadcast_buffers": False, "find_unused_parameters": unused}
            model_wrapper_cfg = {**(model_wrapper_cfg or defaults), "device_ids": None}
        return super().wrap_model(model_wrapper_cfg, model)

    def dump_config(self) -> None:
        """Skip the dump if it would overwrite the config itself, in the work directory."""
        config = Path(self.cfg.filename or "")
        dump = Path(self.work_dir, config.name)
        if not (dump.is_file() and config.is_file() and dump.samefile(config)):
            super().dump_config()

    def build_train_loop(self, loop: BaseLoop | dict) -> BaseLoop:
        """Run the model's `target_builders` in the collate function, and so in the workers."""
        builders = getattr(unwrap_model(self.model), "target_builders", None)
        if builders and isinstance(self._train_dataloader, dict):
            diff_rank_seed = self._randomness_cfg.get("diff_rank_seed", False)
            loader = self.build_dataloader(self._train_dataloader, self.seed, diff_rank_seed)
            loader.collate_fn = partial(collate_with_targets, loader.collate_fn, builders)
            self._train_dataloader = loader
        return super().build_train_loop(loop)

    def train(self) -> torch.nn.Module:
        if self.train_loop is not None and self._val_loop is not None:
            try:
                check_validation(self)
            except EmptyHoldoutError as error:
                self.logger.warning(f"Training without validation: {error}")
                self._val_loop = None
        return super().train()

    def _init_model_weights(self) -> None:
        with restrict_url_loading():
            super()._init_model_weights()

    @master_only
    def save_checkpoint(self, out_dir: str, filename: str, *args: Any, **kwargs: Any) -> None:
        """Save atomically: each new best score rewrites the latest checkpoint."""
        kwargs["meta"] = {**(kwargs.get("meta") or {}), "vtspot_version": __version__}
        if "://" in out_dir:  # An object store, which has no renaming.
            super().save_checkpoint(out_dir, filename, *args, **kwargs)
            return
        with write_atomically(Path(out_dir, filename)) as path:
            super().save_checkpoint(str(path.parent), path.name, *args, **kwargs)

    def load_checkpoint(self, filename: str, map_location: Any = "cpu") -> dict:
        """Load strictly, except for fine-tuning. mmengine would also test mismatched weights.

        Before fine-tuning, a model's ``adapt_checkpoint(state_dict)`` may edit the weights, and
        return lines for the log.
        """
        model, is_training = unwrap_model(self.model), isinstance(self._train_loop, BaseLoop)
        checkpoint = fetch_checkpoint(filename, map_location)
        checkpoint.get("meta", {}).pop("config", None)  # Resuming would run it as Python.
        if is_training and self._resume and "message_hub" not in checkpoint:
            raise InputError(filename, "holds only weights; start from it with load_from")
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
        if is_training and not self._resume:
            if hasattr(model, "adapt_checkpoint"):
                for line in model.adapt_checkpoint(checkpoint.get("state_dict", checkpoint)):
                    self.logger.warning(line)
            _load_checkpoint_to_model(model, checkpoint, logger=self.logger)
        else:
            load_weights(model, checkpoint, filename)
        self._has_loaded = True
        return checkpoint

    def resume(self, filename: str, *args: Any, **kwargs: Any) -> None:
        initial_seed, sampler = self.seed, self.train_dataloader.sampler
        with follow_configured_schedule(self):
            super().resume(filename, *args, **kwargs)
        # The sampler was built before the checkpoint restored the seed.
        if getattr(sampler, "seed", None) == initial_seed:
            sampler.seed = self.seed
        if isinstance(self.train_loop, IterBasedTrainLoop):
            self.train_loop.dataloader_iterator = skip_batches(self.train_dataloader, self.iter)
