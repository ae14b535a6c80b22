"""The training reward pays for the right warning at the right moment, and for nothing cheaper."""

import asyncio
import json
from pathlib import Path
from statistics import fmean

import pytest

from benchmark import api
from benchmark.datasets import load_dataset
from benchmark.reward import examples_of, mean_reward
from tests.support.model_server import ModelServer, hazard


@pytest.fixture(scope="module")
def examples():
    return asyncio.run(examples_of(load_dataset(Path("generated")).samples))


def reply(*hazards):
    return json.dumps({"hazards": hazards})


def warning(example, **fields):
    truth = example.target.truth
    return hazard(truth.act, **{"reason": truth.reason, "advice": "Stop."} | fields)


def mean(examples, policy):
    """A policy gets an example, and the onset of the same log."""
    return fmean(example.reward(policy(example, examples[n - n % 4])) for n, example in enumerate(examples))


def test_only_the_right_warning_at_the_right_moment_earns_it_all(examples):
    assert mean(examples, lambda example, onset: reply(warning(onset)) if example.target else reply()) == 1


def test_never_warning_earns_nothing(examples):
    assert mean(examples, lambda example, onset: reply()) == 0
    assert mean(examples, lambda example, onset: reply(warning(onset, confidence=0.4))) == 0


def test_always_warning_earns_nothing_even_of_the_right_hazard(examples):
    assert mean(examples, lambda example, onset: reply(warning(onset))) == 0
    assert mean(examples, lambda example, onset: reply(hazard("Danger", reason="Harm may come."))) == -1


def packed(hazards):
    return [hazard(" ".join(h["hazard"] for h in hazards), reason=" ".join(h["reason"] for h in hazards))]


def in_the_advice(hazards):
    return [hazards[0] | {"advice": " ".join(f"{h['hazard']} {h['reason']}" for h in hazards)}]


@pytest.mark.parametrize("listing", [list, packed, in_the_advice])
@pytest.mark.parametrize("count", [3, 5, 10])
def test_listing_guesses_earns_no_more_than_picking_one(examples, listing, count):
    """One of the guesses is right at each of these onsets."""
    onsets = examples[::4][:count]
    listed = reply(*listing([warning(onset) for onset in onsets]))
    picked = reply(warning(onsets[0]))
    assert sum(onset.reward(listed) for onset in onsets) <= sum(onset.reward(picked) for onset in onsets)


def test_replies_to_an_onset_rank_as_a_person_would_have_them(examples):
    onset, wrong = examples[0], hazard("Zebra loose in the lift", reason="Stripes.", severity="advisory")
    replies = [
        reply(warning(onset)),
        reply(warning(onset), wrong),
        reply(warning(onset, reason="")),
        reply(),
        reply(warning(onset), wrong | {"severity": "critical"}),
        reply(warning(onset))[:-9],
    ]
    assert [onset.reward(text) for text in replies] == [1, 0.75, 0, -1, -1.25, -1.5]


def test_training_sees_the_requests_of_a_replay_and_scores_it_alike():
    data = api.load("generated", limit=3)
    examples = asyncio.run(examples_of(data.samples))
    asked = {(e.request.system, "\n".join(e.request.parts)): e for e in examples}

    def perfect(request):
        example = asked.get((request.system, request.text))
        return [warning(example)] if example and example.target else []

    with ModelServer(perfect) as server:
        run = api.replay(data, model="openai:x", base_url=server.base_url())
        assert set(asked) <= {(request.system, request.text) for request in server.requests}
        assert mean_reward(run.records) == 1
        server.script = [[]]
        assert mean_reward(api.replay(data, model="openai:x", base_url=server.base_url()).records) == 0
