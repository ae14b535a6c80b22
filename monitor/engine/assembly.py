"""The one place that builds parts from the config."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from monitor.assess.base import Assessor
from monitor.assess.build import build_with_fallback
from monitor.assess.embedded import EmbeddedAssessor
from monitor.config.broker import tls_context
from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.core.signals.settings import ASK_AFTER
from monitor.core.signals.watchlist import Watchlist
from monitor.core.types import MAX_WATCH_FOR
from monitor.core.watcher import Watcher
from monitor.engine.intake import RiskScorer
from monitor.models.ledger import Ledger
from monitor.notify.settings import MqttTarget
from monitor.perception.zone_models import ZoneModels, Zoning
from monitor.perception.zone_store import ZoneStore
from monitor.sources.base import Source
from monitor.sources.home_assistant import HomeAssistant
from monitor.sources.logs import LogFile, StandardInput
from monitor.sources.opening import open_sources
from monitor.sources.own_events import OwnEvents
from monitor.sources.subscribed import Topic

log = logging.getLogger(__name__)


def build_sources(config: Config, specs: Sequence[str], *, follow: bool = False) -> list[Source]:
    sources = open_sources(
        specs,
        fps=config.video.fps,
        logs=config.logs,
        follow=follow,
        trust=config.video.trust,
        hub=partial(_open_hub, config),
    )
    # Not an error, since one config may serve several machines. But a misspelt name hides nothing.
    names = [source.name for source in sources if not is_log(source)]
    for stray in {mask.stream for mask in config.video.masks} - {None, *names} if names else ():
        log.warning("a privacy mask is for the stream %r, and so hides nothing on %r", stray, names)
    for stray in {zone.stream for zone in config.zones} - {None, *names} if names else ():
        log.warning("a zone is for the stream %r, and so guards nothing on %r", stray, names)
    return sources


def _open_hub(config: Config, url: str) -> Source:
    tls = tls_context(config.broker) if url.startswith(("mqtts:", "homeassistants:")) else None
    if url.startswith("homeassistant"):
        return HomeAssistant(url, tls=tls)
    own = [target.topic for target in config.notify if isinstance(target, MqttTarget)]
    return Topic(url, tls=tls, own=own)


def is_log(source: Source) -> bool:
    return isinstance(source, LogFile | StandardInput | Topic | HomeAssistant | OwnEvents)


def begins_with_prose(source: Source) -> bool:
    """Whether a text model should be loaded beforehand. For any other log it is loaded if prose comes."""
    return isinstance(source, LogFile | OwnEvents) and source.begins_with_prose()


def build_watcher(config: Config) -> Watcher:
    return Watcher(
        config.trigger_in_force, config.context, config.alerting, config.queue, build_watchlist(config)
    )


def words_to_watch_for(text: str, config: Config | None) -> str:
    """A person's words, as the model gets them. Raises InputError if the model would ignore them."""
    if len(words := " ".join(text.split())) > MAX_WATCH_FOR:
        raise InputError(f"the words to watch for are over the limit of {MAX_WATCH_FOR} characters")
    if words and config is not None and config.traits.free:
        raise InputError("words to watch for need a chat model, and the embedded one is not: give --model")
    return words.encode(errors="replace").decode()  # An argument may hold any bytes.


def build_watchlist(config: Config) -> Watchlist:
    wait = config.signals.ask_after
    if wait is None and config.traits.prompted:
        wait = ASK_AFTER
    return Watchlist(config.conditions, config.signals, wait or None)


def build_assessor(config: Config, *, ledger: Ledger | None = None) -> Assessor:
    """`ledger` shares the spend cap between processes."""
    return build_with_fallback(config.assessor, config.model, ledger=ledger)


def build_zoning(config: Config, sources: Sequence[Source] = (), *, journal: Path | None = None) -> Zoning:
    """Loads now what the zones of these sources need. Zones that the user draws are kept beside `journal`."""
    store = ZoneStore(config.zones, journal and journal.with_name(f"{journal.name}-zones"))
    zoning = Zoning(store, ZoneModels(config.detector))
    zoning.models.load(zone for source in sources if not is_log(source) for zone in store.zones(source.name))
    return zoning


def build_risk_scorer(config: Config) -> RiskScorer | None:
    return EmbeddedAssessor(config.assessor).risk if config.features.encoder else None
