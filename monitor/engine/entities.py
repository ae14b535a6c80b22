"""Which entities have been heard of, so that a condition that could never be met is named at the start."""

import contextlib
import json
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.core.signals.settings import Clause, Condition, reads
from monitor.core.signals.states import meaning
from monitor.core.signals.tracked import ZONE
from monitor.core.state import State
from monitor.engine.assembly import build_sources, build_zoning, is_log
from monitor.engine.journal_writer import JournalWriter
from monitor.journal.lease import OWN
from monitor.journal.store import Journal
from monitor.sources.base import Source
from monitor.sources.logs import LogFile

_LISTEN = 3.0  # Seconds, to a source that has no end. A broker's retained states come at once.
_NOTED = "entities "
_SAVED = f"""SELECT key FROM checkpoints, json_each(
    CASE WHEN json_valid(body) THEN body ELSE '{{}}' END,
    CASE WHEN source LIKE '{_NOTED}%' THEN '$' WHEN instr(body, '"spells":') THEN '$.state.board.signals'
    ELSE '$.state.signals.own' END
)"""


class _Heard(NamedTuple):
    stream: str | None
    entity: str
    sort: str | None = None  # Of its state, where that is known: a "word", a "measure", or "0 or 1".


def note_entities(writer: JournalWriter, state: State) -> None:
    """For a stream that has no checkpoint to hold them. Only their names are kept."""
    if (known := state.signals) is not None:
        writer.save(_NOTED + state.stream, OWN, lambda: json.dumps(dict.fromkeys(known.own)))


def check_conditions(config: Config, journal: Path, specs: Sequence[str]) -> None:
    """Raises InputError for a condition that nothing in these sources, or in earlier runs, could meet."""
    sources, heard = [], set[_Heard]()
    for spec in specs:  # What can't be read adds nothing.
        with contextlib.suppress(InputError):
            sources += build_sources(config, [spec])
    if journal.exists():
        with contextlib.suppress(InputError), contextlib.closing(Journal(journal, None)) as opened:
            heard |= {_Heard(None, entity) for (entity,) in opened.rows(_SAVED) if isinstance(entity, str)}
    store = build_zoning(config, journal=journal).store
    zones = [z for s in sources if not is_log(s) for z in store.zones(s.name)] if specs else config.zones
    heard |= {_Heard(None, f"{ZONE}{zone.name}") for zone in zones if zone.guarded}
    heard |= {_Heard(None, f"{ZONE}{zone.name}.look") for zone in zones if zone.safe and zone.dangerous}
    heard |= {one for source in sources for one in _listen(source)}
    tests = [(condition, clause) for condition in config.conditions for clause in condition.tests]
    unseen = [(c, t) for c, t in tests if not any(reads(t.entity, one.entity) for one in heard)]
    if unseen:
        named = "; ".join(
            f"{clause.entity}, which “{condition.hazard}” tests" for condition, clause in unseen
        )
        advice = "Check the spelling, and name every source that it reads, cameras too"
        raise InputError(f"never seen: {named}. {advice}")
    names = [f"{ZONE}{zone.name}" for zone in zones] if specs else []
    for condition, clause in tests:
        if names.count(clause.entity) > 1 and _joins_zones_with_sensors(condition):
            advice = "give the zone the `stream` of one"
            raise InputError(
                f"“{condition.hazard}” tests {clause.entity}, which several cameras have: {advice}"
            )
        if fault := _wrong_sort(clause, [one for one in heard if reads(clause.entity, one.entity)]):
            raise InputError(f"“{condition.hazard}” can never be met: {clause.entity} {fault}")


def refuse_joined(config: Config, sources: Sequence[Source] = ()) -> None:
    """Raises InputError for a condition that joins streams, since a broker's workers see one at a time."""
    files = [source for source in sources if isinstance(source, LogFile) and not source.live]
    joining = [condition for condition in config.conditions if condition.joins]
    streams = {(one.entity, one.stream) for s in files if joining for one in _listen(s)}
    streams |= {(f"{ZONE}{zone.name}", zone.stream) for zone in config.zones if zone.stream}
    for condition in joining:
        choices = [choice for clause in condition.tests for choice in clause.choices]
        found = [own for choice in choices if (own := {s for e, s in streams if reads(choice, e)})]
        if _joins_zones_with_sensors(condition) or (found and not set.intersection(*found)):
            raise InputError(
                f"the condition “{condition.hazard}” joins several streams, which can't be done through the"
                " broker: watch its sources together with `monitor watch`"
            )


def _joins_zones_with_sensors(condition: Condition) -> bool:
    return (
        len({choice.casefold().startswith(ZONE) for test in condition.tests for choice in test.choices}) > 1
    )


def _wrong_sort(clause: Clause, heard: Sequence[_Heard]) -> str | None:
    sorts = {one.sort for one in heard} - {None}
    wanted = [meaning(state) for state in clause.states]
    if wanted and "measure" in sorts and "word" not in sorts:
        if not any(state.number is not None or state.unknown for state in wanted):
            return "gives numbers, so test it with `above` or `below`"
    elif not wanted and sorts == {"word"}:
        return "gives no numbers, so test it with `is`"
    return None


def _listen(source: Source) -> Iterator[_Heard]:
    stop = threading.Event()
    if source.live:
        threading.Timer(_LISTEN, stop.set).start()
    with contextlib.suppress(InputError):
        for item in source.read(stop) if is_log(source) and not source.open_ended else ():
            if isinstance(item, Reading) and item.entity is not None:
                state = meaning(item.state or "")
                number = "measure" if state.measured or item.device_class == "power" else "0 or 1"
                sort = None if state.unknown else "word" if state.number is None else number
                yield _Heard(item.stream or source.name, item.entity, sort)
