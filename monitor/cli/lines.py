"""Output for pipes: plain lines, or one JSON object a line."""

import json
import os
import sys

from monitor.cli.wording import describe, describe_summary
from monitor.core.effects import Alert, Notice
from monitor.core.errors import Problem
from monitor.core.text import plain
from monitor.status.status import Summary


def print_json(body: object) -> None:
    print(json.dumps(body), flush=True)


def print_problem(problem: Problem) -> None:
    _print_aside(plain(f"{problem.source}: {problem.message}"))


def _print_aside(line: str) -> None:
    try:
        print(line, file=sys.stderr, flush=True)
    except OSError:  # It must not cost the alerts on standard output, nor fail Python's last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


class PlainLines:
    def show(self, notice: Notice) -> None:
        print(describe(notice), flush=True)

    def note(self, line: str) -> None:
        _print_aside(line)

    def problem(self, problem: Problem) -> None:
        print_problem(problem)

    def close(self, summary: Summary) -> None:
        print(describe_summary(summary), flush=True)


class JsonLines(PlainLines):
    def show(self, notice: Notice) -> None:
        print_json(notice.brief() if isinstance(notice, Alert) else notice.model_dump(exclude_none=True))

    def close(self, summary: Summary) -> None:
        print_json(summary.model_dump(mode="json"))
