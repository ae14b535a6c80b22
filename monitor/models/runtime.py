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

log = logging.getLogger(__name__)

Runtime = Literal["int8", "float", "torch"]  # The first two are OpenVINO's.
Outputs = tuple[NDArray[np.float32], ...]
Network = Callable[[Sequence[Image]], list[Outputs]]  # The outputs for each picture. One caller at a time.

_FORMAT = 1  # Raise it when a conversion would give another result than those in users' caches.


@dataclass(frozen=True)
class Recipe:
    """How to make a network."""

    name: str  # On the hub, or a folder.
    module: Callable[[str], torch.nn.Module]  # From the name. It takes a batch of `Image`s, as bytes.
    size: tuple[int, int]  # The width and height of every picture.
    exact: tuple[str, ...] = ()  # Patterns for the layers that int8 would spoil.
    transformer: bool = False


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
    """Takes a batch one picture at a time: a processor is as full with one as with many."""

    def __init__(self, path: str) -> None:
        # It follows torch's count, and so OMP_NUM_THREADS. Pinned threads would queue behind other work.
        options = {"INFERENCE_NUM_THREADS": torch.get_num_threads(), "ENABLE_CPU_PINNING": False}
        self._request = openvino().Core().compile_model(path, "CPU", options).create_infer_request()

    def __call__(self, pictures: Sequence[Image]) -> list[Outputs]:
        return [tuple(part[0] for part in self._request.infer(p[None]).to_tuple()) for p in pictures]


def openvino() -> Any:
    # It reports each import and conversion to its maker, unless this module is missing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


def _converted(recipe: Recipe, runtime: Runtime) -> Path:
    saved = sorted((str(file.resolve()), file.stat().st_mtime) for file in Path(recipe.name).glob("*"))
    made_of = (_FORMAT, version("openvino"), recipe.name, saved, recipe.size, recipe.exact, runtime)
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
