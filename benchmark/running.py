"""Runs many samples at once, and judges what came of them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress

from benchmark.cache import AssessmentCache
from benchmark.driver import Driver, Latency
from benchmark.judges import Judge
from benchmark.records import Record
from benchmark.samples import Sample
from benchmark.scoring import outcomes
from monitor.assess.base import Assessor
from monitor.models.ledger import Ledger
from monitor.runtime.build import build_assessor, build_risk_scorer, build_watcher
from monitor.runtime.config import Config

T = TypeVar("T")
R = TypeVar("R")

DEFAULT_LATENCY = 0.25  # Seconds: less than the gap between two sampled frames, so each can be asked about.


async def each(items: Sequence[T], work: Callable[[T], Awaitable[R]], at_once: int, title: str) -> list[R]:
    """The results in the items' order, behind a progress bar where there is a terminal."""
    slots, console = asyncio.Semaphore(at_once), Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(escape(title), total=len(items))

        async def one(item: T) -> R:
            async with slots:
                result = await work(item)
            progress.advance(bar)
            return result

        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(one(item)) for item in items]
    return [task.result() for task in tasks]


def open_cache(
    config: Config, path: Path, run: int = 0, ledger: Ledger | None = None, assessor: Assessor | None = None
) -> AssessmentCache:
    """The config's assessor, behind the cache. One ledger holds several of them to one cap on spend."""
    # Where several calls make one assessment, each is kept too, so that a kill between them wastes none.
    calls = path if config.assessor.kind in ("vote", "verify") else None
    return AssessmentCache(
        path, config, assessor or build_assessor(config, ledger=ledger, cache=calls, run=run), run
    )


async def replay_all(
    samples: Sequence[Sample],
    config: Config,
    cache: AssessmentCache,
    latency: Latency,
    title: str = "Replaying",
) -> list[Record]:
    driver = Driver(build_watcher(config), cache, config.video, latency, build_risk_scorer(config))
    # A model in this process takes one window at a time, and waiting for it would count as its latency.
    at_once = 1 if config.model.name.startswith("local") else config.model.concurrency
    return await each(samples, driver.replay, at_once, title)


async def judge_all(records: Sequence[Record], judge: Judge | None, at_once: int = 16) -> list[Record]:
    """The records with new verdicts, on the one alert of each target that counts."""

    async def one(record: Record) -> Record:
        verdicts = {
            place: await judge.judge(o.target.truth, o.alert.hazard, o.alert.reason, o.alert.advice)
            for place, o in enumerate(outcomes(record))
            if judge and o.alert
        }
        return record.model_copy(update={"verdicts": verdicts})

    return await each(records, one, at_once, "Judging")


def estimate(samples: Sequence[Sample], config: Config, times: int = 1) -> str:
    """What a run may ask, before it asks anything."""
    events = times * sum((sample.events or 0) + (sample.twin is not None) for sample in samples)
    videos = sum(sample.events is None for sample in samples)
    parts = [f"{events:,} queries"] if events else []
    if videos:
        parts.append(f"{times * config.video.fps:g} queries for each second of {videos} videos")
    each_one = {
        "vote": f"{config.assessor.samples} calls",
        "verify": f"{config.assessor.samples} calls, and one for each candidate,",
    }.get(config.assessor.kind, "one call")
    return (
        f"{len(samples)} samples: at most about {' and '.join(parts)}, at {each_one} to"
        f" {config.model.name} each. What is in the cache is not asked again."
    )
