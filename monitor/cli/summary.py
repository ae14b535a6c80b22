"""monitor summary"""

import argparse
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from dataclasses import asdict

from monitor.cli import options
from monitor.cli.lines import print_json
from monitor.cli.wording import describe_blindness, local_time
from monitor.core.effects import Alert
from monitor.core.text import plain
from monitor.core.types import SEVERITIES
from monitor.journal.store import Journal
from monitor.status.period import period

_COMMONEST = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_journal_option(parser)
    options.add_since_option(parser, default="7d")
    parser.add_argument("--stream", metavar="NAME", help="only this stream's")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    with closing(Journal(args.journal)) as journal:
        past = period(journal, args.since, time.time(), args.stream)
    severities: dict[str, int] = {severity: past.severities()[severity] for severity in reversed(SEVERITIES)}
    marks = {mark: past.marks()[mark] for mark in ("acknowledged", "false_alarm", "unanswered")}
    if args.json:
        counts = {"alerts": len(past.alerts), "severities": severities, "marks": marks, "missed": past.missed}
        blind = {"blind_hours": round(past.blind_hours(), 3), "blind": list(map(asdict, past.blind))}
        print_json({"since": args.since, **counts, **blind})
        return 0
    print(f"Since {local_time(args.since)}")
    print(f"Alerts: {len(past.alerts)} ({_listed(severities)})")
    hazards = Counter(f"{e.stream}: {e.fact.hazard}" for e in past.alerts if isinstance(e.fact, Alert))
    for hazard, count in hazards.most_common(_COMMONEST):
        print(plain(f"  {count} × {hazard}"))
    print(f"Marks: {_listed(marks)}")
    print(*describe_blindness(past), sep="\n")
    return 0


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items())
