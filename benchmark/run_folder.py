"""A run's folder: what was run, on what, and what came of it."""

import csv
import hashlib
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

import tomli_w
from pydantic import BaseModel, ValidationError

from benchmark.judges.model import QUESTIONS
from benchmark.records import Record
from benchmark.samples import Dataset
from monitor.assess import prompt
from monitor.assess.version import assessor_version
from monitor.config.export import config_table
from monitor.config.settings import Config
from monitor.core.errors import InputError, explain
from monitor.sources.frames.files import fingerprint

_RESULTS = ("run.json", "summary.json", "report.html", "records.jsonl", "samples.csv", "points.csv")
_HASHED_WHOLE = 16 << 20  # Bytes. Of a larger file, evenly spaced blocks are hashed.


class Manifest(BaseModel):
    """run.json: enough to tell whether two runs can be compared, and to run one again."""

    version: Literal[1] = 1
    program: str = metadata.version("proactive-monitor")
    command: str
    dataset: str
    data_hash: str
    split: str = "all"
    limit: int | None = None
    model: str
    judge: str = "none"
    latency: float | str = 0.0
    seed: int = 0
    run: int = 0
    assessor_version: str
    config: dict[str, Any]
    prompts: dict[str, str] = {}
    study: dict[str, Any] | None = None
    left_out: dict[str, int] = {}
    notes: list[str] = []


def describe(command: str, path: Path, dataset: Dataset, config: Config, **more: Any) -> Manifest:
    prompts = {f"judge, {name}": text for name, text in QUESTIONS.items()}
    if config.traits.prompted:
        prompts["warn"] = prompt.hazards_system(prompt.WARN, config.assessor)
    if config.traits.prompted and config.assessor.kind == "verify":
        prompts["propose"] = prompt.hazards_system(prompt.PROPOSE, config.assessor)
        prompts["check"] = prompt.check_system(config.assessor)
    known = {
        "command": command,
        "dataset": str(path).encode(errors="replace").decode(),
        "data_hash": _hash(dataset.files),
        "model": config.assessed_by,
        "assessor_version": assessor_version(config.assessor, config.model),
        "config": config_table(config),
        "prompts": prompts,
        "left_out": dataset.left_out,
        "notes": dataset.notes,
    }
    return Manifest.model_validate(known | more)


def _hash(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            try:
                small = file.stat().st_size <= _HASHED_WHOLE
                digest.update(file.read_bytes() if small else fingerprint([file]).encode())
            except OSError:
                digest.update(b"absent")  # Its sample reports that.
    return digest.hexdigest()[:16]


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.cache = path / "cache.sqlite"

    def begin(self, manifest: Manifest) -> None:
        """An earlier run's results go first, so that a killed run is never taken for a finished one."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            # A replay may well be run with the config that a sweep chose here.
            for name in _RESULTS if manifest.command == "replay" else (*_RESULTS, "chosen.toml"):
                (self.path / name).unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"can't write to {self.path}: {error.strerror}") from None
        self.write_json("run.json", manifest.model_dump())

    def write(self, name: str, text: str) -> None:
        """Whole or not at all."""
        partial = self.path / f".{name}.partial"
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            partial.write_text(text, "utf-8", errors="replace", newline="")
            partial.replace(self.path / name)
        except OSError as error:
            raise InputError(f"can't write {self.path / name}: {error.strerror}") from None

    def write_json(self, name: str, value: object) -> None:
        self.write(name, json.dumps(value, indent=2, allow_nan=False) + "\n")

    def write_records(self, records: Iterable[BaseModel]) -> None:
        self.write("records.jsonl", "".join(record.model_dump_json() + "\n" for record in records))

    def write_config(self, name: str, config: Config, comment: str) -> None:
        """A file for --config. A password in a URL is left out, as everywhere."""
        table = config_table(config)
        if config.assessor.rules_file:  # A config's own paths are relative to it.
            table["assessor"]["rules_file"] = str(config.assessor.rules_file.absolute())
        self.write(name, f"# {comment}\n\n{tomli_w.dumps(table)}")

    def write_csv(self, name: str, rows: Sequence[Mapping[str, object]]) -> None:
        text = io.StringIO()
        writer = csv.writer(text)
        columns = list(dict.fromkeys(column for row in rows for column in row))
        writer.writerow(map(_inert, columns))
        writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)
        self.write(
            name, "\ufeff" + text.getvalue()
        )  # Without the mark, Excel takes it for a legacy encoding.

    def read(self) -> tuple[Manifest, list[Record]]:
        try:
            manifest = Manifest.model_validate_json((self.path / "run.json").read_bytes())
            if manifest.command != "replay":
                raise InputError(f"{self.path} was written by {manifest.command}, not by replay")
            lines = (self.path / "records.jsonl").read_bytes().splitlines()
            records = [Record.model_validate_json(line) for line in lines]
        except OSError as error:
            raise InputError(
                f"{self.path} holds no finished replay: {error.filename}: {error.strerror}"
            ) from None
        except ValidationError as error:
            raise InputError(f"{self.path} is damaged, or from another version: {explain(error)}") from None
        if not records:
            raise InputError(f"{self.path} holds no records")
        return manifest, records


def _inert(cell: object) -> object:
    """A spreadsheet must not run a model's words as a formula."""
    if not isinstance(cell, str):
        return cell
    text = " ".join(cell.split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠")) else text
