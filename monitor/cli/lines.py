"""Output for pipes: plain lines, or one JSON object a line."""

import json
import sys

from monitor.cli.wording import describe, describe_summary
from monitor.core.batch import Batch, Problem
from monitor.core.effects import Alert, Blind, Missed, Recovered
from monitor.core.text import plain
from monitor.status.board import Summary


def print_json(body: object) -> None:
    print(json.dumps(body), flush=True)


def print_problem(problem: Problem) -> None:
    print(plain(f"{problem.source}: {problem.message}"), file=sys.stderr, flush=True)


class PlainLines:
    def hear(self, batch: Batch) -> None:
        for line in filter(None, map(describe, batch.effects)):
            print(line, flush=True)

    def problem(self, problem: Problem) -> None:
        print_problem(problem)

    def close(self, summary: Summary) -> None:
        print(describe_summary(summary), flush=True)


class JsonLines(PlainLines):
    def hear(self, batch: Batch) -> None:
        for effect in batch.effects:
            if isinstance(effect, Alert):
                print_json(effect.brief())
            elif isinstance(effect, Blind | Recovered | Missed):
                print_json(effect.model_dump(mode="json"))

    def close(self, summary: Summary) -> None:
        print_json(summary.model_dump(mode="json"))
