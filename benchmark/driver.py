"""Plays samples through the product's own Watcher and executor, on a simulated clock."""

import asyncio
import base64
import io
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from PIL import Image

from benchmark.records import Asked, Record, Trace
from benchmark.samples import LAST, Play, Sample, Target
from monitor.assess.base import Assessor
from monitor.core.effects import Alert, Assessed, Missed, Suppressed
from monitor.core.errors import InputError
from monitor.core.inputs import End, Input, Observed
from monitor.core.policies.triggers import HeartbeatTrigger, OwnTrigger, Trigger
from monitor.core.state import State
from monitor.core.step import Step
from monitor.core.types import Assessment, Observation, Query
from monitor.core.watcher import Watcher
from monitor.engine.executor import Executor
from monitor.engine.intake import Intake, RiskScorer
from monitor.engine.pacing import SimulatedPacing
from monitor.engine.retracing import RetracingPacing, cutting_of
from monitor.perception.settings import VideoSettings
from monitor.perception.zoning import Zoning

STREAM = "replay"  # The same for every sample: a file's name often gives its label away.
_BATCH = 16  # Observations decoded at once, off the event loop.
_MAX_THUMBNAILS = 16
_THUMBNAIL = (160, 160)

Latency = float | Literal["measured"]
AssessorFor = Callable[[Sample], Assessor]


@dataclass(frozen=True)
class Driver:
    watcher: Watcher
    assessor_for: AssessorFor
    video: VideoSettings
    latency: Latency
    risk: RiskScorer | None = None
    onsets_only: bool = False  # Spare the model the windows in which no hazard begins.
    zoning: Zoning | None = None

    async def replay(self, sample: Sample) -> Record:
        """The twin comes second, so that the prefix it shares is answered from the cache."""
        trace = await self._play(sample, sample.play)
        twin = None if sample.twin is None or self.onsets_only else await self._play(sample, sample.twin)
        return Record(
            key=sample.key,
            modality=sample.modality,
            source=sample.source,
            domain=sample.domain,
            seconds=sample.seconds,
            targets=locate(sample.targets, trace.observations),
            other_hazards=sample.other_hazards,
            origins=tuple(dict.fromkeys(sample.origins)),
            trace=trace,
            twin=twin,
        )

    async def _play(self, sample: Sample, play: Play) -> Trace:
        watcher, onsets = self._watcher_for(sample), _onsets(sample) if self.onsets_only else None
        assessor = _Timed(self.assessor_for(sample), onsets)
        recorder = _Recorder(assessor)
        state = State(stream=STREAM, patience=sample.patience, outwaits=sample.outwaits)
        executor = Executor(watcher, assessor, state, recorder)

        def latency(query: Query, _: Assessment) -> float:
            stated = assessor.latency if self.latency == "measured" else self.latency
            return sample.latencies.get(query.number, stated)

        same_cutting = sample.cutting is not None and sample.cutting == cutting_of(watcher)
        pacing = RetracingPacing(executor, SimulatedPacing(executor, latency), same_cutting=same_cutting)
        trace = recorder.trace
        inputs = _guarded(
            play(Intake(STREAM, self.video, risk=self.risk, zoning=self.zoning), self.video.fps), trace
        )
        while batch := await asyncio.to_thread(list, islice(inputs, _BATCH)):
            for happened in batch:
                await pacing.play(happened)
        if not executor.state.ended:
            # The end flushes what is unseen, and most hazards come last. A live stream would have gone on,
            # so the end comes only once it can no longer rescue a trigger that slept through the hazard.
            located = locate(sample.targets, trace.observations)
            deadlines = [t.onset_time + t.within + 0.001 for t in located if t.onset_time is not None]
            end = max([executor.state.now, *deadlines])
            await pacing.play(End(time=end))
            trace.flushed = any(query.time >= end for query in trace.queries)
        trace.queries = list(_with_heartbeats(trace, watcher.trigger))
        return trace

    def _watcher_for(self, sample: Sample) -> Watcher:
        """A recording may have been made while a user's trigger had no heartbeat."""
        if isinstance(trigger := self.watcher.trigger, OwnTrigger) and sample.cutting is not None:
            beatless = replace(self.watcher, trigger=trigger.model_copy(update={"beats": False}))
            if sample.cutting == cutting_of(beatless) != cutting_of(self.watcher):
                return beatless
        return self.watcher


