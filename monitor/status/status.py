"""The one status: every stream's, and that of the monitor as a whole."""

import time
import uuid
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from typing import Literal

from pydantic import BaseModel

from monitor.core.effects import JOURNAL, MONITOR, Alert, Blind, Dismissed, PartlyRecovered, Unread
from monitor.core.errors import Problem
from monitor.core.inputs import Restarted
from monitor.core.step import Step
from monitor.core.text import clock
from monitor.core.types import Query, Usage
from monitor.journal.entries import HISTORY, AssessmentOutline, Entry, fact_of
from monitor.journal.store import Journal
from monitor.status.alerts import MAX_CARDS, OPEN_SECONDS, Card, Cards
from monitor.status.stream import Counts, Standing, StreamStatus
from monitor.steady import steady

_RECALLED_HISTORY = 5000
# Of a great many alerts only these are read: the newest, the newest open critical ones, and the lessons.
_RECALLED = """WHERE stream != ?4 AND seq IN (
    SELECT seq FROM entries WHERE type NOT IN (?1, ?2, ?3, 'alert')
    UNION SELECT * FROM (SELECT seq FROM entries ORDER BY seq DESC LIMIT ?5)
    UNION SELECT * FROM (SELECT seq FROM entries WHERE type = 'alert' ORDER BY stored_at DESC LIMIT ?6)
    UNION SELECT * FROM (
        SELECT seq FROM entries WHERE type = 'alert' AND seq NOT IN (SELECT entry FROM marks)
        AND json_valid(body) AND json_extract(body, '$.severity') = 'critical'
        ORDER BY stored_at DESC LIMIT ?6
    )
    UNION SELECT entry FROM marks WHERE mark = 'false_alarm'
) ORDER BY seq"""
_UNANSWERED = """SELECT id, json_extract(body, '$.severity') AS severity FROM entries
    WHERE type = 'alert' AND seq NOT IN (SELECT entry FROM marks) AND json_valid(body)
    AND (severity = 'critical' OR (severity IS NOT NULL AND stored_at > ?))"""
_PROBLEMS = 20
_EARLIER = "earlier"  # In place of a run's name. Its windows are gone.


class Summary(BaseModel, frozen=True):
    """The counts of a whole run."""

    type: Literal["summary"] = "summary"
    observations: int
    queries: int
    alerts: int
    suppressed: int
    unassessed: int  # Windows that came back unassessed. Their observations are offered once more.
    missed: int  # Observations that stayed unassessed.
    skipped: int  # Frames that gave way to newer ones while the model was busy.
    blind_streams: int  # At the end.
    problems: int  # Bad lines, unreadable pictures, a failing journal.
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float


