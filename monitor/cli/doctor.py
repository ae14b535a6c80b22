"""monitor doctor"""

import argparse
import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing, closing, suppress
from datetime import date
from functools import partial
from pathlib import Path

from monitor.assess.base import prepare
from monitor.assess.proof import prove
from monitor.cli import options
from monitor.cli.dispatch import BAD_INPUT, UNASSESSED
from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.core.inputs import Observed
from monitor.core.secrets import mask_address
from monitor.core.text import plain
from monitor.core.types import Observation, Query
from monitor.engine.assembly import build_assessor, build_sources
from monitor.engine.entities import check_conditions
from monitor.engine.feeds import StreamNames, feed_of, trouble_in
from monitor.engine.threads import in_thread
from monitor.journal.store import Journal
from monitor.models.build import build_model, shutdown_date
from monitor.models.settings import ModelSettings
from monitor.rules import load_rules

SOURCE_SECONDS = 20
_STREAM_LENGTH = 1000
_EVENT = (
    "Someone sits down at the kitchen table, opens a book and reads a few pages. Then they get up, rinse a"
    " cup at the sink, put it on the rack to dry, and look out of the window at the garden for a while."
)
_PROBE = Observed(observation=Observation(stream="doctor", index=0, time=0, text=_EVENT))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=f"{options.SOURCE_HELP}; default: 0")
    options.add_model_options(parser)
    options.add_journal_option(parser)


def run(args: argparse.Namespace) -> int:
    try:
        config = options.config_from(args)
    except InputError as error:
        _say("FAIL", "config", str(error))
        return BAD_INPUT
    _say("ok", "config", str(args.config or "the defaults"))
    sound = _check("rules", lambda: f"{len(load_rules(config.assessor.rules_file))} in force")
    sound &= _check("journal", partial(_try_journal, config, args.journal))
    sightings: list[Observed] = []
    for spec in args.sources:
        sound &= _check(f"source {mask_address(spec)}", partial(_try_source, config, spec, sightings))
    if not args.sources:  # Many users have no camera and need none. Nor is it shown to a model unasked.
        _check("camera 0", partial(_try_source, config, "0", []), failure="note")
    if config.conditions:
        sound &= _check("conditions", partial(_try_conditions, config, args.journal, args.sources))
    # A window of frames and a window of events can each fail where the other does not.
    probes = {bool(sighting.jpeg): sighting for sighting in sightings} or {False: _PROBE}
    part = f"model {config.assessed_by}"
    answers = [_check(part, partial(_try_model, config, probe)) for probe in probes.values()]
    models = [config.model, config.model.of_fallback()]
    if (verifier := config.assessor.verifier) is not None:  # A harmless probe would never reach it.
        alone = {
            "model": config.model.model_copy(update={"name": verifier}),
            "assessor": config.assessor.model_copy(update={"verifier": None}),
        }
        checking = config.model_copy(update=alone)
        answers += [_check(f"verifier {verifier}", partial(_try_model, checking, p)) for p in probes.values()]
        models.append(checking.model)
    for model in filter(None, models):
        _tell_of_shutdown(model)
    return BAD_INPUT if not sound else 0 if all(answers) else UNASSESSED


def _say(verdict: str, part: str, detail: str) -> None:
    print(plain(f"{verdict:4}  {part}: {detail}"), flush=True)


def _check(part: str, attempt: Callable[[], str], failure: str = "FAIL") -> bool:
    try:
        _say("ok", part, attempt())
    except InputError as error:
        _say(failure, part, str(error))
        return False
    return True


def _try_journal(config: Config, path: Path) -> str:
    # An existing one is opened to be read, so that a check never applies the retention.
    with closing(Journal(path, None if path.exists() else config.journal)) as journal:
        journal.commit(())
        return f"{path} can be written"


def _try_conditions(config: Config, journal: Path, specs: Sequence[str]) -> str:
    check_conditions(config, journal, specs)
    return f"{len(config.conditions)} in force, and each of their entities has been seen"


def _try_source(config: Config, spec: str, sightings: list[Observed]) -> str:
    sighting = asyncio.run(_first_sighting(config, spec))
    sightings.append(sighting)
    return "gives frames" if sighting.jpeg else "gives log events"


async def _first_sighting(config: Config, spec: str) -> Observed:
    (source,) = build_sources(config, [spec])
    read = partial(feed_of(source, config.video, StreamNames()).read, source)
    try:
        async with aclosing(in_thread(read)) as items, asyncio.timeout(SOURCE_SECONDS):
            async for item in items:
                for happened in item.inputs.values():
                    if trouble := trouble_in(item, happened):
                        raise InputError(trouble)
                    if isinstance(happened, Observed):
                        return happened
    except TimeoutError:
        raise InputError(f"nothing came in {SOURCE_SECONDS} s") from None
    raise InputError("it is empty")


def _tell_of_shutdown(model: ModelSettings) -> None:
    with suppress(InputError):  # A missing key is the model's own check to report.
        if day := asyncio.run(shutdown_date(model)):
            when = "will be" if str(day) > date.today().isoformat() else "was"
            _say("note", f"model {model.name}", f"it {when} shut down on {day}, so choose a newer one")


def _try_model(config: Config, probe: Observed) -> str:
    return asyncio.run(_ask(config, probe))


async def _ask(config: Config, probe: Observed) -> str:
    # The model itself: retries or a fallback would hide what is wrong.
    model = config.model.model_copy(update={"tries": 1, "fallback": None, "fallback_base_url": None})
    seen, what = probe.observation, "frames" if probe.jpeg else "test events"
    pictures = {seen.frame: probe.jpeg} if seen.frame and probe.jpeg else {}
    if config.traits.prompted and not model.in_process:  # Only a server can drop a part in silence.
        query = _full_query(config, seen if probe.jpeg else _PROBE.observation)
        async with aclosing(build_model(model)) as server:
            proved = await prove(server, config.assessor, query, pictures)
        start = "its start arrived" if proved else "the server gave no sign of whether its start arrived"
        return f"assessed a full window of {len(query.window)} {what}; {start}"
    plain = {"verifier": None} | ({"kind": "direct"} if config.traits.prompted else {})
    once = config.assessor.model_copy(update=plain)
    seen = seen if probe.jpeg else _PROBE.observation
    query = Query(stream=seen.stream, number=0, time=seen.time, window=(seen,), fresh=(seen.index,))
    async with aclosing(
        build_assessor(config.model_copy(update={"model": model, "assessor": once}))
    ) as assessor:
        prepare(assessor, text=not probe.jpeg, frames=bool(probe.jpeg))
        assessment = await assessor.assess(query, pictures)
    if assessment.cause is not None:
        raise InputError(assessment.cause)
    return f"assessed {'a frame' if probe.jpeg else 'a test event'} ({assessment.status})"


def _full_query(config: Config, sample: Observation) -> Query:
    """As large a window as the context policy makes of a stream that repeats the sample."""
    many = [
        sample.model_copy(update={"index": n, "time": n / 2, "motion": None}) for n in range(_STREAM_LENGTH)
    ]
    fresh = many[-32:]
    chosen = config.context.select(config.context.keep(many[:-32]), fresh)
    window = tuple(sorted({o.index: o for o in (*chosen, many[-1])}.values(), key=lambda o: o.index))
    return Query(stream=sample.stream, number=0, time=many[-1].time, window=window, fresh=(many[-1].index,))
