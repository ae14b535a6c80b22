"""The `monitor-bench` command. A command's module is imported only when it is run."""

from collections.abc import Sequence

from benchmark.batch import WaitingError
from monitor.cli.dispatch import dispatch
from monitor.core.text import plain

WAITING = 4

COMMANDS = {
    "replay": "play a data set as streams, and score hits and false alarms",
    "rescore": "score a finished replay or sweep again, with no call to its model",
    "compare": "compare two replays, sample by sample",
    "table": "make one table and plot of any number of runs, with paired tests",
    "sweep": "replay a grid of policies from a study file",
    "calibrate": "find the threshold that keeps false alarms on harmless data under a rate",
    "left-on": "replay a log of signals: its false alarms, and how soon uses that are lengthened alert",
    "pasbench": "run the PaSBench paper's protocol and its two diagnostics",
    "generate": "write new scenarios from safety rules, with a chat model",
    "download": "fetch PaSBench from the Hugging Face hub",
}


def main(argv: Sequence[str] | None = None) -> int:
    about = "Replays labelled streams through the monitor, and scores it."
    try:
        return dispatch("monitor-bench", about, __name__, COMMANDS, argv)
    except WaitingError as waiting:
        print(*map(plain, str(waiting).splitlines()), sep="\n")
        return WAITING
