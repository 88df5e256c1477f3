"""The base class of TESTR and TransDETR: backbone, neck and encoder, and the Runner's interface."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import Any

import numpy as np
import torch
from mmengine.model import BaseModel
from mmengine.structures import InstanceData
from torch import Tensor, nn

from vtspot.compat.mmcv_warnings import ignore_head_width_warning
from vtspot.datasets.targets import TargetBuilder, build_targets
from vtspot.errors import UsageError
from vtspot.geometry.polygons import as_polygon
from vtspot.models.layers.encoder import Memory
from vtspot.models.layers.sizes import LayerSizes
from vtspot.models.ops.conv_bn_fusion import fuse_conv_bn
from vtspot.models.ops.convolution_layouts import TrainingLayouts
from vtspot.models.ops.device import copy_to_device, is_eager_cpu
from vtspot.ocr.end_to_end import CropRecognition, resize_image
from vtspot.ocr.spotter import UNREADABLE
from vtspot.registry import MODELS
from vtspot.runtime.openvino_backend import is_low_precision_allowed
from vtspot.structures import TextInstances

PRECISIONS = "auto", "fp32", "bf16"
MODES = "loss", "predict", "tensor"


class DeformableSpotter(BaseModel):
    """A backbone, a neck and a deformable encoder. Subclasses implement the three `MODES`.

    Args:
        data_preprocessor: For the Runner's batches. Single images get the same normalization.
        backbone, neck, encoder: Their configs.
        layer_sizes: The fields of :class:`LayerSizes`, for every transformer component.
        test_cfg: The input size at inference, and the thresholds of the model's spotter.
        precision: Of inference: ``fp32``, ``bf16`` or ``auto``, which is the caller's autocast
            type, or else fp16 on a GPU and bf16 on a CPU that has instructions for it. Scores
            and coordinates are always computed in fp32.

    Attributes:
        target_builders: What :func:`build_targets` needs for this model. vtspot's Runner runs
            them in the data loader's workers.
    """

    def __init__(
        self,
        data_preprocessor: dict,
        backbone: dict,
        neck: dict,
        encoder: dict,
        layer_sizes: dict,
        test_cfg: dict | None = None,
        precision: str = "auto",
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(MODELS.build(data_preprocessor), init_cfg)
        if precision not in PRECISIONS:
            raise UsageError(f"precision={precision!r} must be one of {', '.join(PRECISIONS)}")
        self.precision = precision
        self.test_cfg = dict(test_cfg or {})
        self.sizes = LayerSizes(**layer_sizes)
        self.backbone = MODELS.build(backbone)
        self.neck = MODELS.build(neck)
        self.encoder = self.build_component(encoder)
        self.target_builders: list[TargetBuilder] = []
        # In a list, so that it is not a submodule and stays out of checkpoints.
        self._fused_backbone: list[nn.Module] = []

    def build_component(self, cfg: dict, **defaults: Any) -> Any:
        """Build a transformer component with the model's `layer_sizes`."""
        with ignore_head_width_warning():
            return MODELS.build(cfg, default_args={"sizes": self.sizes, **defaults})

    @property
    def device(self) -> torch.device:
        return self.data_preprocessor.mean.device

    def forward(
        self, inputs: Tensor, data_samples: Sequence | None = None, mode: str = "tensor"
    ) -> Any:
        """Return losses, data samples with predictions, or raw tensors, according to `mode`."""
        if mode not in MODES:
            raise UsageError(f"mode={mode!r} must be one of {', '.join(MODES)}")
        return getattr(self, mode)(inputs, data_samples)

    def test_step(self, data: dict) -> list:
        """Predict on a batch. An image that the pipeline did not resize is sized by `test_cfg`."""
        samples = data["data_samples"]
        if hasattr(samples[0], "video_data_samples"):
            return super().test_step(data)
        for pixels, sample in zip(data["inputs"], samples):
            image = np.ascontiguousarray(pixels.permute(1, 2, 0).cpu().numpy())
            resized = image
            if "scale_factor" not in sample:
                sizes = self.test_cfg["short_side"], self.test_cfg["max_size"]
                resized = resize_image(image, *sizes, self.test_cfg.get("size_multiple", 1))
                sample.set_metainfo({"img_shape": resized.shape[:2]})
            self(self.normalize_image(resized), [sample], mode="predict")
            if self.test_cfg.get("crop_recognizer"):
                self._replace_texts(image, sample)
        return samples

    val_step = test_step

    @cached_property
    def _recognize_crops(self) -> CropRecognition:
        return CropRecognition(self.test_cfg["crop_recognizer"])

    def _replace_texts(self, image: np.ndarray, sample: Any) -> None:
        """Give a sample's `pred_instances` the crop recognizer's texts."""
        predictions = sample.pred_instances
        scale = np.float32(sample.get("scale_factor", 1))
        polygons = [as_polygon(polygon) * scale for polygon in predictions.polygons]
        instances = TextInstances(polygons, predictions.scores.numpy())
        recognized = to_pred_instances(self._recognize_crops(image, instances))
        predictions.texts, predictions.text_scores = recognized.texts, recognized.text_scores
        predictions.pop("char_probs", None)

    def get_targets(self, sample: Any) -> InstanceData:
        """Return an image's targets as CPU tensors. Build them if the data loader has not."""
        if "targets" in sample:
            return sample.targets.to_tensor()
        return build_targets(sample, self.target_builders).to_tensor()

    def encode(self, images: Tensor, sizes: Tensor | None = None) -> tuple[list[Tensor], Memory]:
        """Return the backbone's finest map followed by the neck's, and the encoder's output."""
        is_cpu_training = is_eager_cpu(images) and torch.is_grad_enabled()
        with TrainingLayouts() if is_cpu_training else nullcontext():
            stages = self.extract_stages(images)
            levels = self.neck(stages)
        return [stages[0], *levels], self.encoder(levels, sizes)

    def encode_batch(self, images: Tensor, samples: Sequence | None) -> Memory:
        """Encode images (B, 3, H, W), which are padded beyond their samples' `img_shape`."""
        shapes = [tuple(sample.img_shape) for sample in samples or []]
        is_padded = any(shape != images.shape[2:] for shape in shapes)
        sizes = copy_to_device(shapes, images.device) if is_padded else None
        return self.encode(images, sizes)[1]

    def extract_stages(self, images: Tensor) -> Sequence[Tensor]:
        """Run the backbone channels-last, with batch norm folded in unless it is being trained."""
        if torch.jit.is_tracing():
            return self.backbone(images)
        images = images.contiguous(memory_format=torch.channels_last)
        is_trainable = any(weight.requires_grad for weight in self.backbone.parameters())
        if self.backbone.training or (is_trainable and torch.is_grad_enabled()):
            return self.backbone(images)
        if not self._fused_backbone:
            with torch.autocast(images.device.type, enabled=False):
                fused = fuse_conv_bn(self.backbone, images[:1])
            self._fused_backbone.append(fused.to(memory_format=torch.channels_last))
        return self._fused_backbone[0](images)

    def train(self, mode: bool = True) -> DeformableSpotter:
        self._fused_backbone.clear()
        return super().train(mode)

    def _apply(self, *args: Any, **kwargs: Any) -> DeformableSpotter:
        self._fused_backbone.clear()
        return super()._apply(*args, **kwargs)

    def _load_from_state_dict(self, *args: Any) -> None:
        self._fused_backbone.clear()
        super()._load_from_state_dict(*args)

    def normalize_image(self, pixels: Tensor | np.ndarray) -> Tensor:
        """Return a BGR image (H, W, 3) as a batch of one, as the data preprocessor would."""
        preprocessor = self.data_preprocessor
        image = copy_to_device(pixels, self.device).permute(2, 0, 1)[None].float()
        if preprocessor._channel_conversion:
            image = image.flip(1)
        return (image - preprocessor.mean) / preprocessor.std

    @contextmanager
    def enter_inference(self) -> Iterator[None]:
        """Disable gradients, and autocast according to `precision`."""
        dtype = self._get_inference_dtype()
        is_mixed = dtype != torch.float32
        with torch.no_grad(), torch.autocast(self.device.type, dtype, enabled=is_mixed):
            yield

    def _get_inference_dtype(self) -> torch.dtype:
        device_type = self.device.type
        if self.precision != "auto":
            return torch.bfloat16 if self.precision == "bf16" else torch.float32
        if torch.is_autocast_enabled(device_type):
            return torch.get_autocast_dtype(device_type)
        if device_type == "cuda" and is_low_precision_allowed():
            return torch.float16
        if (
            device_type == "cpu"
            and is_low_precision_allowed()
            and torch.cpu._is_avx512_bf16_supported()
        ):
            return torch.bfloat16
        return torch.float32

    def adapt_checkpoint(self, weights: dict[str, Tensor]) -> list[str]:
        """Edit weights of another alphabet or size in place, and return lines for the log."""
        messages = []
        for name, module in self.named_modules():
            if hasattr(module, "adapt_state_dict"):
                messages += module.adapt_state_dict(weights, f"{name}.")
        for name, own in self.state_dict().items():
            if name in weights and weights[name].shape != own.shape:
                shapes = f"{tuple(weights[name].shape)} is not {tuple(own.shape)}"
                messages.append(f"{name}: initialized anew, as the checkpoint's shape {shapes}")
                weights[name] = own
        return messages


def copy_to_arrays(tensors: Sequence[Tensor]) -> list[np.ndarray]:
    """Return float32 arrays, with one transfer from a GPU."""
    packed = torch.cat([tensor.float().flatten() for tensor in tensors]).cpu()
    chunks = packed.split([tensor.numel() for tensor in tensors])
    return [chunk.view(tensor.shape).numpy() for chunk, tensor in zip(chunks, tensors)]


def to_pred_instances(instances: TextInstances) -> InstanceData:
    """Return MMOCR's `pred_instances`. The benchmarks' protocols omit unknown characters."""
    assert instances.texts is not None
    return InstanceData(
        polygons=[polygon.ravel() for polygon in instances.polygons],
        scores=torch.from_numpy(instances.scores),
        texts=[text.replace(UNREADABLE, "") for text in instances.texts],
        text_scores=torch.from_numpy(instances.text_scores),
    )
