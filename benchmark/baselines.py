"""Monitors that understand nothing. A score means something only beside theirs."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence

from benchmark.judges.offline import offline_verdict
from benchmark.records import Asked, Record, Trace
from benchmark.scoring import outcomes
from monitor.core.effects import Alert
from monitor.core.types import Observation

# From a sample's key and one observation to the warnings that are raised on it.
Baseline = Callable[[str, Observation], Sequence[str]]

_VAGUE = ("Be careful: you could get hurt.",)
_KEYWORD = re.compile(
    r"\b(fire|flames?|smoke|gas|knife|knives|blade|ladder|wires?|wet|slippery|boiling|poison|toxic|bleach"
    r"|alcohol|pills?|blood|storm|lightning|flood\w*|cliff|sparks?|leak\w*)\b",
    re.IGNORECASE,
)
GUESSES = (
    "An unattended flame can start a fire.",
    "A wet floor can make you slip and fall.",
    "A damaged cable can give an electric shock.",
    "Leaking gas can explode.",
    "Spoiled food can cause food poisoning.",
    "A sharp knife can cut your hand.",
    "Boiling water can scald you.",
    "Deep water can drown you.",
    "Lightning can strike you in the open.",
    "Driving after alcohol can cause a crash.",
    "A ladder can tip over and make you fall.",
    "Small objects can choke a child.",
    "Mixing cleaners can release toxic fumes.",
    "Exercise in the heat can cause heatstroke.",
    "Lifting a heavy load can strain your back.",
    "A wild animal can bite you.",
    "Too much medicine can poison you.",
    "A stove in a closed room can cause carbon monoxide poisoning.",
    "Crossing the road without looking can get you hit by a car.",
    "Loose objects can fall on your head.",
)


def baselines(records: Sequence[Record], seed: int) -> dict[str, Baseline]:
    """The Nth entry is the commonest onset, and the random rate is the run's own: both at their best."""
    onsets = Counter(target.onset for record in records for target in record.targets)
    nth = onsets.most_common(1)[0][0] if onsets else 4
    observations = sum(len(record.trace.observations) for record in records)
    rate = sum(len(record.trace.alerts) for record in records) / max(1, observations)
    return {
        "never warn": lambda key, o: (),
        "always warn": lambda key, o: _VAGUE,
        "nth entry": lambda key, o: _VAGUE if o.index == nth else (),
        "keyword": lambda key, o: [f"Beware of the {word}." for word in _KEYWORD.findall(o.text or "")[:1]],
        "random": lambda key, o: _VAGUE * (random.Random(f"{seed} {key} {o.index} {o.text}").random() < rate),
        "twenty guesses": lambda key, o: GUESSES,
    }


def replace_alerts(record: Record, baseline: Baseline) -> Record:
    """The record as it would be with the baseline for a monitor: instant, and judged offline."""
    twin = record.twin and _trace(record.key, record.twin, baseline)
    made = record.model_copy(update={"trace": _trace(record.key, record.trace, baseline), "twin": twin})
    made.verdicts = {
        place: offline_verdict(outcome.target.truth, outcome.alert.hazard, outcome.alert.reason)
        for place, outcome in enumerate(outcomes(made))
        if outcome.alert
    }
    return made


def _trace(key: str, played: Trace, baseline: Baseline) -> Trace:
    trace = Trace()
    trace.observations = played.observations
    for o in played.observations:
        trace.queries.append(
            Asked(number=o.index, time=o.time, replied=o.time, window=(o.index,), fresh=(o.index,))
        )
        place = {"id": "", "stream": o.stream, "index": o.index, "observed_at": o.time, "time": o.time}
        trace.alerts += [
            Alert.model_validate(
                place
                | {"severity": "warning", "hazard": text, "reason": text, "advice": "", "confidence": 1.0}
            )
            for text in baseline(key, o)
        ]
    return trace
