"""Runs many samples at once, and judges what came of them."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress

from benchmark.answers import showing
from benchmark.batch import PendingError, about
from benchmark.cache import IN_MEMORY, AssessmentCache, CachedAssessor
from benchmark.decoded import Decoded
from benchmark.driver import AssessorFor, Driver, Latency
from benchmark.judges import Judge
from benchmark.records import Record
from benchmark.replies import Replies
from benchmark.samples import Ask, Sample, digest_of
from benchmark.scoring import outcomes
from monitor.assess.base import Assessor
from monitor.assess.build import build_with_fallback
from monitor.config.settings import Config
from monitor.core.types import Assessment, Query
from monitor.models.ledger import MemoryLedger
from monitor.perception.settings import VideoSettings

T = TypeVar("T")
R = TypeVar("R")

_JUDGED_AT_ONCE = 16
HOSTED_LATENCY = 2.0  # Seconds, as a hosted model that does not reason at length takes for a few pictures.
EMBEDDED_LATENCY = 0.25


def usual_latency(config: Config) -> float:
    return EMBEDDED_LATENCY if config.traits.free else HOSTED_LATENCY


async def each(items: Sequence[T], work: Callable[[T], Awaitable[R]], most: int, title: str) -> list[R]:
    """The results in the items' order, behind a progress bar where there is a terminal."""
    slots, console = asyncio.Semaphore(most), Console(stderr=True)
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


@dataclass(frozen=True)
class _Asking:
    """One sample's assessor.

    A window that waits in a batch is taken as clear for now, so that one round finds the whole stream's
    requests. Only those that follow an alert can turn out to be wrong, by their open hazards.
    """

    assessor: Assessor
    sample: Sample
    open_hazards: bool
    video: VideoSettings

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        if not self.open_hazards:
            query = query.model_copy(update={"open_hazards": (), "notes": ()})
        origins, footage = self.sample.origins, digest_of(self.sample.play) or self.sample.key
        query, skipped = _in_first_period(
            query, None if self.open_hazards else self.sample.period, self.video
        )
        with (
            suppress(PendingError),
            about(*([origins[o.index] for o in query.window] if origins else [self.sample.id])),
            showing(f"{footage} {self.video.model_dump_json(exclude_defaults=True)}"),
        ):
            found = await self.assessor.assess(query, pictures)
            moved = (
                h.model_copy(update={"evidence": tuple(i + skipped for i in h.evidence)})
                for h in found.hazards
            )
            return found.model_copy(update={"hazards": tuple(moved)})
        return Assessment()

    async def aclose(self) -> None:
        await self.assessor.aclose()


def _in_first_period(query: Query, period: float | None, video: VideoSettings) -> tuple[Query, int]:
    """A window of footage that repeats, as it was the first time round, and how many frames back that is."""
    if period is None or not (period * video.fps).is_integer():
        return query, 0
    seconds = period * max(0, math.ceil(query.window[0].time / period) - 1)
    frames = round(seconds * video.fps)
    window = tuple(
        o.model_copy(update={"index": o.index - frames, "time": o.time - seconds}) for o in query.window
    )
    fresh = tuple(index - frames for index in query.fresh)
    return query.model_copy(update={"window": window, "fresh": fresh, "time": query.time - seconds}), frames


class Assessors:
    """The cached assessors of one command. They share one cap on spend, and each is built once."""

    def __init__(self, replies: Replies) -> None:
        self.ledger = MemoryLedger()
        self._replies = replies
        self._built: dict[str, AssessmentCache] = {}

    def of(self, config: Config, run: int = 0, *, open_hazards: bool = True) -> AssessorFor:
        replies = self._replies
        # A file of answers must see every request, so no assessment from an earlier command may spare one.
        answered = replies.answers is not None or replies.kept is not None
        # Where several calls make one assessment, each is kept too, so that a kill between them wastes none.
        by_call = answered or replies.batch is not None or config.assessor.kind in ("vote", "verify")
        drawn = run if by_call or config.model.in_process else None
        objects = id(config.model.own), id(config.assessor.own)
        key = f"{config.model.model_dump()} {config.assessor} {objects} {drawn}"
        if key not in self._built:
            model_of = partial((replies if by_call else replace(replies, cache=None)).model, run=run)
            assessor = build_with_fallback(
                config.assessor, config.model, ledger=self.ledger, model_of=model_of
            )
            path = IN_MEMORY if answered or replies.cache is None else replies.cache
            self._built[key] = AssessmentCache(path, config, assessor)
        cache = self._built[key]
        return lambda sample: _Asking(
            CachedAssessor(cache, f"{run} {sample.key}"), sample, open_hazards, config.video
        )

    @property
    def new_calls(self) -> int:
        return sum(cache.new_calls for cache in self._built.values())

    async def aclose(self) -> None:
        for cache in self._built.values():
            await cache.aclose()


def at_once(config: Config) -> int:
    """A model in this process takes one window at a time, and waiting for it would count as its latency."""
    return 1 if config.traits.free or config.model.in_process else config.model.concurrency


async def replay_all(
    samples: Sequence[Sample],
    config: Config,
    assessor_for: AssessorFor,
    latency: Latency,
    title: str = "Replaying",
    *,
    ask: Ask = "all",
    decoded: Decoded | None = None,
    run: int = 0,
) -> list[Record]:
    records = await each(
        samples, Driver(config, assessor_for, latency, ask, decoded).replay, at_once(config), title
    )
    return [record.model_copy(update={"run": run}) for record in records]


async def judge_all(records: Sequence[Record], judge: Judge | None) -> list[Record]:
    """The records with new verdicts, on the one alert of each target that counts."""

    async def one(record: Record) -> Record:
        verdicts = {}
        for place, o in enumerate(outcomes(record)):
            if judge and o.alert and o.target.truth.act:  # A clip may come with nothing to judge by.
                with suppress(PendingError), about(*_subjects(record)):
                    verdicts[place] = await judge.judge(
                        o.target.truth, o.alert.hazard, o.alert.reason, o.alert.advice
                    )
        return record.model_copy(update={"verdicts": verdicts})

    return await each(records, one, _JUDGED_AT_ONCE, "Judging")


def _subjects(record: Record) -> tuple[str, ...]:
    return record.origins or (record.key.partition("/")[2],)


def estimate(samples: Sequence[Sample], *configs: Config, onsets_only: bool = False) -> str:
    """What a run may ask, before it asks anything."""
    config, times = configs[0], len(configs)
    asked = (len(s.targets) if onsets_only else (s.events or 0) + (s.twin is not None) for s in samples)
    events, names = times * sum(asked), " or ".join(dict.fromkeys(each.assessed_by for each in configs))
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
        f" {names} each. What is in the cache is not asked again."
    )
