"""The broker's fault run, which the tests make small and a benchmark makes large."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from monitor.journal.store import Entry
from tests.support.loopback_model import LoopbackModel, write_events
from tests.support.site import Process, Site, kill

Result = dict[str, Any]

DIRECT = ("--set", "assessor.kind=direct")
LONG = 3600.0


def faults(folder: Path, streams: int = 200, each: int = 50, failover: float = 5.0) -> Result:
    """Kill everything on the way, and compare the journal with that of `monitor watch`."""
    settings = ("--set", f"broker.failover={failover}")
    with Site(folder) as site, LoopbackModel(0.02) as model:
        log, reference = write_events(folder / "events.jsonl", streams, each), folder / "watch.db"
        if site.monitor("watch", log, "--journal", reference, *model.options, *DIRECT).wait():
            return {"met": False, "cause": site.output()[-1000:]}
        model.calls = 0
        starters: dict[str, Callable[[], Process]] = {
            "broker": site.broker,
            "publish": lambda: site.start("publish", log, *settings),
            "collect": lambda: site.start("collect", *settings),
            **{
                f"worker {n}": lambda: site.start("worker", *model.options, *DIRECT, *settings)
                for n in range(3)
            },
        }
        running = {name: start() for name, start in starters.items()}
        victims = ("publish", "worker 0", "collect", "broker", "worker 1", "worker 2", "broker", "collect")
        for place, name in enumerate(victims):
            due = streams * each * place / len(victims)
            site.wait_for(lambda: model.calls > due, LONG, every=0.01)  # noqa: B023
            kill(running[name])
            running[name] = starters[name]()
        status = running["publish"].wait()
        site.wait_for(site.drained, LONG)
        wanted = sorted(json.dumps(entry.body) for entry in site.entries("alert", journal=reference))
        alerts = sorted(json.dumps(entry.body) for entry in site.entries("alert"))
        order = assessed_in_order(site.entries("assessed"))
    in_order = sum(indexes == list(range(each)) for indexes in order.values())
    return {
        "events": streams * each,
        "assessed": sum(map(len, order.values())),
        "streams_whole_and_in_order": in_order,
        "alerts": len(alerts),
        "alerts_of_watch": len(wanted),
        "model_calls": model.calls,
        "met": status == 0 and in_order == streams and alerts == wanted and bool(wanted),
    }


def assessed_in_order(entries: Iterable[Entry]) -> dict[str, list[int]]:
    """The newest index of each assessed window, by stream, in the journal's order."""
    order = defaultdict(list)
    for entry in entries:
        if entry.body["status"] != "unassessed":
            order[entry.stream].append(entry.body["window"][-1])
    return order
