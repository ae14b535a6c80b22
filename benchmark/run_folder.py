"""A run's folder: what was run, on what, and what came of it."""

import csv
import io
import json
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Literal, TypeVar

import tomli_w
from pydantic import BaseModel, ValidationError

from benchmark.judges.model import QUESTIONS
from benchmark.private import write_private
from benchmark.records import Record
from benchmark.samples import Dataset
from benchmark.version import assessor_version
from monitor.assess import prompt
from monitor.assess.retrieval import own_rules
from monitor.config.export import config_table
from monitor.config.settings import Config
from monitor.core.errors import InputError, explain
from monitor.core.text import plain
from monitor.core.types import Observation, Query

R = TypeVar("R", bound=BaseModel)

_RESULTS = ("run.json", "summary.json", "report.html", "records.jsonl", "samples.csv", "points.csv")
_TABLES = ("table.csv", "table.md", "table.tex")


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
    name: str | None = None  # What tables call it, if not by its model.
    judge: str = "none"
    deadline: float | None = None  # In place of the samples' own.
    latency: float | str = 0.0
    seed: int = 0
    run: int = 0
    runs: int = 1
    assessor_version: str
    config: dict[str, Any]
    prompts: dict[str, str] = {}
    study: dict[str, Any] | None = None
    family: str | None = None  # With `point`, its place in a sweep.
    point: dict[str, Any] | None = None
    left_out: dict[str, int] = {}
    notes: list[str] = []

    @property
    def judged(self) -> bool:
        return self.judge != "none"

    @property
    def asked(self) -> dict[str, Any]:
        """All that shapes the replies and alerts, as it is stored. Two runs that agree in this are one."""
        kept = {
            "command",
            "data_hash",
            "split",
            "limit",
            "model",
            "latency",
            "deadline",
            "run",
            "runs",
            "config",
            "study",
        }
        asked: dict[str, Any] = json.loads(self.model_dump_json(include=kept | {"assessor_version"}))
        return asked


def describe(command: str, dataset: Dataset, config: Config, **more: Any) -> Manifest:
    prompts = {f"judge, {name}": text for name, text in QUESTIONS.items()}
    if config.traits.prompted:
        own = own_rules(config.assessor)
        prompts["warn"] = prompt.hazards_system(prompt.WARN, config.assessor, own)
        frame = Query.about(Observation(stream="", index=0, time=0, frame="any"))
        prompts["warn, on a camera"] = prompt.hazards_system(prompt.WARN, config.assessor, own, frame)
        if config.assessor.kind == "verify":
            prompts["propose"] = prompt.hazards_system(prompt.PROPOSE, config.assessor, own)
            prompts["check"] = prompt.check_system(config.assessor, own)
    known = {
        "command": command,
        "dataset": dataset.name.encode(errors="replace").decode(),
        "data_hash": dataset.digest,
        "split": dataset.split,
        "limit": dataset.limit,
        "model": config.assessed_by,
        "assessor_version": assessor_version(config.assessor, config.model),
        "config": portable(config),
        "prompts": prompts,
        "left_out": dataset.left_out,
        "notes": dataset.notes,
    }
    return Manifest.model_validate(known | more)


