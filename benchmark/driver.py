"""Plays samples through the product's own Watcher and executor, on a simulated clock."""

import asyncio
import base64
import io
import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Literal

from PIL import Image

from benchmark.decoded import Decoded, remembering
from benchmark.records import Asked, Record, Trace
from benchmark.samples import LAST, Ask, Play, Sample, Target
from monitor.assess.base import Assessor
from monitor.config.settings import Config
from monitor.core.effects import Alert, Assessed, Missed, Suppressed
from monitor.core.errors import InputError
from monitor.core.inputs import End, Input, Observed
from monitor.core.policies.triggers import HeartbeatTrigger, Trigger
from monitor.core.state import State
from monitor.core.step import Step
from monitor.core.types import Assessment, Observation, Query, SmallPicture
from monitor.engine.assembly import build_risk_scorer, build_watcher, build_zoning
from monitor.engine.executor import Executor
from monitor.engine.intake import Intake
from monitor.engine.pacing import SimulatedPacing
from monitor.engine.retracing import RetracingPacing, window_settings_digest

STREAM = "replay"  # The same for every sample: a file's name often gives its label away.
_BATCH = 16  # Observations decoded at once, off the event loop.
_FIRST_WINDOWS = 8  # Of a stream, whose frames the report shows.
_MAX_THUMBNAILS = 200
_THUMBNAIL = (160, 160)

Latency = float | Literal["measured"]
AssessorFor = Callable[[Sample], Assessor]


class Driver:
    def __init__(
        self,
        config: Config,
        assessor_for: AssessorFor,
        latency: Latency,
        ask: Ask = "all",
        decoded: Decoded | None = None,
    ) -> None:
        self._watcher = build_watcher(config)
        self._config = config
        self._assessor_for = assessor_for
        self._latency = latency
        self._ask = ask
        self._decoded = decoded
        self._zoning = build_zoning(config)
        risk = build_risk_scorer(config)
        self._risk = risk and remembering(risk)

    async def replay(self, sample: Sample) -> Record:
        """The twin comes second, so that the prefix it shares is answered from the cache."""
        trace = await self._play(sample, sample.play)
        twin = None if sample.twin is None or self._ask != "all" else await self._play(sample, sample.twin)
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
            assessed=self._ask != "none",
        )

    async def _play(self, sample: Sample, play: Play) -> Trace:
        watcher = self._watcher
        assessor = _WithCachedLatency(self._assessor_for(sample), _asked_about(sample, self._ask))
        recorder = _Recorder(assessor, sample.targets, pixels=self._decoded is not None)
        state = State(stream=STREAM, patience=sample.patience, waits_out_outages=sample.waits_out_outages)
        executor = Executor(
            watcher, assessor, state, recorder, fetch=_no_picture if self._ask == "none" else None
        )

        def latency(query: Query, _: Assessment) -> float:
            stated = assessor.latency if self._latency == "measured" else self._latency
            return sample.latencies.get(query.number, stated)

        same_windows = (
            sample.window_settings is not None and sample.window_settings == window_settings_digest(watcher)
        )
        pacing = RetracingPacing(executor, SimulatedPacing(executor, latency), same_windows=same_windows)
        trace = recorder.trace
        inputs = _guarded(self._inputs(sample, play), trace)
        at_hand = self._decoded is not None and self._decoded.holds(sample.key, self._config)
        while batch := list(inputs) if at_hand else await asyncio.to_thread(list, islice(inputs, _BATCH)):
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
        trace.problem = trace.problem or _unreached(sample, trace)
        trace.queries = list(_with_heartbeats(trace, watcher.trigger))
        return trace

    def _inputs(self, sample: Sample, play: Play) -> Iterator[Input]:
        video = self._config.video
        decode = partial(play, Intake(STREAM, video, risk=self._risk, zoning=self._zoning), video.fps)
        if self._decoded is None or sample.modality == "log":
            return decode()
        return self._decoded.play(sample.key, self._config, decode)


async def _no_picture(key: str) -> bytes:
    return b""


def _unreached(sample: Sample, trace: Trace) -> str | None:
    """An onset after the footage is a wrong label, which must not pass for a miss."""
    if sample.modality != "video" or not trace.observations:
        return None
    end = trace.observations[-1].time
    late = [t.onset_time for t in sample.targets if t.onset_time is not None and t.onset_time > end + 1]
    return f"the onset at {late[0]:g} s is after the clip's end at {end:.1f} s" if late else None


def _asked_about(sample: Sample, ask: Ask) -> set[int] | None:
    """The observations whose windows reach the model. None is all, as where onsets are not yet known."""
    if ask != "onsets":
        return None if ask == "all" else set()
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
            onset = bisect_left(observations, time or 0.0, key=lambda o: o.time)
        else:
            onset = max(0, len(observations) - 1) if onset == LAST else onset
            time = observations[onset].time if onset < len(observations) else None
        until = target.until
        if target.until_time is not None:
            until = bisect_right(observations, target.until_time, key=lambda o: o.time) - 1
        located.append(target.model_copy(update={"onset": onset, "onset_time": time, "until": until}))
    return tuple(sorted(located, key=lambda target: target.onset or 0))


def _guarded(inputs: Iterator[Input], trace: Trace) -> Iterator[Input]:
    """One unreadable clip is that sample's error, not the end of the run."""
    try:
        yield from inputs
    except InputError as error:
        trace.problem = str(error).encode(errors="replace").decode()


@dataclass
class _WithCachedLatency:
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

    def __init__(self, assessor: _WithCachedLatency, targets: Sequence[Target], *, pixels: bool) -> None:
        """Small pictures are dropped, unless `pixels` says that they are in memory anyway."""
        self._pixels = pixels
        self._onsets = [target.onset_time for target in targets if target.onset_time is not None]
        self.trace = Trace()
        self._assessor = assessor

    def __call__(self, step: Step) -> None:
        trace = self.trace
        if isinstance(step.happened, Observed):
            seen = step.happened.observation
            whole = self._pixels or seen.pixels is None
            trace.observations.append(seen if whole else seen.model_copy(update={"small": SmallPicture()}))
        for effect in step.effects:
            match effect:
                case Assessed():
                    trace.queries.append(self._asked(effect))
                    self._keep_thumbnails(effect, step)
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
            tokens=query.tokens,
            hazards=assessment.hazards,
            cause=assessment.cause,
            usage=assessment.usage,
            latency=self._assessor.latency,
            replies=tuple(exchange.received for exchange in assessment.exchanges),
            unasked=self._assessor.spares(query),
        )

    def _keep_thumbnails(self, assessed: Assessed, step: Step) -> None:
        """Of the first windows, those at an onset and those that alert: the report must stay small."""
        window, kept = assessed.query.window, self.trace.thumbnails
        at_onset = any(time <= window[-1].time for time in self._onsets)
        self._onsets = [time for time in self._onsets if time > window[-1].time]
        alerts = any(isinstance(effect, Alert) for effect in step.effects)
        wanted = at_onset or alerts or len(self.trace.queries) <= _FIRST_WINDOWS
        if not wanted or self._assessor.spares(assessed.query) or len(kept) >= _MAX_THUMBNAILS:
            return
        for o in window:
            if o.index not in kept and (jpeg := step.pictures.get(o.frame or "")):
                # A recorded frame may be damaged. The model's reply shows that.
                with suppress(OSError), Image.open(io.BytesIO(jpeg)) as picture:
                    picture.thumbnail(_THUMBNAIL)
                    picture.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=60)
                    kept[o.index] = base64.b64encode(file.getvalue()).decode()
