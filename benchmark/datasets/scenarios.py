"""Reads scenarios: the project's own, a user's, or a recording."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from benchmark.datasets.files import inside, parse_json, parse_json_lines, read_text, validate
from benchmark.datasets.unlabelled import Footage, is_footage, read_file
from benchmark.datasets.zones import with_zones
from benchmark.samples import FRAME_DEADLINE, LOG_DEADLINE, Dataset, Log, Sample, Target, Truth
from monitor.core.errors import InputError
from monitor.core.inputs import Input, Observed, Replied
from monitor.core.readings import BadInput, Reading
from monitor.core.types import Assessment, Observation
from monitor.engine.intake import Intake
from monitor.recording.scenario import CONFIG, EVENTS, METADATA, EventLine, Label, Latency, Line, Scenario
from monitor.sources.frames import MAX_BYTES, decode_picture
from monitor.sources.logs import parse_text
from monitor.tomlfile import read_toml

_SOURCE = "scenarios"


def find(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.suffix == ".toml" else []
    if (path / METADATA).is_file():
        return [path / METADATA]
    single = [file for file in path.glob("*.toml") if file.name != CONFIG and not file.name.startswith(".")]
    return sorted([*single, *path.glob(f"*/{METADATA}")])


def load(metadata: Sequence[Path]) -> Dataset:
    parts = [_load(file) for file in metadata]
    return Dataset(
        [sample for part in parts for sample in part.samples],
        [file for part in parts for file in part.files],
        notes=[note for part in parts for note in part.notes],
    )


def _load(file: Path) -> Dataset:
    scenario = validate(TypeAdapter(Scenario), read_toml(file), str(file))
    name = file.resolve().parent.name if file.name == METADATA else file.stem
    stream = _read_stream(name.encode(errors="replace").decode(), scenario, file)
    (sample,) = stream.samples
    named = (i for h in scenario.hazards for i in (h.onset or 0, *h.needs))
    if sample.events is not None and (last := max([0, *named, *scenario.other_hazards])) >= sample.events:
        raise InputError(f"{file} labels observation {last}, but its {sample.events} are numbered from 0")
    sample = replace(
        sample,
        targets=tuple(_target(label, frames=sample.modality != "log") for label in scenario.hazards),
        other_hazards=scenario.other_hazards,
        twin=_twin(scenario, sample, file),
        domain=scenario.domain,
        patience=scenario.patience,
        waits_out_outages=scenario.waits_out_outages,
        window_settings=scenario.window_settings,
    )
    return Dataset([sample], [file, *stream.files], notes=stream.notes)


def _read_stream(name: str, scenario: Scenario, file: Path) -> Dataset:
    files = []
    if scenario.source is not None:
        files = [source := inside(file.parent, scenario.source, str(file))]
        if is_footage(source):
            play = with_zones(Footage(source), scenario.zones, file)
            return Dataset([Sample(name, "video", _SOURCE, play)], files)
        readings = list(read_file(source))
    elif scenario.log is not None:
        readings = _parse_log(scenario.log, file)
    elif file.name == METADATA:
        return _read_events(name, file.with_name(EVENTS), recorded=scenario.recorded)
    else:
        raise InputError(f"{file} needs log or source")
    if len({reading.stream for reading in readings}) > 1:
        raise InputError(f"{file}: a scenario is one stream, but its events name several")
    return Dataset([Sample(name, "log", _SOURCE, Log(readings), events=len(readings))], files)


def _parse_log(text: str, file: Path) -> list[Reading]:
    try:
        items = list(parse_text(text))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    if bad := next((item for item in items if isinstance(item, BadInput)), None):
        raise InputError(f"{file}, log {bad.place}: {bad.cause}")
    return [item for item in items if isinstance(item, Reading)]


def _read_events(name: str, path: Path, *, recorded: bool) -> Dataset:
    text, notes = read_text(path), []
    whole, _, last = text.rpartition("\n")
    if recorded and last.strip():
        try:
            parse_json(last, "")
        except InputError:
            text, notes = whole, [f"The last line of {path} is cut short, and is left out."]
    lines: list[Line] = parse_json_lines(text, TypeAdapter(Line), path)
    events = [line for line in lines if isinstance(line, EventLine)]
    if not events:
        raise InputError(f"{path} holds no events")
    frames = [inside(path.parent, event.frame, str(path)) for event in events if event.frame is not None]
    sample = Sample(
        name,
        "video" if frames else "log",
        _SOURCE,
        _Lines(lines, path.parent, recorded),
        events=len(events),
        latencies={line.query: line.seconds for line in lines if isinstance(line, Latency)},
    )
    return Dataset([sample], [path, *frames], notes=notes)


def _target(label: Label, *, frames: bool) -> Target:
    ahead = None if label.arrival is None else label.arrival - (label.onset_time or 0.0)
    return Target(
        truth=Truth(act=label.act, situation=label.situation, reason=label.reason),
        within=ahead or label.within or (FRAME_DEADLINE if frames else LOG_DEADLINE),
        foreseen=ahead is not None,
        **label.model_dump(include={"onset", "onset_time", "until", "severity", "needs"}),
    )


def _twin(scenario: Scenario, sample: Sample, file: Path) -> "Log | _Lines | None":
    label = next((label for label in scenario.hazards if label.twin), None)
    if label is None or label.onset is None:
        return None
    play = sample.play
    if isinstance(play, Log):
        return Log([*play.readings[: label.onset], replace(play.readings[label.onset], text=label.twin)])
    if isinstance(play, _Lines) and sample.modality == "log":
        place = [n for n, line in enumerate(play.lines) if isinstance(line, EventLine)][label.onset]
        replaced = play.lines[place].model_copy(update={"text": label.twin})
        return replace(play, lines=[*play.lines[:place], replaced])
    raise InputError(f"{file}: only a log can have a twin")


@dataclass(frozen=True)
class _Lines:
    """Plays an events file."""

    lines: Sequence[Line]
    folder: Path
    recorded: bool

    def __call__(self, intake: Intake, fps: float) -> Iterator[Input]:
        origin = (
            0.0 if self.recorded else next(line.time for line in self.lines if isinstance(line, EventLine))
        )
        index = 0
        for line in self.lines:
            if isinstance(line, EventLine):
                yield (
                    self._as_recorded(line, intake.stream, index)
                    if self.recorded
                    else self._new(line, intake)
                )
                index += 1
            elif not isinstance(line, Latency):
                yield line.model_copy(update={"time": line.time - origin})
            elif self.recorded and line.time is not None:
                outcome = Assessment.unassessed("as recorded") if line.failed else Assessment()
                yield Replied(time=line.time, number=line.query, assessment=outcome)

    def _as_recorded(self, event: EventLine, stream: str, index: int) -> Input:
        jpeg = self._picture(event)
        key = None if jpeg is None else hashlib.sha256(jpeg).hexdigest()[:24]
        fields = event.model_dump(exclude={"type", "frame"})
        return Observed(observation=Observation(stream=stream, index=index, frame=key, **fields), jpeg=jpeg)

    def _new(self, event: EventLine, intake: Intake) -> Input:
        data = self._picture(event)
        image = None if data is None else decode_picture(data)
        return intake.admit(Reading(event.time, event.text, image, None, event.location, event.clock))

    def _picture(self, event: EventLine) -> bytes | None:
        if event.frame is None:
            return None
        path = inside(self.folder, event.frame, EVENTS)
        try:
            with path.open("rb") as file:
                return file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"can't read {path}: {error.strerror}") from None
