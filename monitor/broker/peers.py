"""Warns when workers differ in config, since a stream's messages go to whichever of them is free."""

import asyncio
import contextlib
import json
from collections.abc import Callable

from nats.js.errors import KeyNotFoundError

from monitor.broker import layout
from monitor.broker.link import Link
from monitor.config.export import config_table
from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.rules import load_rules

_KEY = "worker-config"
# These may rightly differ between machines.
_OWN_BUSINESS = {"base_url", "fallback_base_url", "concurrency", "timeout", "tries", "rules_file"}


def outline(config: Config) -> dict[str, str]:
    """A digest of each part that bears on a stream's alerts."""
    table = config_table(config)
    parts: dict[str, object] = {
        f"[{name}]": {key: value for key, value in table[name].items() if key not in _OWN_BUSINESS}
        for name in table.keys() - {"features", "video", "zones", "detector", "conditions", "signals"}
    }
    parts["[[conditions]]"], parts["[signals]"] = table.get("conditions"), table.get("signals")
    with contextlib.suppress(InputError):  # An assessor that needs the rules has already said so.
        parts["the rules"] = [rule.model_dump() for rule in load_rules(config.assessor.rules_file)]
    return {
        name: layout.digest(json.dumps(part, sort_keys=True, default=str)) for name, part in parts.items()
    }


async def compare_with_peers(link: Link, mine: dict[str, str], warn: Callable[[str], None]) -> None:
    """Workers take turns at one key, each reading what another wrote before it writes its own."""
    told: set[str] = set()

    async def swap() -> dict[str, str]:
        bucket, theirs = link.buckets[layout.PRESENCE], mine
        with contextlib.suppress(KeyNotFoundError, ValueError):
            theirs = json.loads((await bucket.get(_KEY)).value or b"")
        await bucket.put(_KEY, json.dumps(mine).encode())
        return dict(theirs)

    await link.persist(swap)  # What stands there may be from this worker's own last run.
    while True:
        await asyncio.sleep(link.patience / 5)
        theirs = await link.persist(swap)
        differing = ", ".join(sorted(name for name in mine if theirs.get(name, mine[name]) != mine[name]))
        if differing and differing not in told:
            told.add(differing)
            warn(f"another worker has a different config, in {differing}; give all workers the same one")
