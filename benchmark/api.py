"""The benchmark's Python API. It does what the commands do, and returns the records."""

import asyncio
from collections.abc import Coroutine, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from pydantic import TypeAdapter

from benchmark.batch import WaitingError as WaitingError
from benchmark.cache import IN_MEMORY
from benchmark.datasets import load_dataset
from benchmark.datasets.files import validate
from benchmark.overview import Overview, overview
from benchmark.report import replay as replay_report
from benchmark.report import sweep as sweep_report
from benchmark.run_folder import RunFolder
from benchmark.running import RunOptions, named_by_answers, run_replay
from benchmark.runs import Run, read_runs
from benchmark.samples import Dataset, Split
from benchmark.studies.study import Study, load_study
from benchmark.studies.sweeping import plan, run_sweep, streams_of
from monitor.config.own import is_object
from monitor.config.settings import Config, load_config
from monitor.core.errors import InputError

T = TypeVar("T")

_PARTS = ("trigger", "context", "alerting", "assessor")
_KEYS = {"model": "model.name", "base_url": "model.base_url", "prompt": "assessor.prompt"}


def load(
    path: Path | str, *, split: Split = "all", limit: int | None = None, labelled: bool = False
) -> Dataset:
    """A data set's folder, or "scenarios" for those that ship."""
    if split not in ("tune", "report", "all") or (limit is not None and limit < 1):
        raise InputError("split is tune, report or all, and limit a number above 0")
    return load_dataset(Path(path), split=split, limit=limit, labelled=labelled)


def replay(data: Dataset | Path | str, **arguments: Any) -> Run:
    """Play a data set and score it, as in `replay("scenarios", model="openai:MODEL", trigger=Mine())`."""
    arguments = named_by_answers(arguments.get("answers")) | arguments
    config = _config(arguments, {})
    with _options(arguments, [config]) as options:
        manifest, records, new_calls = _finish(run_replay(_dataset(data), config, options))
        if arguments.get("out") is not None:
            replay_report.publish(RunFolder(options.out), manifest, records, new_calls=new_calls)
    return Run(manifest.name or manifest.model, manifest, records)


def sweep(data: Dataset | Path | str, study: Mapping[str, Any] | Path | str, **arguments: Any) -> list[Run]:
    """Replay each point of a study: a file, a shipped one's name, its table, or just one grid."""
    arguments = named_by_answers(arguments.get("answers")) | arguments
    if isinstance(study, Mapping):
        read = validate(TypeAdapter(Study), study if "grid" in study else {"grid": [study]}, "the study")
    else:
        read = load_study(Path(study))
    points = list(plan(read, lambda point: _config(arguments, point)))
    listed = [value for planned in points for value in planned.point.values()]
    with _options(arguments, [planned.config for planned in points], *listed) as options:
        swept = _finish(run_sweep(read, points, streams_of(read, _dataset(data)), options))
        sweep_report.publish(RunFolder(options.out), swept)
        return read_runs(options.out)


def read(path: Path | str) -> list[Run]:
    """The run in a replay's folder, or the points in a sweep's."""
    return read_runs(Path(path))


def table(*runs: Run | Path | str | list[Run]) -> Overview:
    """Runs, lists of them or their folders, side by side."""
    each = (one for given in runs for one in (given if isinstance(given, list | tuple) else [given]))
    return overview([one if isinstance(one, Run) else Path(one) for one in each])


def _dataset(data: Dataset | Path | str) -> Dataset:
    return data if isinstance(data, Dataset) else load(data)


def _config(arguments: Mapping[str, Any], point: Mapping[str, Any]) -> Config:
    overrides = dict(arguments.get("settings") or {})
    for name, value in (*((n, v) for n, v in arguments.items() if n in (*_PARTS, *_KEYS)), *point.items()):
        if value is not None:
            overrides[
                f"{name}.kind" if name in _PARTS and isinstance(value, str) else _KEYS.get(name, name)
            ] = value
    file = arguments.get("config")
    return load_config(None if file is None else Path(file), overrides)


@contextmanager
def _options(arguments: Mapping[str, Any], configs: list[Config], *listed: object) -> Iterator[RunOptions]:
    known = {field.name for field in fields(RunOptions)}
    if unknown := sorted(set(arguments) - {*known, *_PARTS, *_KEYS, "settings", "config"}):
        raise InputError(f"unknown argument: {', '.join(unknown)}")
    given = {name: value for name, value in arguments.items() if name in known and value is not None}
    # A cache can't tell that a program's own model or assessor is no longer what it was.
    values = (*arguments.values(), *(arguments.get("settings") or {}).values(), *listed)
    owns = [own for config in configs for own in (config.model.own, config.assessor.own) if own is not None]
    if any(is_object(value) and (value is own or value is type(own)) for value in values for own in owns):
        given.setdefault("cache", IN_MEMORY)
    with TemporaryDirectory() as scratch:
        yield validate(TypeAdapter(RunOptions), {"out": scratch, **given}, "bad argument")


def _finish(work: Coroutine[Any, Any, T]) -> T:
    """In a thread of its own where a loop is running already, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, work).result()
    return asyncio.run(work)
