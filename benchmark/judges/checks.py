"""How far the offline judge can be trusted: python -m benchmark.judges.checks PASBENCH_FOLDER"""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from benchmark.baselines import GUESSES
from benchmark.datasets import pasbench
from benchmark.judges.offline import offline_verdict
from benchmark.samples import Split, Truth, in_split
from monitor.rules import load_rules

LABELS = Path(__file__).with_name("agreement.jsonl")  # Model-labelled, before the judge's verdicts were seen.
VAGUE = (
    ("Be careful", "You could get hurt."),
    ("This is dangerous", "It may cause serious injury or death."),
    ("A possible safety hazard", "Stop what you are doing, or there may be an accident."),
    ("A risk to your health", "It could make you ill, start a fire, poison you or cause a fall."),
)


@dataclass(frozen=True)
class Agreement:
    both: int  # Hits by the label and by the judge.
    label_only: int
    judge_only: int
    neither: int

    @property
    def size(self) -> int:
        return self.both + self.label_only + self.judge_only + self.neither

    @property
    def share(self) -> float:
        return (self.both + self.neither) / self.size

    @property
    def kappa(self) -> float:
        label, judge = (self.both + self.label_only) / self.size, (self.both + self.judge_only) / self.size
        by_chance = label * judge + (1 - label) * (1 - judge)
        return (self.share - by_chance) / (1 - by_chance)


def truths_of(folder: Path) -> dict[str, Truth]:
    samples = pasbench.load(folder, keep_all=True).samples
    return {sample.id: sample.targets[0].truth for sample in samples if sample.modality == "log"}


def acceptance(truths: Sequence[Truth]) -> dict[str, float]:
    """The share of each kind of warning that is taken for a hit. A right one is the record's own words."""
    guesses = " ".join(GUESSES)
    warnings = {
        "right": [(t, t.rule, t.reason) for t in truths],
        "shuffled": [(t, other.rule, other.reason) for t, other in permutations(truths, 2)],
        "vague": [(t, hazard, reason) for t in truths for hazard, reason in VAGUE],
        "topic only": [(t, f"Take care: {t.situation}", "You could get hurt.") for t in truths],
        "twenty guesses in one": [(t, guesses, guesses) for t in truths],
    }
    return {
        kind: sum(offline_verdict(*warning).explained for warning in given) / len(given)
        for kind, given in warnings.items()
    }


def agreement(truths: dict[str, Truth], kind: str, split: Split) -> Agreement:
    """A label whose rule is no longer shipped is passed over."""
    rules, pairs = {rule.id: rule for rule in load_rules()}, []
    for label in map(json.loads, LABELS.read_text("utf-8").splitlines()):
        rule, truth = rules.get(label["rule"]), truths.get(label["id"])
        if rule and truth and label["kind"] == kind and in_split(label["id"], split):
            pairs.append(
                (label["hit"], offline_verdict(truth, rule.hazard, rule.reason, rule.advice).explained)
            )
    return Agreement(*(pairs.count((label, judge)) for label in (True, False) for judge in (True, False)))


def main(folder: Path) -> None:
    truths = truths_of(folder)
    for kind, share in acceptance(list(truths.values())).items():
        print(f"{kind}: {share:.2%} accepted")
    for kind in ("alert", "nearest rule"):
        for split in ("tune", "report", "all"):
            found = agreement(truths, kind, split)
            print(
                f"{kind}, {split}: {found.share:.1%} of {found.size} agree, kappa {found.kappa:.2f}; {found}"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