def portable(config: Config) -> dict[str, Any]:
    """The config's table, fit for a file anywhere. A password in a URL is left out, as everywhere."""
    table = config_table(config)
    if config.assessor.rules_file:  # A config's own paths are relative to it.
        table["assessor"]["rules_file"] = str(config.assessor.rules_file.absolute())
    return table


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.cache = path / "cache.sqlite"

    def begin(self, manifest: Manifest) -> None:
        """Clears the folder of results, so that a killed run is never taken for a finished one.

        Those of another run are set aside, and another model's complete run is not touched.
        """
        earlier, complete = self._finished()
        if earlier and complete and earlier.model != manifest.model:
            raise InputError(
                f"{self.path} holds a finished run of {earlier.model}. Give {manifest.model} another --out."
            )
        # A replay may well be run with the config that a sweep chose here.
        names = _RESULTS if manifest.command == "replay" else (*_RESULTS, *_TABLES, "chosen.toml")
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            old = [path for name in names if (path := self.path / name).exists()]
            old += [*self.path.glob("plots/*against_*"), *(point.path for point in self._kept_points())]
            if earlier and earlier.asked != manifest.asked:
                self._set_aside(old)
            for path in old:
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"can't write to {self.path}: {error.strerror}") from None
        self.write_json("run.json", manifest.model_dump())

    def _finished(self) -> tuple[Manifest | None, bool]:
        """The run that was finished here, if any, and whether nothing in it failed."""
        with suppress(InputError, OSError, ValueError, KeyError, TypeError):
            return self.manifest(), bool(json.loads((self.path / "summary.json").read_bytes())["complete"])
        return None, False

    def _set_aside(self, paths: Sequence[Path]) -> None:
        aside = next(path for n in count(1) if not (path := self.path / "earlier" / str(n)).exists())
        for path in paths:
            (moved := aside / path.relative_to(self.path)).parent.mkdir(parents=True, exist_ok=True)
            path.rename(moved)
        print(plain(f"The different run that was in {self.path} is now in {aside}."), file=sys.stderr)

    def point(self, number: int) -> "RunFolder":
        return RunFolder(self.path / "points" / str(number))

    def points(self) -> list["RunFolder"]:
        """Those of a finished sweep, each a replay."""
        if not (self.path / "summary.json").is_file():
            raise InputError(f"{self.path} holds no finished sweep")
        if not (points := self._kept_points()):
            raise InputError(f"the sweep in {self.path} kept no records; run it again")
        return points

    def _kept_points(self) -> list["RunFolder"]:
        return list(takewhile(lambda point: (point.path / "run.json").is_file(), map(self.point, count(1))))

    def write(self, name: str, text: str | bytes) -> None:
        write_private(self.path / name, text)

    def write_json(self, name: str, value: object) -> None:
        self.write(name, json.dumps(value, indent=2, allow_nan=False) + "\n")

    def write_records(self, records: Iterable[BaseModel], *, brief: bool = False) -> None:
        self.write(
            "records.jsonl",
            "".join(record.model_dump_json(exclude_defaults=brief) + "\n" for record in records),
        )

    def write_config(self, name: str, table: Mapping[str, Any], comment: str) -> None:
        """A file for --config."""
        self.write(name, f"# {comment}\n\n{tomli_w.dumps(table)}")

    def write_csv(self, name: str, rows: Sequence[Mapping[str, object]]) -> None:
        self.write(name, "\ufeff" + as_csv(rows))  # Without the mark, Excel takes it for a legacy encoding.

    def manifest(self) -> Manifest:
        with self._reading():
            return Manifest.model_validate_json((self.path / "run.json").read_bytes())

    def read(self, shared: dict[int, list[Record]] | None = None) -> tuple[Manifest, list[Record]]:
        """`shared` keeps the points that others refer to, so that a sweep's frames are read once."""
        if (manifest := self.manifest()).command != "replay":
            hint = f"; its points are replays, such as {self.point(1).path}" * (manifest.command == "sweep")
            raise InputError(f"{self.path} was written by {manifest.command}, not by replay{hint}")
        records, shared = self.records(Record), {} if shared is None else shared
        for place, record in enumerate(records):
            if (number := record.frames_in) is not None:
                if number not in shared:
                    shared[number] = RunFolder(self.path.resolve().parent / str(number)).records(Record)
                record.trace.observations, record.frames_in = shared[number][place].trace.observations, None
        return manifest, records

    def records(self, form: type[R]) -> list[R]:
        with self._reading():
            records = list(
                map(form.model_validate_json, (self.path / "records.jsonl").read_bytes().splitlines())
            )
        if not records:
            raise InputError(f"{self.path} holds no records")
        return records

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"{self.path} holds no finished run: {error.filename}: {error.strerror}"
            ) from None
        except ValidationError as error:
            raise InputError(f"{self.path} is damaged, or from another version: {explain(error)}") from None


def as_csv(rows: Sequence[Mapping[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet must not run a model's words as a formula."""
    if not isinstance(cell, str):
        return cell
    text = " ".join(cell.split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠")) else text
