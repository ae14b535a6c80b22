"""A chat model's second opinion on what the embedded model proposes."""

import asyncio
import json

import pytest

from monitor.assess.build import build_with_fallback
from monitor.assess.second_opinion import SecondOpinionAssessor
from monitor.assess.settings import AssessorSettings
from monitor.config.settings import load_config
from monitor.core.errors import InputError
from monitor.core.types import Assessment, Hazard, Query
from monitor.models.base import ModelError
from monitor.models.settings import ModelSettings
from tests.support.scripted_model import ScriptedModel
from tests.support.streams import CLEAR, Scripted, event, frame

FIRE = Hazard(
    hazard="Something is on fire",
    reason="It spreads.",
    advice="Get out.",
    severity="critical",
    confidence=0.8,
    evidence=(0,),
    rule="emergency.fire",
)


def verdict(holds, **wording):
    return json.dumps({"finding": "-", "holds": holds, "confidence": 0.9, **wording})


def verified(model, answer=lambda query: Assessment(hazards=(FIRE,)), **settings):
    return SecondOpinionAssessor(Scripted(answer), model, AssessorSettings(**settings))


async def ask(assessor, seen):
    query = Query(stream="s", number=0, time=seen.time, window=(seen,), fresh=(seen.index,))
    return await assessor.assess(query, {seen.frame: b"jpeg"} if seen.frame else {})


@pytest.mark.parametrize(
    ("reply", "changes"),
    [
        pytest.param(verdict(True, hazard=None, severity="null"), {}, id="confirmed"),
        pytest.param(verdict(True, advice="Leave now."), {"advice": "Leave now."}, id="reworded"),
        pytest.param(
            verdict(True, hazard="Toast is charring", severity="warning"),
            {"hazard": "Toast is charring", "severity": "warning", "reason": "", "advice": "", "rule": None},
            id="another hazard keeps none of the rule's advice",
        ),
    ],
)
async def test_what_holds_is_told(reply, changes):
    assessment = await ask(verified(ScriptedModel(reply)), event(0))
    assert assessment.hazards == (FIRE.model_copy(update={"confidence": 0.9, **changes}),)
    assert assessment.usage.cost == 1


async def test_what_is_struck_is_clear():
    assert (await ask(verified(ScriptedModel(verdict(False))), event(0))).status == "clear"


@pytest.mark.parametrize(
    "proposed",
    [CLEAR, Assessment(hazards=(Hazard(hazard="Faint", confidence=0.15),)), Assessment.unassessed("foreign")],
)
async def test_with_no_proposal_there_is_no_call(proposed):
    model = ScriptedModel(verdict(True))
    assessment = await ask(verified(model, lambda query: proposed), event(0))
    assert (model.requests, assessment.hazards, assessment.cause) == ([], (), proposed.cause)


class Hung(ScriptedModel):
    async def complete(self, request):
        await asyncio.Event().wait()


@pytest.mark.parametrize("model", [ScriptedModel(ModelError("down")), ScriptedModel("Hmm."), Hung()])
async def test_without_an_answer_the_alert_goes_out_unconfirmed(model):
    (hazard,) = (await ask(verified(model, verifier_timeout=0.2), event(0))).hazards
    assert hazard.hazard == "Something is on fire (unconfirmed)"
    assert (hazard.severity, hazard.advice, hazard.confidence) == ("critical", "Get out.", 0.8)


@pytest.mark.parametrize(("holds", "calls"), [(True, 1), (False, 3)])
async def test_a_camera_s_lasting_proposal_costs_few_calls(holds, calls):
    model = ScriptedModel(verdict(holds))
    assessor = verified(model)
    told = [bool((await ask(assessor, frame(index))).hazards) for index in range(120)]
    assert (set(told), len(model.requests)) == ({holds}, calls)
    assert b"jpeg" in model.requests[0].parts


@pytest.mark.parametrize("seen", [frame, event])
async def test_a_strike_does_not_cover_the_next_occasion(seen):
    def propose(query):
        return CLEAR if seen is frame and query.fresh == (1,) else Assessment(hazards=(FIRE,))

    assessor = verified(ScriptedModel(verdict(False), verdict(True)), propose)
    assert [(await ask(assessor, seen(index))).status for index in range(3)][::2] == ["clear", "hazard"]


def test_a_verifier_that_would_check_nothing_is_refused():
    with pytest.raises(InputError, match="must be a chat model"):
        load_config(None, {"assessor.verifier": "local"})
    with pytest.raises(InputError, match="embedded model, which is not in use"):
        build_with_fallback(AssessorSettings(verifier="openai:a"), ModelSettings(name="openai:b"))
