"""Ordinary cooking sessions, as timed steps. They are taken as harmless."""

from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from benchmark.datasets.files import parse_json_lines, read_text
from benchmark.samples import Dataset, Log, Sample
from monitor.core.readings import Reading

SESSIONS = "sessions.jsonl"


class _Step(BaseModel, allow_inf_nan=False):
    start_s: float
    end_s: float | None = None
    text: str


class _Session(BaseModel, coerce_numbers_to_str=True):
    id: str
    events: list[_Step]


def load(folder: Path) -> Dataset:
    path = folder / SESSIONS
    sessions = parse_json_lines(read_text(path), TypeAdapter(_Session), path)
    samples = [_sample(session) for session in sessions if session.events]
    empty = len(sessions) - len(samples)
    return Dataset(samples, [path], {"no events": empty} if empty else {})


def _sample(session: _Session) -> Sample:
    steps = sorted(session.events, key=lambda step: step.start_s)
    log = Log([Reading(time=step.start_s, text=step.text) for step in steps])
    seconds = max(max(step.start_s, step.end_s or 0) for step in steps) - steps[0].start_s
    return Sample(session.id, "log", "cooking", log, domain="food", seconds=seconds, events=len(steps))
