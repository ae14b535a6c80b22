"""Converts a torch model for OpenVINO. `runtime.py` runs this as a program, and hands it the job."""

import os
import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from monitor.models.calibration import calibration_pictures
from monitor.models.runtime import Recipe, openvino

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
