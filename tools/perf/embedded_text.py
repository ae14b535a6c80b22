"""What the embedded model alerts on in one-line notes, and what a note costs.

Run as `python -m tools.perf.embedded_text FILE...`. Each note is a stream of its own, with default settings.
A file is a table like those in tools/training/notes; or a table with the columns `kind`, `about` and `text`,
where `about` is a pattern that a fitting title matches, or "-" if none does; or JSON lines of `text`, `alert`
and `about`.
"""

import argparse
import json
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from monitor.assess.embedded.text import TextChecker
from monitor.assess.embedded.triage import OTHER
from monitor.core.errors import InputError
from monitor.core.policies.alerting import StandardAlerting
from monitor.core.policies.repeats import QUOTE
from monitor.core.types import Observation, Query
from monitor.rules import load_rules
from tools.training.triage import SAFE, read_notes


def _cases(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each note's group, its text, and the pattern of a fitting title."""
    if path.suffix == ".jsonl":
        for case in map(json.loads, path.read_bytes().splitlines()):
            yield "emergencies" if case["alert"] else "harmless", case["text"], case.get("about", "")
        return
    header, *rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    if header == ["kind", "about", "text"]:
        yield from ((kind, text, "^$" if about == "-" else about) for kind, about, text in rows)
        return
    titles = {rule.id: re.escape(rule.hazard) for rule in load_rules()}
    for note in read_notes(path):
        group = {SAFE: "harmless", OTHER: "other dangers"}.get(note.label, "emergencies")
        yield group, note.text, titles.get(note.label, "")


def _outcome(checker: TextChecker, text: str, about: str) -> tuple[str, str]:
    """How it went, and the title."""
    seen = Observation(stream="s", index=0, time=0, text=text)
    try:
        hazards = checker.check(Query(stream="s", number=0, time=0, window=(seen,), fresh=(0,)))
    except InputError:
        return "unassessed", ""
    # The quoted line would match any pattern that was written for it.
    titles = [h.hazard.partition(QUOTE)[0] for h in hazards if h.confidence >= StandardAlerting().threshold]
    if not titles:
        return "no alert", ""
    if titles[0] == "Needs a look":
        return "needs a look", titles[0]
    if not about:
        return "named", titles[0]
    return "fitting title" if re.search(about, titles[0], re.IGNORECASE) else "another title", titles[0]


def main(paths: list[Path]) -> None:
    checker, seconds = TextChecker.load(load_rules()), []
    for path in paths:
        counts: dict[str, Counter[str]] = {}
        for group, text, about in _cases(path):
            started = time.process_time()
            outcome, title = _outcome(checker, text, about)
            seconds.append(time.process_time() - started)
            counts.setdefault(group, Counter())[outcome] += 1
            if outcome == "another title":
                print(f"  {title!r} for {text!r}")
        for group, outcomes in counts.items():
            print(f"{path.name}, {outcomes.total()} {group}:", dict(outcomes.most_common()), flush=True)
    print(f"The median note takes {statistics.median(seconds):.2f} s of processor time.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    main(parser.parse_args().files)