def _onsets(sample: Sample) -> set[int] | None:
    """None where they are not known before the stream is played."""
    onsets = {target.onset for target in sample.targets}
    return None if onsets & {None, LAST} else {onset or 0 for onset in onsets}


def _with_heartbeats(trace: Trace, trigger: Trigger) -> Iterator[Asked]:
    """Marks each query that fell on the heartbeat, while the trigger was still shut."""
    start, last_query = 0, -math.inf
    for query in trace.queries:
        unseen = trace.observations[start : query.window[-1] + 1]
        if (
            unseen
            and isinstance(trigger, HeartbeatTrigger)
            and query.time == unseen[0].time + trigger.heartbeat
        ):
            opens = trigger.opens_at(unseen, last_query)
            query = query.model_copy(update={"by_heartbeat": opens is None or opens > query.time})
        yield query
        start, last_query = max(start, query.window[-1] + 1), query.time


def locate(targets: Sequence[Target], observations: Sequence[Observation]) -> tuple[Target, ...]:
    """Give each target its onset as both an index and a time. One that is never reached lies past the end."""
    located = []
    for target in targets:
        onset, time = target.onset, target.onset_time
        if onset is None:
            onset = next((o.index for o in observations if o.time >= (time or 0.0)), len(observations))
        else:
            onset = max(0, len(observations) - 1) if onset == LAST else onset
            time = observations[onset].time if onset < len(observations) else None
        located.append(target.model_copy(update={"onset": onset, "onset_time": time}))
    return tuple(sorted(located, key=lambda target: target.onset or 0))


def _guarded(inputs: Iterator[Input], trace: Trace) -> Iterator[Input]:
    """One unreadable clip is that sample's error, not the end of the run."""
    try:
        yield from inputs
    except InputError as error:
        trace.problem = str(error).encode(errors="replace").decode()


@dataclass
class _Timed:
    """Keeps the latency that a cached assessment states, which the executor overwrites with the look-up's."""

    assessor: Assessor
    only: set[int] | None  # If set, a window is asked about only if one of these is fresh in it.
    latency: float = 0.0

    def spares(self, query: Query) -> bool:
        return self.only is not None and self.only.isdisjoint(query.fresh)

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        assessment = Assessment() if self.spares(query) else await self.assessor.assess(query, pictures)
        self.latency = assessment.latency
        return assessment

    async def aclose(self) -> None:
        await self.assessor.aclose()


class _Recorder:
    """The executor's sink."""

    def __init__(self, assessor: _Timed) -> None:
        self.trace = Trace()
        self._assessor = assessor

    def __call__(self, step: Step) -> None:
        trace = self.trace
        if isinstance(step.happened, Observed):
            trace.observations.append(step.happened.observation)
        for effect in step.effects:
            match effect:
                case Assessed():
                    trace.queries.append(self._asked(effect))
                    self._keep_thumbnail(effect, step.pictures)
                case Alert():
                    trace.alerts.append(effect.model_copy(update={"evidence": ()}))
                case Suppressed():
                    trace.suppressed.append(effect)
                case Missed():
                    trace.missed += effect.indexes
                    trace.problem = trace.problem or effect.cause

    def _asked(self, assessed: Assessed) -> Asked:
        query, assessment = assessed.query, assessed.assessment
        return Asked(
            number=query.number,
            time=query.time,
            replied=assessed.time,
            window=tuple(o.index for o in query.window),
            fresh=query.fresh,
            tokens=sum(o.tokens for o in query.window),
            hazards=assessment.hazards,
            cause=assessment.cause,
            usage=assessment.usage,
            latency=self._assessor.latency,
            replies=tuple(exchange.received for exchange in assessment.exchanges),
            unasked=self._assessor.spares(query),
        )

    def _keep_thumbnail(self, assessed: Assessed, pictures: Mapping[str, bytes]) -> None:
        """The first few frames, and some more that show a hazard: the report must stay small."""
        newest, kept = assessed.query.window[-1], self.trace.thumbnails
        room = _MAX_THUMBNAILS * (2 if assessed.assessment.hazards else 1)
        if newest.frame is None or newest.frame not in pictures or len(kept) >= room:
            return
        file = io.BytesIO()
        try:
            with Image.open(io.BytesIO(pictures[newest.frame])) as picture:
                picture.thumbnail(_THUMBNAIL)
                picture.convert("RGB").save(file, "JPEG", quality=60)
        except OSError:
            return  # A recorded frame may be damaged. The model's reply shows that.
        kept[newest.index] = base64.b64encode(file.getvalue()).decode()
