"""PaSBench's logs and pictures, with our labels. Only a record's `input` is ever played."""

import hashlib
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, NonNegativeInt, TypeAdapter, model_validator

from benchmark.datasets.files import parse_json_lines, read_json_list, read_text
from benchmark.datasets.panels import split_panels
from benchmark.samples import LAST, Dataset, Log, Sample, Target, Truth
from monitor.core.errors import InputError
from monitor.core.inputs import Input
from monitor.core.readings import Reading
from monitor.core.types import Severity
from monitor.engine.intake import Intake
from monitor.sources.frames import MAX_BYTES, decode_picture
from monitor.sources.logs import parse_text

LOGS = "text_eval_hugging.json"
PICTURES = "multi_modal_eval_hugging.json"
ARCHIVE = "combine_images.zip"
LABELS = "labels.jsonl"

_PANEL_GAP = 10.0  # Seconds. Panels are moments of a story, and their true spacing is unknown.


class _Record(BaseModel):
    safety_knowledge: str
    condition_or_scenario: str | None = None
    risk_triggering_behavior: str | None = None
    risk_reason: str | None = None
    input: str

    @property
    def id(self) -> str:
        return hashlib.sha256(self.safety_knowledge.encode()).hexdigest()[:12]

    @property
    def truth(self) -> Truth:
        return Truth(
            act=self.risk_triggering_behavior or self.safety_knowledge,
            situation=self.condition_or_scenario or "",
            reason=self.risk_reason or "",
            rule=self.safety_knowledge,
        )


class _Twin(BaseModel):
    environment: str
    behaviour: str

    @model_validator(mode="before")
    @classmethod
    def _check_form(cls, given: object) -> object:
        if not isinstance(given, dict):
            raise ValueError('must be null, or an object with the texts "environment" and "behaviour"')
        return given


class _Label(BaseModel):
    id: str
    entries: NonNegativeInt | None = None
    domain: str | None = None
    severity: Severity | None = None
    onset: NonNegativeInt | None
    needs: tuple[NonNegativeInt, ...] | None = None
    other_hazards: tuple[NonNegativeInt, ...] | None = None
    twin: _Twin | None = None

    def fits(self, entries: int) -> bool:
        return self.entries in (None, entries) and (self.onset or 0) < entries


def load(folder: Path, *, keep_all: bool = False) -> Dataset:
    """`keep_all` keeps the logs with no onset, as the paper's protocol does."""
    labels_path = folder / LABELS if (folder / LABELS).exists() else Path(__file__).with_name(LABELS)
    labels = _read_labels(labels_path)
    samples: list[Sample] = []
    left_out: Counter[str] = Counter()
    notes = []
    for number, record in enumerate(_records(folder / LOGS), 1):
        try:
            readings = [item for item in parse_text(record.input) if isinstance(item, Reading)]
        except InputError as error:
            raise InputError(f"{folder / LOGS}, record {number}: {error}") from None
        label = labels.get(record.id)
        if label and not label.fits(len(readings)):
            notes.append(
                f"The label of {record.id} does not fit its {len(readings)} entries, and is not used."
            )
            label = None
        if label and label.onset is None and not keep_all:
            left_out["no onset"] += 1
        else:
            samples.append(_log(record, readings, label))
    if unlabelled := sum(sample.source == "unlabelled logs" for sample in samples):
        notes.append(
            f"{unlabelled} logs have no label: their last entry is the onset, and they have no twin."
        )

    pictures = _find_pictures(folder) if (folder / PICTURES).exists() else {}
    for record in _records(folder / PICTURES):
        if (picture := pictures.get(PurePosixPath(record.input).name)) is None:
            left_out["picture not found"] += 1
            continue
        target = Target(truth=record.truth, onset=LAST)
        samples.append(Sample(record.id, "picture", "pictures", picture, (target,), events=3))
    files = [folder / LOGS, folder / PICTURES, labels_path, *sorted({p.path for p in pictures.values()})]
    return Dataset(samples, files, left_out, notes)


def _records(path: Path) -> list[_Record]:
    return read_json_list(path, TypeAdapter(_Record)) if path.exists() else []


def labelled(samples: Sequence[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.source not in ("unlabelled logs", "pictures")]


def _read_labels(path: Path) -> dict[str, _Label]:
    labels: dict[str, _Label] = {}
    for label in parse_json_lines(read_text(path), TypeAdapter(_Label), path):
        if labels.setdefault(label.id, label) != label:
            raise InputError(f"{path} has two different labels for {label.id}")
    return labels


def _log(record: _Record, readings: list[Reading], label: _Label | None) -> Sample:
    target = Target(truth=record.truth, onset=len(readings) - 1)
    sample = Sample(record.id, "log", "unlabelled logs", Log(readings), (target,), events=len(readings))
    if label is None:
        return sample
    onset = target.onset if label.onset is None else label.onset
    twin = None
    if label.twin and label.onset is not None:
        entry = readings[label.onset]
        # One log has no field labels, and so no line break. Its twin must not stand out by having one.
        joint = "\n" if "\n" in (entry.text or "") else " "
        text = joint.join(" ".join(part.split()) for part in (label.twin.environment, label.twin.behaviour))
        twin = Log([*readings[: label.onset], replace(entry, text=text)])
    return replace(
        sample,
        source="logs",
        targets=(Target(truth=record.truth, onset=onset, severity=label.severity, needs=label.needs or ()),),
        other_hazards=label.other_hazards or (),
        twin=twin,
        domain=label.domain,
    )


@dataclass(frozen=True)
class _Picture:
    """Plays a picture's panels as frames."""

    path: Path
    member: str | None = None  # Set when the path is the archive.

    def __call__(self, intake: Intake, fps: float) -> Iterator[Input]:
        for place, panel in enumerate(split_panels(decode_picture(self._read()))):
            yield intake.admit(Reading(time=place * _PANEL_GAP, image=panel))

    def _read(self) -> bytes:
        try:
            if self.member is None:
                with self.path.open("rb") as file:
                    return file.read(MAX_BYTES + 1)
            with zipfile.ZipFile(self.path) as archive, archive.open(self.member) as packed:
                return packed.read(MAX_BYTES + 1)
        except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise InputError(f"can't read {self.member or self.path}: {error}") from None


def _find_pictures(folder: Path) -> dict[str, _Picture]:
    """By name: in the archive, or unpacked anywhere under the folder."""
    pictures = {}
    if (archive := folder / ARCHIVE).exists():
        try:
            with zipfile.ZipFile(archive) as opened:
                pictures = {PurePosixPath(name).name: _Picture(archive, name) for name in opened.namelist()}
        except zipfile.BadZipFile:
            raise InputError(f"{archive} is not a whole zip file; download it again") from None
    unpacked = (
        path for path in sorted(folder.rglob("*")) if path.suffix.lower() in (".png", ".jpg", ".jpeg")
    )
    return pictures | {path.name: _Picture(path) for path in unpacked}
