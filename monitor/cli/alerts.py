"""monitor alerts"""

import argparse
import sys
import time
from contextlib import closing
from pathlib import Path

from rich.console import Console

from monitor.cli import options
from monitor.cli.dispatch import BAD_INPUT
from monitor.cli.lines import print_json, print_problem
from monitor.cli.terminal import alert_panel
from monitor.cli.wording import describe, describe_blindness, local_time
from monitor.core.effects import Alert
from monitor.core.errors import InputError, Problem
from monitor.journal.store import Journal
from monitor.status.period import period


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_journal_option(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.add_argument("--stream", metavar="NAME", help="only this stream's")
    options.add_since_option(parser)
    parser.add_argument("--last", type=int, metavar="N", help="only the newest N")
    parser.add_argument("--evidence", type=Path, metavar="DIR", help="save their frames and lines here")


def run(args: argparse.Namespace) -> int:
    if args.last is not None and not 0 < args.last < 2**63:
        raise InputError("--last takes a number from 1 up")
    console, found = Console(), False
    with closing(Journal(args.journal)) as journal:
        past = None if args.since is None else period(journal, args.since, time.time(), args.stream)
        entries = past.alerts if past else journal.entries(["alert"], stream=args.stream, newest=args.last)
        for entry in entries[-(args.last or 0) :]:
            if not isinstance(alert := entry.fact, Alert):
                continue
            found = True
            when, mark = local_time(entry.stored_at), entry.mark and entry.mark.replace("_", " ")
            if args.json:
                print_json(
                    alert.brief() | ({"mark": entry.mark, "stored_at": entry.stored_at} if past else {})
                )
            elif sys.stdout.isatty():
                console.print(alert_panel(alert, f"{when} · {mark}" if mark else when))
            else:
                print(when, describe(alert) + (f" | {mark}" if mark else ""))
            if args.evidence:
                _save_evidence(journal, alert, args.evidence)
        if journal.damaged:
            print_problem(
                Problem("journal", f"alerts that are damaged, and were passed over: {len(journal.damaged)}")
            )
            return BAD_INPUT
    if not found and not args.json:
        print("No alerts.")
    if past and not args.json:
        print(*describe_blindness(past), sep="\n")
    return 0


def _save_evidence(journal: Journal, alert: Alert, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for seen in alert.evidence:
            stem = f"{''.join(filter(str.isalnum, alert.id))}-{seen.index}"
            if seen.frame and (jpeg := journal.picture(alert.id, seen.frame)):
                (folder / f"{stem}.jpg").write_bytes(jpeg)
            if seen.text:
                (folder / f"{stem}.txt").write_text(seen.text + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"can't write to {folder}: {error.strerror}") from None
