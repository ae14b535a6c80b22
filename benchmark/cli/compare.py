"""monitor-bench compare"""

import argparse
from dataclasses import asdict
from pathlib import Path

from benchmark.cli import options
from benchmark.comparison import Difference, differences, in_brief, paired
from benchmark.rates import OVER_RUNS, RATES
from benchmark.report.tables import Cell, Table, figure, p_cell, show
from benchmark.run_folder import RunFolder
from benchmark.scoring import failures
from monitor.cli.dispatch import UNASSESSED
from monitor.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", type=Path, metavar="A", help="the folder of a replay")
    parser.add_argument("b", type=Path, metavar="B", help="and of another, on the same data")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also write comparison.json and differing.csv"
    )
    options.add_seed_option(parser)


def run(args: argparse.Namespace) -> int:
    (about_a, first), (about_b, second) = RunFolder(args.a).read(), RunFolder(args.b).read()
    if about_a.data_hash != about_b.data_hash:
        raise InputError(f"the runs are on different data ({about_a.data_hash} and {about_b.data_hash})")
    if not (pairs := paired(first, second)):
        raise InputError("the runs have no sample in common")
    if unfinished := [
        str(path)
        for path, side in ((args.a, 0), (args.b, 1))
        if failures([r for p in pairs for r in p[side]])
    ]:
        options.say(
            f"Not ranked, since {' and '.join(unfinished)} had errors. Run it again to repeat what failed."
        )
        return UNASSESSED

    found = differences(pairs, (about_a.judged, about_b.judged), args.seed)
    briefs = ({"sample": a[0].key, "a": in_brief(a), "b": in_brief(b)} for a, b in pairs)
    differing = [row for row in briefs if row["a"] != row["b"]]
    note = (
        f"A is {args.a} ({about_a.model}) and B is {args.b} ({about_b.model}). Intervals are 95%, and paired."
    )
    if about_a.judge != about_b.judge:
        note += f" Their judges differ ({about_a.judge} and {about_b.judge}): rescore one to compare hits."
    if about_a.deadline != about_b.deadline:
        note += " Their deadlines differ."
    hidden = OVER_RUNS if about_a.runs == about_b.runs == 1 else ()
    rows = [
        _row(name, one)
        for name, one in found.items()
        if (one.a, one.b) != (None, None) and name not in hidden
    ]
    show(Table(f"{len(pairs)} samples in both runs", ["", "A", "B", "B less A", "p"], rows, note))
    cells = [[Cell(text) for text in row.values()] for row in differing]
    show(Table(f"{len(cells)} samples differ", ["", "A", "B"], cells) if cells else "No sample differs.")
    if args.out:
        folder, rates = RunFolder(args.out), {name: asdict(one) for name, one in found.items()}
        folder.write_json("comparison.json", {"samples": len(pairs), "rates": rates, "differing": differing})
        folder.write_csv("differing.csv", differing)
    return 0


def _row(name: str, one: Difference) -> list[Cell]:
    share = RATES[name].share
    change = figure(one.difference, one.interval, share=share, sign="+")
    return [
        Cell(RATES[name].title),
        figure(one.a, share=share),
        figure(one.b, share=share),
        change,
        p_cell(one.p),
    ]
