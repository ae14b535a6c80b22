"""Runs a picture model in the fastest way that this machine has: OpenVINO on a processor, torch on a GPU."""

import hashlib
import logging
import os
import pickle
import platform
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, cast, get_args

import numpy as np
import torch
from filelock import FileLock
from numpy.typing import NDArray

from monitor.core.errors import InputError
from monitor.core.readings import Image
from monitor.models.encoders import DEVICE, cache_folder
from monitor.models.hub import PINS

log = logging.getLogger(__name__)

Runtime = Literal["int8", "float", "torch"]  # The first two are OpenVINO's.
Outputs = tuple[NDArray[np.float32], ...]
Network = Callable[[Sequence[Image]], list[Outputs]]  # The outputs for each picture. One caller at a time.

_CORES = 4
_FORMAT = 1  # Raise it when a conversion would give another result than those in users' caches.


@dataclass(frozen=True)
class Recipe:
    """How to make a network."""

    name: str  # On the hub, or a folder.
    module: Callable[[str], torch.nn.Module]  # From the name. It takes a batch of `Image`s, as bytes.
    size: tuple[int, int]  # The width and height of every picture.
    exact: tuple[str, ...] = ()  # Patterns for the layers that int8 would spoil.
    # Its own way to int8, in place of the general one. It changes the module, given pictures to try it on.
    quantize: Callable[[torch.nn.Module, torch.Tensor], None] | None = None


def best_runtime() -> Runtime:
    if named := os.environ.get("MONITOR_RUNTIME"):
        if named not in get_args(Runtime):
            raise InputError(
                f"MONITOR_RUNTIME is {named!r}, and must be one of {', '.join(get_args(Runtime))}"
            )
        return cast(Runtime, named)
    if DEVICE.type != "cpu":
        return "torch"
    return "int8" if platform.machine().lower() in ("x86_64", "amd64") else "float"


def load_network(recipe: Recipe, runtime: Runtime | None = None) -> Network:
    """The first call on a machine converts the model. One that can't be converted runs in torch."""
    runtime = runtime or best_runtime()
    if runtime != "torch":
        try:
            return OpenVinoNetwork(str(_converted(recipe, runtime)))
        except (OSError, RuntimeError, ImportError) as error:
            log.warning("%s runs in torch, which is slower: %s", recipe.name, error)
    return TorchNetwork(recipe.module(recipe.name))


class TorchNetwork:
    def __init__(self, module: torch.nn.Module) -> None:
        self._module = module.to(DEVICE).eval()

    @torch.inference_mode()
    def __call__(self, pictures: Sequence[Image]) -> list[Outputs]:
        outputs = self._module(torch.from_numpy(np.stack(pictures)).to(DEVICE))
        return list(zip(*(output.float().cpu().numpy() for output in outputs), strict=True))


class OpenVinoNetwork:
    """One picture fills a few cores, so a batch is spread over as many groups of them as there are."""

    def __init__(self, path: str) -> None:
        threads = torch.get_num_threads()  # And so it follows OMP_NUM_THREADS.
        streams = max(1, threads // _CORES)
        # Pinned threads would queue behind other work.
        options = {"INFERENCE_NUM_THREADS": threads, "NUM_STREAMS": streams, "ENABLE_CPU_PINNING": False}
        model = openvino().Core().compile_model(path, "CPU", options)
        self._requests = [model.create_infer_request() for _ in range(streams)]
        self([np.zeros(tuple(model.input().shape)[1:], np.uint8)])  # The first pass is slow.

    def __call__(self, pictures: Sequence[Image]) -> list[Outputs]:
        outputs = []
        for start in range(0, len(pictures), len(self._requests)):
            busy = list(zip(self._requests, pictures[start:], strict=False))
            for request, picture in busy:
                request.start_async(picture[None])
            for request, _ in busy:
                request.wait()
                outputs.append(tuple(tensor.data[0].copy() for tensor in request.output_tensors))
        return outputs


def openvino() -> Any:
    # It reports each import and conversion to its maker, unless this module is missing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


def _converted(recipe: Recipe, runtime: Runtime) -> Path:
    saved = sorted((str(file.resolve()), file.stat().st_mtime) for file in Path(recipe.name).glob("*"))
    made_of = (
        _FORMAT,
        version("openvino"),
        recipe.name,
        saved or PINS.get(recipe.name),
        recipe.size,
        recipe.exact,
        runtime,
    )
    folder = cache_folder() / hashlib.sha256(ascii(made_of).encode()).hexdigest()[:24]
    path = folder / "model.xml"
    if path.exists():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not path.exists():
            recipe.module(recipe.name)  # Here, where its download and its errors can be seen.
            log.warning("tuning %s for this machine, which takes about a minute, once", recipe.name)
            # In a process of its own, which takes the converters' memory and chatter with it.
            done = subprocess.run(
                [sys.executable, "-P", "-m", "monitor.models.conversion"],
                input=pickle.dumps((recipe, runtime == "int8", path)),
                capture_output=True,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "NNCF_CI": "no telemetry"},
            )
            if done.returncode:
                said = done.stderr.decode(errors="replace").strip().splitlines() or ["it was stopped"]
                raise RuntimeError(f"its conversion failed: {said[-1]}")
    return path
