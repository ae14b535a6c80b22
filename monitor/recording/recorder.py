"""Saves a run as scenarios, one folder a stream. See docs/recordings.md."""

import asyncio
import contextlib
import itertools
import json
import tempfile
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w

from monitor.core.effects import Alert, Assessed, Suppressed
from monitor.core.errors import InputError, Problem
from monitor.core.inputs import (
    Dismiss,
    End,
    LookNow,
    Lost,
    Observed,
    Regained,
    Replied,
    Restarted,
    Shared,
    Silence,
    Tick,
    Tune,
    WatchFor,
)
from monitor.core.step import Step
from monitor.core.text import file_name
from monitor.core.types import Query
from monitor.journal.entries import Mark
from monitor.recording.labelling import Labelling
from monitor.recording.scenario import CONFIG, EVENTS, METADATA, EventLine, Latency, Line, Scenario

_FRAMES = "frames"
MAX_UNWRITTEN = 1000  # Steps. A file that is read faster than it is recorded waits here.
STALLED = 1.0  # Seconds of such a wait, after which the recording is given up.


class Recorder:
    """A listener of the hub. A folder that can't be written raises InputError; later trouble is reported.

    `config` is the table to keep beside each stream, and `window_settings` a digest of what cuts its windows.
    """

    def __init__(
        self, folder: Path, config: dict[str, Any], window_settings: str, report: Callable[[Problem], None]
    ) -> None:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(f"can't record to {folder}: {error.strerror}") from None
        self._folder, self._window_settings, self._tell = folder, window_settings, report
        if rules := config["assessor"].get(
            "rules_file"
        ):  # A relative path would be taken from the recording.
            config["assessor"]["rules_file"] = str(Path(rules).absolute())
        self._config = tomli_w.dumps(config)
        self._tapes: dict[tuple[str, str], _Tape] = {}
        self._thread, self._room = ThreadPoolExecutor(1, "recorder"), threading.Semaphore(MAX_UNWRITTEN)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._stalled = False

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Write in a thread meanwhile, so that a slow disk holds up no alert. Leaving waits for the rest."""
        self._loop = asyncio.get_running_loop()
        try:
            yield
        finally:
            await self._loop.run_in_executor(self._thread, lambda: None)
            self._loop = None
            self._thread.shutdown()

    def hear(self, step: Step) -> None:
        self._write(partial(self._add, step))

    def problem(self, problem: Problem) -> None:
        """A bad line never became an observation, so a replay has no use for it."""

    def mark(self, alert_id: str, mark: Mark | None) -> None:
        self._write(partial(self._mark, alert_id, mark))

    def _write(self, job: Callable[[], None]) -> None:
        if self._loop is None:
            job()
        elif not self._stalled and self._room.acquire(timeout=STALLED):
            self._loop.run_in_executor(self._thread, job)
            self._thread.submit(self._room.release)
        elif not self._stalled:
            self._stalled = True
            self._report("all is watched but no longer recorded: the disk does not keep up")

    def _add(self, step: Step) -> None:
        if (tape := self._tapes.get((step.state.stream, step.state.epoch))) is None:
            state = step.state
            # A stream that goes on from a checkpoint has a past that a replay lacks, so can't be retraced.
            window_settings = None if isinstance(step.happened, Restarted) else self._window_settings
            scenario = Scenario(
                title=state.stream,
                recorded=True,
                patience=state.patience,
                waits_out_outages=state.waits_out_outages,
                window_settings=window_settings,
            )
            tape = self._tapes[step.state.stream, step.state.epoch] = _Tape(
                self._folder, scenario, self._config
            )
        if tape.stopped:
            return
        try:
            tape.add(step)
        except OSError as error:
            tape.stopped = True  # What follows a gap would replay as something that never happened.
            self._report(f"{step.state.stream} is watched but no longer recorded: {error.strerror}")

    def _mark(self, alert_id: str, mark: Mark | None) -> None:
        for tape in self._tapes.values():
            if tape.labelling.mark(alert_id, mark):
                try:
                    tape.save_labels()
                except OSError as error:
                    self._report(f"a mark was not recorded: {error.strerror}")

    def _report(self, words: str) -> None:
        problem = Problem(f"recording {self._folder}", words)
        if self._loop is None:
            self._tell(problem)
        else:
            self._loop.call_soon_threadsafe(self._tell, problem)


class _Tape:
    """One stream's folder. Nothing is buffered, and no file names what is not whole, so kill -9 is safe."""

    def __init__(self, parent: Path, scenario: Scenario, config: str) -> None:
        self.labelling = Labelling()
        self.stopped = False
        self._parent, self._scenario, self._config = parent, scenario, config
        self._folder: Path | None = None
        self._first_query = 0
        self._lines: list[Line] = []  # A scenario needs an event, so these wait for the first.

    def add(self, step: Step) -> None:
        if isinstance(step.happened, Restarted):
            self._first_query = step.state.queries - (step.state.in_flight is not None)
            for seen in step.state.waiting:
                self.add(replace(step, happened=Observed(observation=seen), effects=()))
            return
        assessed = next((effect for effect in step.effects if isinstance(effect, Assessed)), None)
        self._lines.append(line := _line(step, assessed, self._first_query))
        changed = False
        if self._folder is None:
            if not isinstance(step.happened, Observed):
                return
            self.labelling.first = step.happened.observation.index
            self._folder, changed = _new_folder(self._parent, self._scenario.title), True
            _replace(self._folder / CONFIG, self._config)
        if isinstance(line, EventLine) and line.frame and not (picture := self._folder / line.frame).exists():
            picture.parent.mkdir(exist_ok=True)
            picture.write_bytes(step.pictures[picture.stem])
        with (self._folder / EVENTS).open("a", encoding="utf-8") as file:
            for waiting in self._lines:
                file.write(json.dumps(waiting.model_dump(exclude_none=isinstance(waiting, EventLine))) + "\n")
        self._lines.clear()
        if self._label(step, assessed) or changed:
            self.save_labels()

    def save_labels(self) -> None:
        labels = {"hazards": self.labelling.hazards(), "other_hazards": self.labelling.other_hazards()}
        table = self._scenario.model_copy(update=labels).model_dump(exclude_defaults=True)
        if self._folder is not None:
            _replace(self._folder / METADATA, tomli_w.dumps({"version": self._scenario.version, **table}))

    def _label(self, step: Step, assessed: Assessed | None) -> bool:
        if assessed is not None:
            query = assessed.query
        elif isinstance(step.happened, Observed):  # A zone alerts on a frame as it comes.
            query = Query.about(step.happened.observation)
        else:
            return False
        changed = False
        for effect in step.effects:
            if isinstance(effect, Alert):
                self.labelling.add(effect, query)
                changed = True
            elif isinstance(effect, Suppressed) and effect.why == "repeat":
                changed |= self.labelling.repeat(effect.hazard.hazard, query)
        return changed


