"""Saves a run as scenarios, one folder a stream. See docs/recordings.md."""

import itertools
import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomli_w

from monitor.config.export import config_table
from monitor.config.settings import Config
from monitor.core.batch import Batch, Problem
from monitor.core.effects import Alert, Assessed, Suppressed
from monitor.core.errors import InputError
from monitor.core.inputs import Observed, Replied, Tick
from monitor.engine.assembly import build_watcher
from monitor.engine.hub import Hub
from monitor.engine.retracing import cutting_of
from monitor.journal.marks import Mark
from monitor.recording.labelling import Labelling
from monitor.recording.scenario import CONFIG, EVENTS, METADATA, EventLine, Latency, Line, Scenario

_FRAMES = "frames"


@contextmanager
def recording(hub: Hub, config: Config, folder: Path | None) -> Iterator[None]:
    """Record the streams that start inside this block; with no folder, nothing.

    A folder that can't be written raises InputError on entry. Later trouble is reported to the hub.
    """
    if folder is None:
        yield
        return
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"can't record to {folder}: {error.strerror}") from None
    recorder = _Recorder(hub, config, folder)
    hub.listeners.append(recorder)
    hub.mark_listeners.append(recorder.mark)
    try:
        yield
    finally:
        hub.listeners.remove(recorder)
        hub.mark_listeners.remove(recorder.mark)


class _Recorder:
    def __init__(self, hub: Hub, config: Config, folder: Path) -> None:
        self._hub, self._folder = hub, folder
        self._cutting = cutting_of(build_watcher(config))
        table = config_table(config)
        if config.assessor.rules_file is not None:  # A relative path would be taken from the recording.
            table["assessor"]["rules_file"] = str(config.assessor.rules_file.absolute())
        self._config = tomli_w.dumps(table)
        self._tapes: dict[tuple[str, str], _Tape] = {}

    def hear(self, batch: Batch) -> None:
        if (tape := self._tapes.get((batch.stream, batch.epoch))) is None:
            scenario = Scenario(
                title=batch.stream, recorded=True, patience=batch.patience, cutting=self._cutting
            )
            tape = self._tapes[batch.stream, batch.epoch] = _Tape(self._folder, scenario, self._config)
        if tape.stopped:
            return
        try:
            tape.add(batch)
        except OSError as error:
            tape.stopped = True  # What follows a gap would replay as something that never happened.
            self._report(f"{batch.stream} is watched but no longer recorded", error)

    def problem(self, problem: Problem) -> None:
        """A bad line never became an observation, so a replay has no use for it."""

    def mark(self, alert_id: str, mark: Mark | None) -> None:
        for tape in self._tapes.values():
            if tape.labelling.mark(alert_id, mark):
                try:
                    tape.save_labels()
                except OSError as error:
                    self._report("a mark was not recorded", error)

    def _report(self, words: str, error: OSError) -> None:
        self._hub.report(Problem(f"recording {self._folder}", f"{words}: {error.strerror}"))


class _Tape:
    """One stream's folder. Nothing is buffered, and no file names what is not whole, so kill -9 is safe."""

    def __init__(self, parent: Path, scenario: Scenario, config: str) -> None:
        self.labelling = Labelling()
        self.stopped = False
        self._parent, self._scenario, self._config = parent, scenario, config
        self._folder: Path | None = None
        self._lines: list[Line] = []  # A scenario needs an event, so these wait for the first.

    def add(self, batch: Batch) -> None:
        assessed = next((effect for effect in batch.effects if isinstance(effect, Assessed)), None)
        self._lines.append(line := _line(batch, assessed))
        changed = False
        if self._folder is None:
            if not isinstance(line, EventLine):
                return
            self._folder, changed = _new_folder(self._parent, self._scenario.title), True
            _replace(self._folder / CONFIG, self._config)
        if isinstance(line, EventLine) and line.frame and not (picture := self._folder / line.frame).exists():
            picture.parent.mkdir(exist_ok=True)
            picture.write_bytes(batch.pictures[picture.stem])
        with (self._folder / EVENTS).open("a", encoding="utf-8") as file:
            for waiting in self._lines:
                file.write(json.dumps(waiting.model_dump(exclude_none=isinstance(waiting, EventLine))) + "\n")
        self._lines.clear()
        if (assessed is not None and self._label(batch, assessed)) or changed:
            self.save_labels()

    def save_labels(self) -> None:
        labels = {"hazards": self.labelling.hazards(), "other_hazards": self.labelling.other_hazards()}
        table = self._scenario.model_copy(update=labels).model_dump(exclude_defaults=True)
        if self._folder is not None:
            _replace(self._folder / METADATA, tomli_w.dumps({"version": self._scenario.version, **table}))

    def _label(self, batch: Batch, assessed: Assessed) -> bool:
        changed = False
        for effect in batch.effects:
            if isinstance(effect, Alert):
                self.labelling.add(effect, assessed.query)
                changed = True
            elif isinstance(effect, Suppressed) and effect.why == "repeat":
                changed |= self.labelling.repeat(effect.hazard.hazard, assessed.query)
        return changed


def _line(batch: Batch, assessed: Assessed | None) -> Line:
    match happened := batch.happened:
        case Observed(observation=seen):
            frame = seen.frame and f"{_FRAMES}/{seen.frame}.jpg"
            return EventLine(frame=frame, **seen.model_dump(exclude={"stream", "index", "frame"}))
        case Replied(assessment=assessment) if assessed is not None:
            # Stream time stops during a file's call, and may leap during a followed log's.
            seconds = round(min(assessed.time - assessed.query.time, assessment.latency), 6)
            failed = assessment.cause is not None
            return Latency(query=happened.number, seconds=seconds, time=happened.time, failed=failed)
        case Replied():
            return Tick(time=happened.time)
        case _:
            return happened


def _new_folder(parent: Path, stream: str) -> Path:
    """Events name their own streams, so a name is no path. An earlier recording's folder is never reused."""
    name = re.sub(r"[^\w-]", "_", stream)[:50] or "stream"
    for copy in itertools.count(1):
        folder = parent / (name if copy == 1 else f"{name}-{copy}")
        try:
            folder.mkdir(mode=0o700)
            break
        except FileExistsError:
            continue
    return folder


def _replace(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8", errors="replace")
    partial.replace(path)
