"""Scenes that are rendered in the data loader's workers."""

from collections import deque
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from mmengine.dataset import BaseDataset

from vtspot.registry import DATASETS
from vtspot.synthesis import Chance, MaterialsMixture, SceneOptions, render_scene
from vtspot.synthesis.camera import encode_jpeg

from .word_batches import decode_image

#: The nominal length of the data set. An item does not depend on its index.
SCENE_COUNT = 10_000


@DATASETS.register_module()
class RenderedSceneDataset(BaseDataset):
    """Random rendered images. The pipeline gets ``img`` and ``instances``, as `LoadClip` expects.

    Rendering a scene takes longer than augmenting it, so each worker reuses its latest scenes.

    Args:
        materials: The arguments of :class:`MaterialsMixture`.
        scenes: Arguments of :class:`SceneOptions`. Each scene uses a random one.
        render_probability: The probability that an item is a new scene, and not a buffered one.
        buffer_size: The number of scenes that each worker keeps.
    """

    def __init__(
        self,
        materials: dict,
        scenes: Sequence[dict],
        render_probability: float = 0.25,
        buffer_size: int = 500,
        **options: Any,
    ) -> None:
        self.mixture = MaterialsMixture(**materials)
        self.scene_options = [SceneOptions(**scene) for scene in scenes]
        self.render_probability = render_probability
        self.buffer: deque[dict] = deque(maxlen=buffer_size)
        super().__init__(**options)

    def load_data_list(self) -> list[dict]:
        return [{}] * SCENE_COUNT

    def prepare_data(self, index: int) -> Any:
        rng = Chance(int(np.random.randint(2**62)))  # The Runner seeds NumPy in each worker.
        if self.buffer and not rng.bernoulli(self.render_probability):
            return self.pipeline(deepcopy(rng.choice(self.buffer)))
        self.buffer.append(self._render_scene(rng))
        return self.pipeline(deepcopy(self.buffer[-1]))

    def _render_scene(self, rng: Chance) -> dict:
        materials, options = self.mixture.sample_materials(rng), rng.choice(self.scene_options)
        image, words = next(render_scene(rng, materials, options))
        return {
            "img": decode_image(encode_jpeg(rng, image)),
            "img_path": None,
            "img_shape": image.shape[:2],
            "ori_shape": image.shape[:2],
            "instances": [
                {"polygon": word.polygon, "text": word.text, "ignore": word.ignored}
                for word in words
            ],
        }
