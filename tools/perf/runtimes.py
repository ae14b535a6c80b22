"""Times a frame through each picture model on each runtime, against torch in float32 in the same run.

Run as `python -m tools.perf.runtimes DATA`. The runtimes take turns, frame by frame. `--onnx` adds ONNX
Runtime, which the monitor does not use, and needs the packages onnx and onnxruntime.
"""

import argparse
import os
import statistics
import tempfile
import time
import warnings
from pathlib import Path

import cv2
import numpy as np
import torch

from monitor.core.readings import Image
from monitor.models.detector import Detector
from monitor.models.image_encoder import RECIPE
from monitor.models.runtime import Network, Outputs, Recipe, load_network
from monitor.perception.settings import DetectorSettings

_PERSON = 1


def onnx_networks(recipe: Recipe) -> dict[str, Network]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")

    def load(path: Path) -> Network:
        session = onnxruntime.InferenceSession(path, options)
        return lambda pictures: [tuple(o[0] for o in session.run(None, {"in": p[None]})) for p in pictures]

    example = torch.zeros(1, *recipe.size[::-1], 3, dtype=torch.uint8)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        exact, small = Path(folder, "exact.onnx"), Path(folder, "small.onnx")
        torch.onnx.export(
            recipe.module(recipe.name).eval(), (example,), exact, input_names=["in"], dynamo=False
        )
        quantize_dynamic(exact, small, per_channel=True, reduce_range=True)
        return {"ONNX Runtime float": load(exact), "ONNX Runtime int8": load(small)}


def agreement(outputs: Outputs, exact: Outputs) -> float:
    """The cosine of two vectors, or the overlap of the surest person's two boxes."""
    if len(outputs) == 1:
        return float(outputs[0] @ exact[0] / np.linalg.norm(outputs[0]) / np.linalg.norm(exact[0]))
    one, other = (boxes[scores[:, _PERSON].argmax()] for scores, boxes in (outputs, exact))
    sides = np.minimum((one[2:] + other[2:]) / 2 - abs(one[:2] - other[:2]), np.minimum(one[2:], other[2:]))
    common = sides.clip(min=0).prod()
    return float(common / (one[2:].prod() + other[2:].prod() - common))


def compare(recipe: Recipe, frames: list[Image], onnx: bool) -> None:
    networks = {"torch float32": load_network(recipe, "torch")}
    networks |= {f"OpenVINO {runtime}": load_network(recipe, runtime) for runtime in ("float", "int8")}
    networks |= onnx_networks(recipe) if onnx else {}
    # On one thread, processor time leaves out whatever else the machine is doing.
    clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter
    runs: dict[str, list[tuple[float, Outputs]]] = {name: [] for name in networks}
    for frame in frames:
        picture = np.asarray(cv2.resize(frame, recipe.size, interpolation=cv2.INTER_AREA), np.uint8)
        for name, network in networks.items():
            started = clock()
            (outputs,) = network([picture])
            runs[name].append((clock() - started, outputs))
    print(recipe.name)
    for name, own in runs.items():
        pairs = list(zip(own, runs["torch float32"], strict=True))
        faster = statistics.median(exact[0] / mine[0] for mine, exact in pairs)
        alike = statistics.median(agreement(mine[1], exact[1]) for mine, exact in pairs)
        seconds = statistics.median(seconds for seconds, _ in own)
        print(f"  {name}: {seconds:.3f} s, {faster:.2f} times as fast, agreement {alike:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--onnx", action="store_true")
    options, settings = parser.parse_args(), DetectorSettings()
    clips = sorted(options.data.glob("falls/*.mp4"))[::2]
    frames = [np.asarray(cv2.VideoCapture(str(clip)).read()[1], np.uint8) for clip in clips]
    for recipe in (RECIPE, Detector(settings.name, settings.size).recipe):
        compare(recipe, frames, options.onnx)


if __name__ == "__main__":
    main()
