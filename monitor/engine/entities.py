"""Which entities have been heard of, so that a misspelt one in a condition can be named."""

import contextlib
import json
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.core.state import State
from monitor.engine.assembly import build_sources, is_log
from monitor.engine.journal_writer import JournalWriter
from monitor.journal.lease import OWN
from monitor.journal.store import Journal

_LISTEN = 3.0  # Seconds, to a source that has no end. A broker's retained states come at once.
_NOTED = "entities "
_SAVED = f"""SELECT key FROM checkpoints, json_each(
    CASE WHEN json_valid(body) THEN body ELSE '{{}}' END,
    CASE WHEN source LIKE '{_NOTED}%' THEN '$' WHEN instr(body, '"spells":') THEN '$.state.board.signals'
    ELSE '$.state.board.own' END
)"""


def note_entities(writer: JournalWriter, state: State) -> None:
    """For a stream that has no checkpoint to hold them. Only their names are kept."""
    if (known := state.board) is not None:
        writer.save(_NOTED + state.stream, OWN, lambda: json.dumps(dict.fromkeys(known.own)))


def entities_heard(config: Config, journal: Path, specs: Sequence[str]) -> set[str]:
    """In earlier runs, in these sources now, and as zones. What can't be read adds none."""
    entities = {f"zone.{zone.name}{part}" for zone in config.zones for part in ("", ".look")}
    if journal.exists():
        with contextlib.suppress(InputError), contextlib.closing(Journal(journal, None)) as opened:
            entities.update(entity for (entity,) in opened.rows(_SAVED) if isinstance(entity, str))
    for spec in specs:
        with contextlib.suppress(InputError):
            entities.update(_entities_in(config, spec))
    return entities


def _entities_in(config: Config, spec: str) -> Iterator[str]:
    (source,) = build_sources(config, [spec])
    stop = threading.Event()
    if source.live:
        threading.Timer(_LISTEN, stop.set).start()
    for item in source.read(stop) if is_log(source) and not source.open_ended else ():
        if isinstance(item, Reading) and item.entity is not None:
            yield item.entity
