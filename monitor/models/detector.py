"""Finds people, pets and everyday things in a picture, with any transformers detection model."""

from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import torch
from transformers import AutoConfig, AutoModelForObjectDetection, ResNetConfig
from transformers.image_processing_base import ImageProcessingMixin
from transformers.utils.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from monitor.core.errors import InputError
from monitor.core.readings import Image
from monitor.models.batching import Batcher
from monitor.models.detection import Detection
from monitor.models.hub import fetch
from monitor.models.runtime import Recipe, Runtime, load_network

_FAINT = 0.3  # Lower scores are dropped.
_STRETCH = 1.4  # The most that a picture is stretched one way to fill the model's. Past that it is padded.
_EXACT = (r".*\.(en|de)coder\.layers?\..*", r".*(bbox|class).*")  # Only the backbone bears int8.


class Detector:
    """Any number of threads may share one."""

    def __init__(self, name: str, size: tuple[int, int], runtime: Runtime | None = None) -> None:
        config = fetch(AutoConfig, name)
        if type(config) not in AutoModelForObjectDetection._model_mapping:
            raise InputError(f"{name} is not an object detection model (detector.name)")
        self.labels: list[str] = [config.id2label[n].casefold() for n in range(config.num_labels)]
        self.recipe = Recipe(name, Boxes, size, _EXACT)
        self._network = Batcher(load_network(self.recipe, runtime))

    def detect(self, picture: Image) -> list[Detection]:
        """The surest first."""
        width, height = self.recipe.size
        wider = picture.shape[1] / picture.shape[0] / (width / height)
        used = (
            max(1, round(width * min(1, wider * _STRETCH))),
            max(1, round(height * min(1, _STRETCH / wider))),
        )
        canvas = np.full((height, width, 3), 114, np.uint8)
        shrinks = used[0] < picture.shape[1]
        canvas[: used[1], : used[0]] = cv2.resize(
            picture, used, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        )
        scores, boxes = self._network(canvas)
        corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
        corners = (corners * np.tile((width / used[0], height / used[1]), 2)).clip(0, 1)
        best = scores.max(axis=1)
        return [
            Detection(self.labels[scores[n].argmax()], float(best[n]), tuple(corners[n].tolist()))
            for n in np.argsort(-best)
            if best[n] >= _FAINT and (corners[n, 2:] > corners[n, :2]).all()
        ]


class Boxes(torch.nn.Module):
    """A detection model that takes pictures as they are, and gives each box a score for each label."""

    def __init__(self, name: str) -> None:
        super().__init__()
        config = fetch(AutoConfig, name)
        self.model = fetch(AutoModelForObjectDetection, name, config=config, **_without_timm(config))
        wanted, _ = fetch(
            SimpleNamespace(from_pretrained=ImageProcessingMixin.get_image_processor_dict), name
        )
        mean, spread = (
            wanted.get("image_mean", IMAGENET_DEFAULT_MEAN),
            wanted.get("image_std", IMAGENET_DEFAULT_STD),
        )
        if not wanted.get("do_normalize", True):
            mean, spread = (0, 0, 0), (1, 1, 1)
        self.mean = torch.nn.Buffer(255.0 * torch.tensor(mean).view(3, 1, 1))
        self.spread = torch.nn.Buffer(255.0 * torch.tensor(spread).view(3, 1, 1))

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        pixels = (pictures.float().permute(0, 3, 1, 2).flip(1) - self.mean) / self.spread
        found = self.model(pixel_values=pixels)
        # Some models score each label by itself. The others add one for "nothing", and share out 1.
        apart = found.logits.shape[-1] == self.model.config.num_labels
        return found.logits.sigmoid() if apart else found.logits.softmax(-1)[..., :-1], found.pred_boxes


def _without_timm(config: Any) -> dict[str, Any]:
    """DETR names timm's ResNet-50, which would need torchvision. Transformers has the same network."""
    backbone = getattr(config, "backbone_config", None)
    if getattr(backbone, "backbone", None) != "resnet50" or getattr(config, "dilation", False):
        return {}
    config.backbone_config = ResNetConfig.from_dict({"out_indices": list(config.backbone_config.out_indices)})
    parts = {"conv": "convolution", "bn": "normalization"}
    names = {rf"model\.{old}1\.": f"model.embedder.embedder.{new}." for old, new in parts.items()}
    for stage in range(4):
        block, layers = rf"model\.layer{stage + 1}\.(\d+)", rf"model.encoder.stages.{stage}.layers.\1"
        for place, (old, new) in enumerate(parts.items()):
            names[rf"{block}\.downsample\.{place}\."] = f"{layers}.shortcut.{new}."
            names |= {rf"{block}\.{old}{n + 1}\.": f"{layers}.layer.{n}.{new}." for n in range(3)}
    return {"key_mapping": names}