class Status:
    def __init__(self) -> None:
        self.run = uuid.uuid4().hex
        self.streams: dict[str, StreamStatus] = {}
        self.cards = Cards()
        self.problems: deque[tuple[float, Problem]] = deque(maxlen=_PROBLEMS)  # The newest, with their times.
        self.problem_count = 0
        self.faults: dict[str, str] = {}  # The causes that are the whole monitor's, by key.
        self._usage: dict[int, Usage] = {}  # By minute.
        self._count = 0
        self._elsewhere = False

    def recall(self, journal: Journal, *, elsewhere: bool = False) -> None:
        """Take in what earlier runs left. Streams that are watched `elsewhere` have gone on meanwhile."""
        self._elsewhere = elsewhere
        picked = journal.select(_RECALLED, *HISTORY, MONITOR, _RECALLED_HISTORY, MAX_CARDS)
        alerts = []
        for (entry,) in picked:
            stream = self._stream(entry.stream)
            if entry.epoch != stream.epoch or (isinstance(entry.fact, Blind) and entry.fact.down is not None):
                stream.begin(entry.epoch, entry.stored_at)
            self._apply(stream, entry, _EARLIER)
            if isinstance(alert := entry.fact, Alert):
                stream.mark(alert, entry.mark)
                window = stream.window(_EARLIER, alert.query)
                alerts.append(Card(alert, entry.stored_at, window, entry.mark, earlier=True))
        self.cards.unshown.update(journal.rows(_UNANSWERED, time.time() - OPEN_SECONDS))
        kept = {card.alert.id for card in sorted(alerts, key=lambda card: card.claim)[-MAX_CARDS:]}
        for card in alerts:
            (self.cards.add if card.alert.id in kept else self.cards.leave_out)(card)
        for stream in self.streams.values():
            stream.counts, stream.delay = Counts(), None
            # The others show themselves when they are next heard from. These may never say so again.
            notable = stream.blind or stream.silences or stream.threshold is not None
            stream.running = bool(elsewhere and notable and not stream.ended)

    def hear(self, step: Step, key: str | None = None) -> Iterator[Entry]:
        """Take in a step, and give each of its entries once the status shows it. `key` makes their ids."""
        at, state = time.time(), step.state
        if state.stream == MONITOR:
            yield from self._hear_own(step, at)
            return
        stream, facts = (
            self._stream(state.stream),
            [fact for effect in step.effects if (fact := fact_of(effect))],
        )
        if not stream.running and len(facts) == 1 and isinstance(facts[0], Dismissed):
            epoch = stream.epoch or ""
        else:
            epoch = state.epoch
            goes_on = isinstance(step.happened, Restarted) or (self._elsewhere and not stream.ended)
            if not stream.running and stream.missed and not goes_on:
                # It is watched again from its start.
                facts.insert(0, Dismissed(stream=stream.name, time=state.now))
            if not stream.running or epoch != stream.epoch:
                stream.begin(epoch, at)
            stream.running = True
            stream.hear(step, at, steady())
        for place, fact in enumerate(facts):
            own = f"{key}-{place}" if key else self._new_id()
            entry = Entry(fact.id if isinstance(fact, Alert) else own, epoch, at, fact)
            self._apply(stream, entry, self.run)
            if isinstance(fact, Unread):
                self.problem(Problem(fact.stream, fact.cause))
            yield entry
        for query in (effect for effect in step.effects if isinstance(effect, Query)):
            newest, is_file = query.window[-1], not (state.waits_out_outages or self._elsewhere)
            when = newest.clock or clock(newest.time) if is_file else None
            stream.timeline.ask(stream.window(self.run, query.number), at, when)

    def show(self, alert: Alert, entry: Entry) -> None:
        """Put an alert in view, once it is committed."""
        window = self.streams[alert.stream].window(self.run, alert.query)
        self.cards.add(Card(alert, entry.stored_at, window, entry.mark))

    def problem(self, problem: Problem, *, counted: bool = True) -> None:
        self.problem_count += counted
        self.problems.append((time.time(), problem))

    def standings(self) -> dict[str, Standing]:
        now = steady()
        return {name: stream.standing(now) for name, stream in self.streams.items()}

    def causes(self, stream: str) -> Mapping[str, str]:
        """Those of blindness that stand, by key."""
        if stream == MONITOR:
            return self.faults
        return self.streams[stream].causes if stream in self.streams else {}

    def troubles(self) -> dict[str, int]:
        """How many there are of each kind, the worst first."""
        counts, own = Counter(self.standings().values()), Counter(key.split()[0] for key in self.faults)
        return {
            "blind": counts["blind"],
            "journal failing": own[JOURNAL],
            "target failing": own["target"],
            "no input": own["input"],
            "missed": counts["missed"],
            "silenced": sum(stream.is_silenced and not stream.ended for stream in self.running().values()),
            "waiting": counts["waiting"],
        }

    def failure(self) -> str | None:
        """The worst, if any. A silence is a person's own choice, and input waits during any slow call."""
        found = (name for name, count in self.troubles().items() if count)
        return next((name for name in found if name not in ("silenced", "waiting")), None)

    def health(self) -> dict[str, object]:
        """Whether the monitor is doing its job, in the documented form of /healthz."""
        troubles, running = self.troubles(), self.running()
        found = {name.replace(" ", "_"): count for name, count in troubles.items() if count}
        causes = sum(len(stream.causes) for stream in running.values() if not stream.ended)
        found |= {"causes": causes} if causes > troubles["blind"] else {}
        worst = next((name for name, count in troubles.items() if count), "ok")
        return {"status": worst, "streams": len(running), "blind": 0, **found}

    def running(self) -> dict[str, StreamStatus]:
        # From a copy, since the terminal draws in a thread of its own.
        return {name: stream for name, stream in self.streams.copy().items() if stream.running}

    def last_hour(self) -> Usage:
        first = time.time() // 60 - 60
        return sum((usage for minute, usage in self._usage.items() if minute >= first), Usage())

    def summary(self) -> Summary:
        streams = list(self.running().values())
        counts = [stream.counts for stream in streams]
        names = ("observations", "queries", "suppressed", "unassessed", "missed", "skipped")
        return Summary(
            **{name: sum(getattr(count, name) for count in counts) for name in names},
            **sum((count.usage for count in counts), Usage()).model_dump(),
            alerts=sum(sum(count.alerts.values()) for count in counts),
            blind_streams=sum(stream.blind is not None for stream in streams),
            problems=self.problem_count,
        )

    def _hear_own(self, step: Step, at: float) -> Iterator[Entry]:
        for fact in filter(None, map(fact_of, step.effects)):
            if isinstance(fact, Blind):
                self.faults[fact.key] = fact.cause
                for stream in self.running().values() if fact.down else ():
                    stream.was_blind(fact.cause, at - (fact.down or 0.0), at)
            elif isinstance(fact, PartlyRecovered):
                self.faults.pop(fact.key, None)
            yield Entry(self._new_id(), self.run, at, fact)

    def _new_id(self) -> str:
        self._count += 1
        return f"{self.run[:12]}-{self._count}"

    def _stream(self, name: str) -> StreamStatus:
        if name not in self.streams:
            self.streams[name] = StreamStatus(name)
        return self.streams[name]

    def _apply(self, stream: StreamStatus, entry: Entry, run: str) -> None:
        stream.apply(entry, run)
        if isinstance(entry.fact, AssessmentOutline):
            minute = int(entry.stored_at // 60)
            self._usage[minute] = self._usage.get(minute, Usage()) + entry.fact.usage
            if len(self._usage) > 61:
                del self._usage[min(self._usage)]
