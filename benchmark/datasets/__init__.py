"""Reads a folder, in any of the known forms, into samples."""

from collections.abc import Callable
from dataclasses import replace
from importlib import resources
from pathlib import Path

from benchmark.datasets import clip_table, clips, cooking, drawn, pasbench, scenarios, unlabelled
from benchmark.datasets.files import has_columns
from benchmark.samples import Dataset, Split, in_split, with_unique_keys
from monitor.core.errors import InputError
from monitor.sources.frames.files import media_kind
from monitor.sources.logs import LogSettings

__all__ = ["SHIPPED", "load_dataset", "read_harmless"]

SHIPPED = Path(str(resources.files("replays")))

_CAMERA_DATA = ("falls", "moves", "activity", "harmless-video")  # The folders that our table of clips names.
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
    labelled: bool = False,
    read: Callable[[Path], Dataset] | None = None,
) -> Dataset:
    """The first `limit` samples of a split. "scenarios", "generated" and "drawn" name those that ship.

    `labelled` keeps only those of PaSBench's samples that we labelled, which the shipped answers cover.
    """
    try:
        if str(path) in ("scenarios", "generated") and not path.exists():
            path = SHIPPED / path
        if str(path) == "drawn" and not path.exists():
            dataset = drawn.load()
        else:
            path.stat()
            dataset = (read or _read)(path)
    except OSError as error:
        raise InputError(f"can't read {error.filename or path}: {error.strerror}") from None
    if labelled and (ours := pasbench.labelled(dataset.samples)) != dataset.samples:
        dataset = replace(dataset, samples=ours, variant="labelled logs")
    samples = [sample for sample in with_unique_keys(dataset.samples) if in_split(sample.id, split)][:limit]
    if not samples:
        reasons = "".join(f"; left out, {why}: {count}" for why, count in dataset.left_out.items())
        part = "" if split == "all" else f" in the {split} split"
        raise InputError(f"{path} holds no sample that can be scored{part}{reasons}")
    return replace(dataset, samples=samples, name=str(path), split=split, limit=limit)


def read_harmless(path: Path, logs: LogSettings) -> Dataset:
    """A data set; or else a log or video, or every file of a folder, each as a harmless stream."""
    if labelled := _read_labelled(path):
        return labelled
    files = sorted(f for f in path.iterdir() if f.is_file() and f.name[0] != ".") if path.is_dir() else []
    kinds = {media_kind(file) for file in files}
    if "video" in kinds:  # What lies beside footage is seldom a log.
        return unlabelled.load(unlabelled.find_videos(path))
    return unlabelled.load([path] if "picture" in kinds or not files else files, logs)


def _read(path: Path) -> Dataset:
    if labelled := _read_labelled(path):
        return labelled
    if path.suffix.lower() in clip_table.TABLES and path.is_file():
        return clip_table.load(path)  # It says which columns are missing.
    if videos := unlabelled.find_videos(path):
        return unlabelled.load(videos)
    names = ", ".join(name for name, _ in _FORMS)
    raise InputError(
        f"{path} is not a data set: a table of clips (.csv), or a folder with one, or with {names},"
        " scenarios (.toml) or videos"
    )


def _read_labelled(path: Path) -> Dataset | None:
    if clip_table.is_table(path):
        return clip_table.load(path)
    for name, load in _FORMS:
        if path.name == name and has_columns(path, clips.COLUMNS.get(name, clip_table.COLUMNS)):
            return load(path.parent)
        if (path / name).is_file() and not clip_table.is_table(path / name):
            return load(path)
    if files := scenarios.find(path):
        return scenarios.load(files)
    if path.is_dir() and (table := clip_table.find(path)):
        return clip_table.load(table, path)
    if all((path / name).is_dir() for name in _CAMERA_DATA):
        real = clip_table.load(SHIPPED / "clips.csv", path)
        return replace(real, samples=[*real.samples, *drawn.load().samples])
    return None
