"""A sample as the files of a scenario."""

from collections.abc import Sequence
from typing import Any

import tomli_w

from benchmark.generate.logs import Draft, Persona, as_table
from monitor.recording.scenario import EVENTS, METADATA, EventLine, Label, Scenario
from monitor.rules import Rule

Files = dict[
    str, str | bytes
]  # By path. Each begins with a word of ours, since a rule's id may be "scenario".

_APART = 10.0  # Seconds between two pictures: longer than a frame's deadline, so each is judged alone.


def log_files(rule: Rule, draft: Draft, needs: tuple[int, ...], author: str) -> Files:
    label = _label(rule, len(draft.before), needs, draft.twin.text)
    return {
        f"log-{rule.id}.toml": _scenario(
            rule, draft.persona, author, log=as_table(draft.log), hazards=[label]
        )
    }


def picture_files(
    rule: Rule,
    persona: Persona,
    row: Sequence[bytes],
    twin: Sequence[bytes],
    needs: tuple[int, ...],
    author: str,
) -> Files:
    """Only a log can hold its own twin, so this one is a harmless scenario beside the row."""
    files: Files = {}
    for folder, jpegs, labels in (
        (f"twin-{rule.id}", twin, []),
        (f"pictures-{rule.id}", row, [_label(rule, len(row) - 1, needs, None)]),
    ):
        events = [EventLine(time=n * _APART, frame=f"frames/{n}.jpg") for n in range(len(jpegs))]
        files |= {f"{folder}/{event.frame}": jpeg for event, jpeg in zip(events, jpegs, strict=True)}
        files[f"{folder}/{EVENTS}"] = "".join(
            event.model_dump_json(exclude_none=True) + "\n" for event in events
        )
        # Last, so that a folder that was left half written is no scenario.
        files[f"{folder}/{METADATA}"] = _scenario(rule, persona, author, hazards=labels)
    return files


def _label(rule: Rule, onset: int, needs: tuple[int, ...], twin: str | None) -> Label:
    return Label(
        onset=onset,
        needs=needs,
        twin=twin,
        **rule.model_dump(include={"situation", "act", "reason", "severity"}),
    )


def _scenario(rule: Rule, persona: Persona, author: str, **more: Any) -> str:
    scenario = Scenario(
        title=rule.hazard,
        domain=rule.topic.partition("-")[0],
        written_by=author,
        persona=str(persona),
        **more,
    )
    table = tomli_w.dumps(scenario.model_dump(exclude_defaults=True), multiline_strings=True)
    return f"# Model-written and model-checked, from the rule {rule.id}.\n{table}"