def _line(step: Step, assessed: Assessed | None, first_query: int) -> Line:
    match happened := step.happened:
        case Observed(observation=seen):
            frame = seen.frame and f"{_FRAMES}/{seen.frame}.jpg"
            return EventLine(frame=frame, **seen.model_dump(exclude={"stream", "index", "frame", "digest"}))
        case Replied(assessment=assessment) if assessed is not None:
            # Stream time stops during a file's call, and may leap during a followed log's.
            seconds = round(min(assessed.time - assessed.query.time, assessment.latency), 6)
            number, failed = happened.number - first_query, assessment.cause is not None
            return Latency(query=number, seconds=seconds, time=happened.time, failed=failed)
        case (
            Tick()
            | Lost()
            | Regained()
            | Shared()
            | Dismiss()
            | Silence()
            | Tune()
            | WatchFor()
            | LookNow()
            | End()
        ):
            return happened
        case _:
            return Tick(time=happened.time)


def _new_folder(parent: Path, stream: str) -> Path:
    """Events name their own streams, so a name is no path. An earlier recording's folder is never reused."""
    name = file_name(stream)[:50] or "stream"
    for copy in itertools.count(1):
        folder = parent / (name if copy == 1 else f"{name}-{copy}")
        try:
            folder.mkdir(mode=0o700)
            break
        except FileExistsError:
            continue
    return folder


def _replace(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.partial")
    draft.write_text(text, encoding="utf-8", errors="replace")
    draft.replace(path)
