"""TransDETR: End-to-End Video Text Spotting with Transformer (Wu and others, 2022)."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from mmengine.structures import InstanceData
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from vtspot.datasets.targets import RotatedBoxTargets, get_frame_samples
from vtspot.models.heads.text_queries import RotatedBoxes
from vtspot.models.layers.encoder import Memory
from vtspot.models.layers.temporal import QueryState
from vtspot.models.losses.set_loss import UNMATCHED, normalize_losses, prefix_losses
from vtspot.models.losses.temporal import FrameOutputs
from vtspot.ocr import ImageSpotter
from vtspot.registry import MODELS, TASK_UTILS
from vtspot.tracking.spotter import VideoSpotter
from vtspot.tracking.transdetr import NO_ID, EmptyQuerySpotter, QueryTracker

from .base import DeformableSpotter, to_pred_instances
from .query_network import TorchQueryNetwork


@MODELS.register_module()
class TransDETR(DeformableSpotter):
    """Detects, tracks and recognizes text, with one query for each text while it is visible.

    Args:
        decoder: Detects and tracks text with queries.
        interaction, memory_bank: Propagate queries between frames. The paper has no bank.
        recognizer: Recognizes the text in rotated boxes.
        box_loss: A :class:`SetLoss`: the matching, and the loss of a frame.
        temporal_loss: The loss of a clip; by default :class:`TemporalTrackingLoss`.
        track_sampler: Selects the queries that propagate in training.
        guidance: The proposals that initialize the empty queries; by default none.
        angle_limit: The largest angle of a target box; see :func:`polygon_to_box`.
        checkpoint_frames: Encode each frame again in the backward pass, to save memory on long
            clips. The backbone's batch norm must be frozen.
        frozen_modules: The names of submodules whose parameters are not trained.
        base_options: See :class:`DeformableSpotter`. `test_cfg` has the size and the thresholds
            of :class:`QueryTracker`.
    """

    def __init__(
        self,
        decoder: dict,
        interaction: dict,
        recognizer: dict,
        box_loss: dict,
        track_sampler: dict,
        temporal_loss: dict | None = None,
        memory_bank: dict | None = None,
        guidance: dict | None = None,
        angle_limit: float = np.pi,
        checkpoint_frames: bool = False,
        frozen_modules: Sequence[str] = (),
        **base_options: Any,
    ) -> None:
        super().__init__(**base_options)
        self.guidance = self.build_component(guidance or {"type": "NoGuidance"})
        self.decoder = self.build_component(decoder)
        self.interaction = self.build_component(interaction)
        self.memory_bank = self.build_component(memory_bank) if memory_bank else None
        self.recognizer = MODELS.build(recognizer)
        self.box_loss = MODELS.build(box_loss)
        self.temporal_loss = MODELS.build(temporal_loss or {"type": "TemporalTrackingLoss"})
        self.track_sampler = TASK_UTILS.build(track_sampler)
        self.checkpoint_frames = checkpoint_frames
        for name in frozen_modules:
            self.get_submodule(name).requires_grad_(False)
        self.is_guidance_trained = "guidance" not in frozen_modules
        self.target_builders = [RotatedBoxTargets(angle_limit)]
        if self.is_guidance_trained:
            self.target_builders += self.guidance.target_builders
        self.build_spotter()  # Rejects an unknown key in `test_cfg` before training starts.

    def step(self, memory: Memory, tracks: QueryState | None) -> tuple[RotatedBoxes, QueryState]:
        """Decode a frame with the empty queries and then `tracks`, some rows of the last state."""
        bank_slots = self.memory_bank.slots if self.memory_bank else 0
        state = self.decoder.get_empty_state(bank_slots, self.guidance(memory))
        if tracks is not None:
            state = state.concatenate(self.propagate_queries(tracks))
        return self.decoder(memory, state)

    def propagate_queries(self, tracks: QueryState) -> QueryState:
        """Return the next frame's text queries."""
        outputs, bank = tracks.outputs, tracks.bank
        if self.memory_bank:
            outputs, bank = self.memory_bank(tracks)
        queries = self.interaction(tracks.queries, outputs)
        return QueryState(queries, outputs, tracks.references, tracks.ages + 1, bank)

    def tensor(self, clips: Tensor, samples: Sequence | None = None) -> RotatedBoxes:
        """Decode each frame of clips (B, T, 3, H, W) with the empty queries alone.

        Each field of the result has the leading dimensions (B, T).
        """
        memories = self.encode(clips.flatten(0, 1))[1].split_images()
        by_field = zip(*(self.step(memory, None)[0] for memory in memories))
        return RotatedBoxes(*(torch.stack(each).unflatten(0, clips.shape[:2]) for each in by_field))

    def loss(self, clips: Tensor, samples: Sequence) -> dict[str, Tensor]:
        """Equations 2 to 7 on clips (B, T, 3, H, W), normalized once by their number of texts."""
        terms, all_targets, examples = [], [], []
        for clip, sample in zip(clips, samples):
            frames = get_frame_samples(sample)
            height, width = size = frames[0].img_shape
            targets = [self.get_targets(frame) for frame in frames]
            maps, memories = self._encode_clip(clip[..., :height, :width])
            outputs = list(self._track_clip(memories, targets))
            terms.append(self.temporal_loss(outputs, self.box_loss))
            if self.is_guidance_trained:
                for memory, gt in zip(memories, targets):
                    terms.append(prefix_losses("enc_", self.guidance.loss(memory, [gt])))
            boxes = [gt.rotated_boxes.numpy() for gt in targets]
            examples += self.recognizer.pool_examples(
                maps, size, boxes, [gt.texts for gt in targets]
            )
            all_targets += targets
        terms.append({"loss_text": self.recognizer.loss(examples)})
        return normalize_losses(terms, all_targets)

    def _encode_clip(self, clip: Tensor) -> tuple[list[Tensor], list[Memory]]:
        if not self.checkpoint_frames:
            maps, memory = self.encode(clip)
            return maps, memory.split_images()
        encoded = (checkpoint(self.encode, frame, use_reentrant=False) for frame in clip.split(1))
        maps_by_frame, memories = zip(*encoded)
        return [torch.cat(level) for level in zip(*maps_by_frame)], list(memories)

    def _track_clip(
        self, memories: Sequence[Memory], targets: Sequence[InstanceData]
    ) -> Iterator[FrameOutputs]:
        """Decode, match and propagate frame by frame, with one transfer to the CPU for each."""
        tracks, track_ids = None, torch.zeros(0, dtype=torch.long)
        for memory, frame_targets in zip(memories, targets):
            predictions, state = self.step(memory, tracks)
            layers = predictions.copy_to_cpu().split_layers()
            track_ids = F.pad(track_ids, (len(state.outputs) - len(track_ids), 0), value=NO_ID)
            matches = self.box_loss.match(layers, frame_targets, track_ids)
            is_matched = matches[-1] != UNMATCHED
            track_ids[is_matched] = frame_targets.instances_ids[matches[-1, is_matched]]
            yield FrameOutputs(predictions, state, frame_targets, matches, track_ids)
            is_kept = self.track_sampler(layers[-1], frame_targets, matches[-1], track_ids)
            kept = is_kept.nonzero()[:, 0]
            tracks = state[kept] if len(kept) else None
            track_ids = track_ids[kept]

    def predict(self, inputs: Tensor, samples: Sequence) -> Sequence:
        """Track through clips (B, T, 3, H, W), or spot images (B, 3, H, W).

        Each frame's sample gets `pred_instances` with `instances_ids`, in its original pixels.
        """
        tracker = self._build_tracker()
        for clip, sample in zip(inputs, samples):
            tracker.reset()
            for image, frame in zip(clip.view(-1, 1, *clip.shape[-3:]), get_frame_samples(sample)):
                height, width = size = frame.img_shape
                image = image[..., :height, :width]
                track_ids, instances = tracker.spot_input(image, size, frame.ori_shape)
                frame.pred_instances = to_pred_instances(instances)
                frame.pred_instances.instances_ids = torch.from_numpy(track_ids)
        return samples

    def get_spotter_settings(self) -> dict[str, Any]:
        return {
            "characters": self.recognizer.alphabet.characters,
            "merge_repeats": self.recognizer.text_loss.merge_repeats,
            **self.test_cfg,
        }

    def _build_tracker(self) -> QueryTracker:
        return QueryTracker(TorchQueryNetwork(self), **self.get_spotter_settings())

    def build_spotter(self) -> VideoSpotter | ImageSpotter:
        """Return the video spotter that runs this model."""
        return self._build_tracker()

    def export(self, directory: Path) -> None:
        """Write the graphs and the settings that :class:`ExportedTransDETR` runs."""
        TorchQueryNetwork(self).export(directory)


@MODELS.register_module()
class PerFrameTransDETR(TransDETR):
    """TransDETR whose spotter uses the empty queries alone, under the config's `tracking`."""

    def build_spotter(self) -> ImageSpotter:
        return EmptyQuerySpotter(self._build_tracker())
