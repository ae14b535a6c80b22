"""Converts a torch model for OpenVINO. `runtime.py` runs this as a program, and hands it the job."""

import os
import pickle
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from monitor.core.readings import Image
from monitor.models.runtime import Recipe, openvino

_SHAPES = 400


def calibration_pictures(count: int, size: tuple[int, int]) -> list[Image]:
    """Heaps of shaded shapes of every size, which share the statistics of photographs. Always the same."""
    random = np.random.default_rng(0)
    pictures = []
    for _ in range(count):
        picture = np.zeros((size[1], size[0], 3), np.float32)
        colourful = random.uniform(0, 60)
        for radius in sorted(max(size) * 0.6 ** random.uniform(0, 9, _SHAPES), reverse=True):
            corners = random.uniform(0, size) + random.normal(0, radius / 2, (4, 2))
            colour = random.uniform(0, 255) + random.normal(0, colourful, 3)
            cv2.fillConvexPoly(picture, cv2.convexHull(corners.astype(np.int32)), colour.tolist())
        light = cv2.resize(random.uniform(0.5, 1.2, (3, 3)), size, interpolation=cv2.INTER_CUBIC)
        soft = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.4, 1.5)) * light[..., None]
        seen = soft * random.uniform(0.4, 1.1) + random.normal(0, random.uniform(0, 5), soft.shape)
        pictures.append(seen.clip(0, 255).astype(np.uint8))
    return pictures


_PICTURES = 8


def convert(recipe: Recipe, int8: bool, path: Path) -> None:
    example = torch.zeros(1, recipe.size[1], recipe.size[0], 3, dtype=torch.uint8)
    module, pictures = (
        recipe.module(recipe.name).eval(),
        np.stack(calibration_pictures(_PICTURES, recipe.size)),
    )
    with torch.no_grad():
        if int8 and recipe.quantize is not None:
            recipe.quantize(module, torch.from_numpy(pictures[:6]))
        traced = torch.jit.trace(module, example, check_trace=False)
    model = openvino().convert_model(traced, example_input=example, input=[example.shape])
    if int8 and recipe.quantize is None:
        model = _quantized(model, recipe, pictures)
    draft = path.with_stem(f"draft-{os.getpid()}")
    openvino().save_model(model, draft, compress_to_fp16=False)
    for suffix in (".bin", ".xml"):  # The second says that both are whole.
        draft.with_suffix(suffix).replace(path.with_suffix(suffix))


def _quantized(model: Any, recipe: Recipe, pictures: NDArray[np.uint8]) -> Any:
    import nncf

    return nncf.quantize(
        model,
        nncf.Dataset(list(pictures[:, None])),
        subset_size=_PICTURES,
        preset=nncf.QuantizationPreset.MIXED,
        ignored_scope=nncf.IgnoredScope(patterns=list(recipe.exact), validate=False),
        advanced_parameters=nncf.AdvancedQuantizationParameters(disable_bias_correction=True),
    )


if __name__ == "__main__":
    convert(*pickle.load(sys.stdin.buffer))
