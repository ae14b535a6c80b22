"""Labelled clips: the falls' clips.csv, and PaSBench-Video's metadata.csv."""

from pathlib import Path

from benchmark.datasets.files import Row, inside, read_table
from benchmark.datasets.unlabelled import Footage
from benchmark.samples import FRAME_DEADLINE, Dataset, Sample, Target, Truth
from monitor.core.errors import InputError

FALLS = "clips.csv"
METADATA = "metadata.csv"
COLUMNS = {
    FALLS: ("file", "label", "fall_start_s"),
    METADATA: ("file_name", "risk_start_time_sec", "accident_time_sec"),
}

_FALL = Truth(
    act="A person falls",
    situation="Someone ends up lying motionless on the floor.",
    reason="A fall can cause injury, and the person may be hurt, unconscious or unable to get up.",
)


def load_falls(folder: Path) -> Dataset:
    samples, files = [], [folder / FALLS]
    for row in read_table(folder / FALLS, COLUMNS[FALLS]):
        files.append(clip := _clip(folder, row, "file"))
        source = "falls" if (targets := _fall(row)) else "everyday clips"
        samples.append(Sample(clip.stem, "video", source, Footage(clip), targets))
    return Dataset(samples, files, notes=["A fall is scored as noticed within 5 s, not as foreseen."])


def _clip(folder: Path, row: Row, column: str) -> Path:
    """A missing clip is its sample's error. A row that names none, such as a total, is no sample."""
    clip = inside(folder, row.name(column), row.place)
    if not clip.suffix and not clip.exists():
        raise InputError(f"{row.place}: {column} is {clip.name[:40]!r}, which names no clip")
    return clip


def _fall(row: Row) -> tuple[Target, ...]:
    label = row.text("label").lower()
    if label == "harmless":
        return ()
    if label != "fall":
        raise InputError(f"{row.place}: label is {label[:40]!r}, not fall or harmless")
    start = row.seconds("fall_start_s")
    if start is None or start < 0:
        raise InputError(f"{row.place}: a fall needs fall_start_s, of 0 or more")
    return (Target(truth=_FALL, onset_time=start, within=FRAME_DEADLINE),)


def load_metadata(folder: Path) -> Dataset:
    samples, files, no_onset = [], [folder / METADATA], 0
    for row in read_table(folder / METADATA, COLUMNS[METADATA]):
        files.append(clip := _clip(folder, row, "file_name"))
        start, accident = _risk_times(row)
        if start is None and accident is not None:
            no_onset += 1
            continue
        targets = () if start is None else (_risk(row, start, accident),)
        name, source = row.text("sample_id") or clip.stem, "risky clips" if targets else "harmless clips"
        samples.append(
            Sample(name, "video", source, Footage(clip), targets, domain=row.text("dataset") or None)
        )
    return Dataset(samples, files, {"no onset": no_onset} if no_onset else {})


def _risk_times(row: Row) -> tuple[float | None, float | None]:
    """How harmless clips fill these is unknown, so blanks, negative numbers and two zeros all say so."""
    times = (row.seconds("risk_start_time_sec"), row.seconds("accident_time_sec"))
    start, accident = (None if time is None or time < 0 else time for time in times)
    no_risk = start is None or (start == 0 and accident is None)
    if (not start and accident == 0) or (no_risk and not row.text("risk_reason")):
        return None, None
    return start, accident


def _risk(row: Row, start: float, accident: float | None) -> Target:
    if accident is not None and accident < start:
        raise InputError(f"{row.place}: accident_time_sec is before risk_start_time_sec")
    reason, advice = row.text("risk_reason"), row.text("recommended_user_action")
    return Target(
        truth=Truth(act=reason or advice, reason=reason, rule=advice),
        onset_time=start,
        within=FRAME_DEADLINE if accident is None else accident - start,
        foreseen=accident is not None,
    )
