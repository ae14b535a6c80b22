"""Converts a torch model for OpenVINO. `runtime.py` runs this as a program, and hands it the job."""

import pickle
import sys
from pathlib import Path
from typing import Any

import torch

from monitor.models.calibration import calibration_pictures
from monitor.models.runtime import Recipe, openvino

_PICTURES = 8


def convert(recipe: Recipe, int8: bool, path: Path) -> None:
    example = torch.zeros(1, recipe.size[1], recipe.size[0], 3, dtype=torch.uint8)
    with torch.no_grad():
        traced = torch.jit.trace(recipe.module(recipe.name).eval(), example, check_trace=False)
    model = openvino().convert_model(traced, example_input=example, input=[example.shape])
    draft = path.with_stem("draft")
    openvino().save_model(_quantized(model, recipe) if int8 else model, draft, compress_to_fp16=False)
    for suffix in (".bin", ".xml"):  # The second says that both are whole.
        draft.with_suffix(suffix).replace(path.with_suffix(suffix))


def _quantized(model: Any, recipe: Recipe) -> Any:
    import nncf

    return nncf.quantize(
        model,
        nncf.Dataset([picture[None] for picture in calibration_pictures(_PICTURES, recipe.size)]),
        subset_size=_PICTURES,
        preset=nncf.QuantizationPreset.MIXED,
        model_type=nncf.ModelType.TRANSFORMER if recipe.transformer else None,
        ignored_scope=nncf.IgnoredScope(patterns=list(recipe.exact), validate=False),
        advanced_parameters=nncf.AdvancedQuantizationParameters(disable_bias_correction=True),
    )


if __name__ == "__main__":
    convert(*pickle.load(sys.stdin.buffer))
