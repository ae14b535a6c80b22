"""What the embedded model alerts on in one-line notes, and what a note costs.

Run as `python -m tools.perf.embedded_text FILE...`. Each note is a stream of its own, with default settings.
A file is a table like those in tools/training/notes, or JSON lines of `text`, `alert`, and a pattern `about`
that a fitting title matches.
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
    titles = {rule.id: re.escape(rule.hazard) for rule in load_rules()}
    for note in read_notes(path):
        group = {SAFE: "harmless", OTHER: "other dangers"}.get(note.label, "emergencies")
        yield group, note.text, titles.get(note.label, "")


def _outcome(checker: TextChecker, text: str, about: str) -> str:
    seen = Observation(stream="s", index=0, time=0, text=text)
    try:
        hazards = checker.check(Query(stream="s", number=0, time=0, window=(seen,), fresh=(0,)))
    except InputError:
        return "unassessed"
    # The quoted line would match any pattern that was written for it.
    titles = [h.hazard.partition(QUOTE)[0] for h in hazards if h.confidence >= StandardAlerting().threshold]
    if not titles:
        return "no alert"
    if titles[0] == "Needs a look":
        return "needs a look"
    if not about:
        return "named"
    return "fitting title" if re.search(about, titles[0], re.IGNORECASE) else "another title"


def main(paths: list[Path]) -> None:
    checker, seconds = TextChecker.load(load_rules()), []
    for path in paths:
        counts: dict[str, Counter[str]] = {}
        for group, text, about in _cases(path):
            started = time.process_time()
            counts.setdefault(group, Counter())[_outcome(checker, text, about)] += 1
            seconds.append(time.process_time() - started)
        for group, outcomes in counts.items():
            print(f"{path.name}, {outcomes.total()} {group}:", dict(outcomes.most_common()), flush=True)
    print(f"The median note takes {statistics.median(seconds):.2f} s of processor time.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    main(parser.parse_args().files)
