"""Measures the broker's guarantees, with real processes, a real nats-server and a stand-in for a model.

Run as `python -m benchmark.perf.broker RUN`, on Linux. It prints one JSON object, and exits 1 if the run
missed its target.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from benchmark.perf.broker_model import LoopbackModel, write_events
from benchmark.perf.broker_site import Process, Site, cpu_seconds, kill
from benchmark.perf.broker_soak import soak
from monitor.broker import layout
from monitor.journal.store import Entry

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
        order = _assessed(site.entries("assessed"))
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


def scaling(folder: Path, streams: int = 48, each: int = 10) -> Result:
    """Time 1 worker and 4, each with 4 calls, from the first stored event to the last outcome."""
    seconds, cpu = {}, {}
    for count in (1, 4):
        with Site(folder / str(count)) as site, LoopbackModel(0.5) as model:
            log = write_events(site.folder / "events.jsonl", streams, each)
            parts = {"broker": [site.broker()], "collector": [site.start("collect")]}
            parts["workers"] = [site.start("worker", *model.options, *DIRECT) for _ in range(count)]
            site.wait_for(lambda: site.ready_workers() == count)  # noqa: B023
            before = {name: sum(map(cpu_seconds, part)) for name, part in parts.items()}
            publisher = site.start("publish", log)
            site.wait_for(lambda: site.queues()[layout.INPUT_QUEUE]["last_seq"], every=0.02)
            started = time.monotonic()
            publisher.wait()
            site.wait_for(site.drained, LONG, every=0.2)
            seconds[count] = round(time.monotonic() - started, 1)
            used = {name: sum(map(cpu_seconds, part)) - before[name] for name, part in parts.items()}
            cpu[count] = {name: round(1000 * spent / (streams * each), 1) for name, spent in used.items()}
            whole = len(site.entries("assessed")) == streams * each
        if not whole:
            return {"met": False, "cause": f"{count} workers did not assess every event"}
    speedup = round(seconds[1] / seconds[4], 2)
    return {"seconds": seconds, "speedup": speedup, "cpu_ms_an_event": cpu, "met": speedup >= 3.2}


def outage(folder: Path, streams: int = 40, each: int = 20, seconds: float = 60.0) -> Result:
    """Take the model away in the middle of the work."""
    with Site(folder) as site, LoopbackModel(0.2) as model:
        site.broker()
        site.start("collect")
        for _ in range(3):
            site.start("worker", *model.options, *DIRECT)
        site.wait_for(lambda: site.ready_workers() == 3)
        site.start("publish", write_events(folder / "events.jsonl", streams, each))
        site.wait_for(lambda: model.calls >= streams * each / 4, LONG)
        model.down, before = True, model.calls
        time.sleep(seconds)
        blind = {entry.stream for entry in site.entries("blind")}
        model.down, calls, back_at = False, model.calls - before, time.time()
        site.wait_for(site.drained, LONG)
        last = {entry.stream: entry for entry in site.entries("blind", "recovered")}
        recovered = [entry.stored_at - back_at for entry in last.values() if entry.type == "recovered"]
        assessed = {(s, i) for s, indexes in _assessed(site.entries("assessed")).items() for i in indexes}
        missed = {(entry.stream, i) for entry in site.entries("missed") for i in entry.body["indexes"]}
    return {
        "blind": len(blind),
        "recovered": len(recovered),
        "seconds_to_last_recovery": round(max(recovered, default=0), 1),
        "calls_while_down": calls,
        "assessed": len(assessed),
        "reported_missed": len(missed),
        "met": len(blind) == len(recovered) == streams and len(assessed | missed) == streams * each,
    }


def _assessed(entries: Iterable[Entry]) -> dict[str, list[int]]:
    """The newest index of each assessed window, by stream, in the journal's order."""
    order = defaultdict(list)
    for entry in entries:
        if entry.body["status"] != "unassessed":
            order[entry.stream].append(entry.body["window"][-1])
    return order


def main() -> int:
    runs: dict[str, Callable[[Path], Result]] = {
        "faults": faults,
        "scaling": scaling,
        "outage": outage,
        "soak": lambda folder: soak(folder, fps=args.fps),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for the logs and the journal")
    parser.add_argument("--fps", type=float, default=2.0, help="frames a second of stream time, in the soak")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        result = runs[args.run](args.keep or Path(folder))
    print(json.dumps(result))
    return 0 if result["met"] else 1


if __name__ == "__main__":
    sys.exit(main())
