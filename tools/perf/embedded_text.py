"""What each part of the embedded text model adds, and what an entry costs.

Run as `python -m tools.perf.embedded_text ablation DATA` or `... speed DATA`, on PaSBench's logs.
Both use the report half. Entries are scored one by one, so a repeat that a replay would hold back counts.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmark.datasets import load_dataset
from benchmark.judges.offline import offline_verdict
from benchmark.samples import Play, Truth
from monitor.assess.embedded.ranker import load_ranker
from monitor.assess.embedded.text import TextChecker, lead_up
from monitor.core.inputs import Observed
from monitor.core.types import Observation, Query
from monitor.engine.intake import Intake
from monitor.models.encoders import DEVICE, fastest_type, fetch
from monitor.perception.settings import VideoSettings
from monitor.rules import Rule, load_rules

FALSE_ALARMS = 0.05
REFERENCE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# Each row adds the measures whose names start so.
PARTS = {
    "The nearest rule by embedding": ("likeness", "sentence_likeness"),
    "+ less what is everyday": ("rule_is_everyday", "event_is_everyday"),
    "+ shared words": ("shared_words",),
    "+ cues": ("cue",),
    "+ how common and grave the hazard is, and brevity": ("common", "severity", "brevity"),
    "+ wording of dangerous acts: the default": ("wording",),
}


@dataclass(frozen=True)
class Entry:
    kind: Literal["quiet", "onset", "twin"]
    query: Query
    truth: Truth


def _queries(play: Play) -> list[Query]:
    arrivals = play(Intake("s", VideoSettings()), 1.0)
    seen: list[Observation] = [a.observation for a in arrivals if isinstance(a, Observed)]
    return [
        Query(stream="s", number=0, time=0, window=tuple(seen[: o.index + 1]), fresh=(o.index,)) for o in seen
    ]


def _entries(data: Path) -> Iterator[Entry]:
    for sample in load_dataset(data, split="report").samples:
        if sample.twin is not None:
            (target,), (*quiet, twin) = sample.targets, _queries(sample.twin)
            yield from (
                Entry("quiet", q, target.truth) for q in quiet if q.fresh[0] not in sample.other_hazards
            )
            yield Entry("onset", _queries(sample.play)[len(quiet)], target.truth)
            yield Entry("twin", twin, target.truth)


def _row(name: str, entries: Sequence[Entry], tops: Sequence[tuple[float, Rule]]) -> str:
    pairs = list(zip(entries, tops, strict=True))
    threshold = np.quantile([score for entry, (score, _) in pairs if entry.kind == "quiet"], 1 - FALSE_ALARMS)
    raised = [(entry, rule) for entry, (score, rule) in pairs if score > threshold]
    timely = [(entry.truth, rule) for entry, rule in raised if entry.kind == "onset"]
    hits = sum(bool(offline_verdict(truth, r.hazard, r.reason, r.advice).explained) for truth, r in timely)
    twins = sum(entry.kind == "twin" for entry, _ in raised)
    logs = sum(entry.kind == "onset" for entry in entries)
    return f"| {name} | " + " | ".join(f"{count / logs:.0%}" for count in (len(timely), hits, twins)) + " |"


def ablation(entries: Sequence[Entry]) -> None:
    rules = load_rules()
    ranker = load_ranker(rules)
    tops: dict[str, list[tuple[float, Rule]]] = {name: [] for name in PARTS}
    for entry in entries:
        event = entry.query.window[-1]
        measures = ranker.measure(event.text or "", event.location or "", lead_up(entry.query, event))
        scores = np.zeros(len(rules))
        for name, starts in PARTS.items():
            scores += sum(w * measures[m] for m, w in ranker.weights.measures.items() if m.startswith(starts))
            tops[name].append((float(scores.max()), rules[int(scores.argmax())]))
    print(f"| At {100 * FALSE_ALARMS:g} false alarms per 100 | Timely | Hits | Twins |\n|---|---|---|---|")
    for name, top in tops.items():
        print(_row(name, entries, top))


@torch.inference_mode()
def speed(entries: Sequence[Entry]) -> None:
    checker = TextChecker(load_rules(), "")
    tokenizer = fetch(AutoTokenizer, REFERENCE)
    reference = fetch(AutoModelForCausalLM, REFERENCE, dtype=fastest_type()).to(DEVICE).eval()

    def embedded(query: Query) -> None:
        checker.check(query)

    def yes_or_no(query: Query) -> None:
        prompt = tokenizer(f"{query.window[-1].text}\nIs this dangerous? Yes or No:", return_tensors="pt")
        reference(**prompt.to(DEVICE), logits_to_keep=1)

    real = [entry.query for entry in entries if entry.kind != "twin"]
    seconds = []
    for look, queries in ((embedded, real[:100]), (yes_or_no, real[:100:10])):
        look(real[-1])  # Warm up.
        started = time.perf_counter()
        for query in queries:
            look(query)
        seconds.append((time.perf_counter() - started) / len(queries))
    print(f"An entry: {seconds[0]:.3f} s against {seconds[1]:.2f} s, {seconds[1] / seconds[0]:.0f}x faster")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("ablation", "speed"))
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    (ablation if args.what == "ablation" else speed)(list(_entries(args.data)))
