"""Prints the training reward that each replay earned: python -m tools.training.grpo_scores RUN..."""

import sys
from pathlib import Path

from benchmark.reward import mean_reward
from benchmark.runs import read_runs
from monitor.core.errors import InputError

if __name__ == "__main__":
    try:
        for run in (run for folder in sys.argv[1:] for run in read_runs(Path(folder))):
            print(f"{mean_reward(run.records):+.2f}  {run.name}")
    except InputError as error:
        sys.exit(str(error))
