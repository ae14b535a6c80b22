"""The `monitor-bench` command. A command's module is imported only when it is run."""

from collections.abc import Sequence

from monitor.cli.dispatch import dispatch

COMMANDS = {
    "replay": "play a data set as streams, and score hits and false alarms",
    "rescore": "score a finished replay again, with another judge and no call to its model",
    "compare": "compare two replays, sample by sample",
    "sweep": "replay a grid of policies from a study file",
    "calibrate": "find the threshold that keeps false alarms on harmless data under a rate",
    "pasbench": "run the PaSBench paper's protocol and its two diagnostics",
    "download": "fetch PaSBench from the Hugging Face hub",
}


def main(argv: Sequence[str] | None = None) -> int:
    about = "Replays labelled streams through the monitor, and scores it."
    return dispatch("monitor-bench", about, __name__, COMMANDS, argv)
