"""A user's own table of clips, with the times at which each hazard begins and ends in its accident."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmark.datasets.files import Row, has_columns, inside, read_table, read_text
from benchmark.datasets.unlabelled import Footage, find_videos, is_footage
from benchmark.samples import FRAME_DEADLINE, Dataset, Sample, Target, Truth
from monitor.core.errors import InputError

COLUMNS = ("file", "onset", "accident")
TABLES = (".csv", ".tsv")
_SHEETS = (".xlsx", ".xls", ".ods", ".numbers")
_LABELS = (*TABLES, ".json", ".jsonl")


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLES and path.is_file() and has_columns(path, COLUMNS)


def find(folder: Path) -> Path | None:
    """The folder's one table. Labels that can't be read are refused, or hazards would count as harmless."""
    files = sorted(f for f in folder.iterdir() if f.is_file() and not f.name.startswith((".", "~")))
    tables = [file for file in files if is_table(file)]
    if len(tables) > 1:
        raise InputError(f"{folder} has several tables of clips, so name one, such as {tables[0]}")
    videos = [] if tables else find_videos(folder)
    if stray := next((file for file in files if videos and _labels(file, videos)), None):
        raise InputError(
            f"{stray} seems to label these videos, but is no CSV table with the columns {', '.join(COLUMNS)}."
            " Save it as one, or move it away to play the videos as harmless."
        )
    return tables[0] if tables else None


def _labels(file: Path, videos: Sequence[Path]) -> bool:
    if file.suffix.lower() not in _LABELS:
        return file.suffix.lower() in _SHEETS
    names = "|".join(re.escape(video.stem) for video in videos)
    return re.search(rf"(?<!\w)({names})(?!\w)", read_text(file)) is not None


def load(table: Path, folder: Path | None = None) -> Dataset:
    """Files are named from the table's folder. With `folder` they are named from that, and must lie in it."""
    hazards: dict[tuple[Path, str], list[Target]] = defaultdict(list)
    samples, files = [], [table]
    for row in read_table(table, COLUMNS):
        files.append(clip := _clip(row, table, folder))
        source = row.text("source") or "clips"
        if (target := _target(row)) is None or (clip, source) not in hazards:
            samples.append((clip, source, hazards[clip, source] if target else []))
        if target is not None:
            hazards[clip, source].append(target)
    unnamed = sum(not target.truth.act for targets in hazards.values() for target in targets)
    notes = [f"{unnamed} hazards have no `hazard` text to judge by, so hits are not measured."] * bool(
        unnamed
    )
    unlisted = set(find_videos(folder or table.parent)) - set(files)
    return Dataset(
        [Sample(clip.stem, "video", source, Footage(clip), tuple(found)) for clip, source, found in samples],
        files,
        {"not in the table": len(unlisted)} if unlisted else {},
        notes,
    )


def _clip(row: Row, table: Path, folder: Path | None) -> Path:
    if not (name := row.name("file")) or "\0" in name:
        raise InputError(f"{row.place}: file must name a clip")
    clip = inside(folder, name, row.place) if folder else table.parent / name.replace("\\", "/")
    if not clip.exists():
        raise InputError(f"{row.place}: there is no clip {clip}")
    if not is_footage(clip):
        raise InputError(f"{row.place}: {clip} is no video, picture or folder of pictures")
    return clip


def _target(row: Row) -> Target | None:
    onset, accident = row.seconds("onset"), row.seconds("accident")
    if onset is None and accident is None:
        return None
    if onset is None or onset < 0:
        raise InputError(f"{row.place}: a hazard needs an onset of 0 or more; a harmless clip has no times")
    if accident is not None and accident < onset:
        raise InputError(f"{row.place}: accident ({accident:g} s) is before onset ({onset:g} s)")
    return Target(
        truth=Truth(act=row.text("hazard") or row.text("reason"), reason=row.text("reason")),
        onset_time=onset,
        within=FRAME_DEADLINE if accident is None else accident - onset,
        foreseen=accident is not None,
    )
