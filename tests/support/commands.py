"""Runs the `monitor` command as a user does."""

import json
import subprocess
import sys

MONITOR = [sys.executable, "-m", "monitor"]


def run(*words, stdin="", timeout=240):
    done = subprocess.run(
        [*MONITOR, *map(str, words)], input=stdin, capture_output=True, text=True, timeout=timeout
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def start(*words, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*MONITOR, *map(str, words)], text=True, **(pipes | options))


def objects(output, kind=None):
    """The JSON lines of an output; only those of one type if given."""
    found = [json.loads(line) for line in output.splitlines()]
    return [item for item in found if kind is None or item["type"] == kind]


def write_log(path, *texts, gap=60):
    path.write_text("".join(json.dumps({"time": i * gap, "text": t}) + "\n" for i, t in enumerate(texts)))
    return path
