"""Reads a folder, in any of the known forms, into samples."""

from collections.abc import Callable
from dataclasses import replace
from importlib import resources
from pathlib import Path

from benchmark.datasets import clips, cooking, pasbench, scenarios, unlabelled
from benchmark.samples import Dataset, Split, in_split, with_unique_keys
from monitor.core.errors import InputError

__all__ = ["SHIPPED", "load_dataset", "read_any"]

SHIPPED = Path(str(resources.files("replays")))

_FORMS = (
    (pasbench.LOGS, pasbench.load),
    (pasbench.PICTURES, pasbench.load),
    (clips.FALLS, clips.load_falls),
    (clips.METADATA, clips.load_metadata),
    (cooking.SESSIONS, cooking.load),
)


def load_dataset(
    path: Path,
    *,
    split: Split = "all",
    limit: int | None = None,
    read: Callable[[Path], Dataset] | None = None,
) -> Dataset:
    """The first `limit` samples of a split. The name "scenarios" stands for those that ship."""
    try:
        if str(path) == "scenarios" and not path.exists():
            path = SHIPPED / "scenarios"
        path.stat()
        dataset = (read or read_any)(path)
    except OSError as error:
        raise InputError(f"can't read {error.filename or path}: {error.strerror}") from None
    samples = [sample for sample in with_unique_keys(dataset.samples) if in_split(sample.id, split)][:limit]
    if not samples:
        reasons = "".join(f"; left out, {why}: {count}" for why, count in dataset.left_out.items())
        part = "" if split == "all" else f" in the {split} split"
        raise InputError(f"{path} holds no sample that can be scored{part}{reasons}")
    return replace(dataset, samples=samples)


def read_any(path: Path) -> Dataset:
    for name, load in _FORMS:
        if (path / name).is_file():
            return load(path)
    if files := scenarios.find(path):
        return scenarios.load(files)
    if videos := unlabelled.find_videos(path):
        return unlabelled.load(videos)
    names = ", ".join(name for name, _ in _FORMS)
    raise InputError(f"{path} is not a data set: a folder with one of {names}, scenarios (.toml) or videos")
