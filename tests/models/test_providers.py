"""Both real SDKs against a loopback server."""

import base64
import itertools
import logging
import subprocess
import sys

import pytest
from pydantic import ValidationError

from monitor.core.errors import InputError
from monitor.core.types import Usage
from monitor.models.base import ModelError, Request
from monitor.models.build import build_model
from monitor.models.settings import ModelSettings
from tests.support.model_server import Answer

SCHEMA = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "additionalProperties": False}
ASK = Request("Watch.", ("first", b"\xff\xd8\xfb\xff", "then"), SCHEMA)
KEY = "sk-Zq81/secret+Key=0042"


async def failure(model):
    with pytest.raises(ModelError) as caught:
        await model.complete(ASK)
    return caught.value


async def test_a_request_arrives_whole_and_its_reply_is_priced(server, build, provider):
    server.script = [Answer(text="fine", tokens=(1000, 500))]
    reply = await build(provider, input_price=2, output_price=10).complete(ASK)
    assert (reply.text, reply.usage) == (
        "fine",
        Usage(calls=1, input_tokens=1000, output_tokens=500, cost=0.007),
    )
    [request] = server.requests
    assert (request.system, request.parts) == (ASK.system, list(ASK.parts))
    assert "temperature" not in str(request.body)
    if provider == "openai":
        assert request.body["response_format"]["json_schema"]["schema"] == SCHEMA
    else:
        assert request.body["generationConfig"]["responseJsonSchema"] == SCHEMA
        assert {setting["threshold"] for setting in request.body["safetySettings"]} == {"OFF"}


@pytest.mark.parametrize(("setting", "sent"), [(None, "max_tokens"), ("max_completion_tokens",) * 2])
async def test_the_token_limit_goes_under_the_name_that_the_server_knows(server, build, setting, sent):
    await build(token_parameter=setting, max_output_tokens=77, temperature=0, structured=False).complete(ASK)
    body = server.requests[0].body
    assert {k: body[k] for k in body.keys() - {"model", "messages"}} == {sent: 77, "temperature": 0}


async def test_tokens_are_estimated_when_the_server_counts_none(server, build, provider):
    server.script = [Answer(text="x" * 39, tokens=(0, 0))]
    reply = await build(provider).complete(Request("", ("y" * 395,)))
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (100, 10)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(text="", finish="length"), "model.max_output_tokens"),
        (Answer(text='{"hazards": [{"haz', finish="length"), "model.max_output_tokens"),
        (Answer(text=" "), "model.max_output_tokens"),
        (Answer(finish="content_filter"), "blocked"),
        (Answer(body="<html>Sign in</html>"), "model.base_url"),
        (Answer(body="{oops", headers={"Content-Type": "application/json"}), "model.base_url"),
        (Answer(body={}), "model.base_url"),
        (Answer(status=400, text="too long"), "HTTP 400): too long"),
    ],
)
async def test_an_unusable_answer_fails_once_with_its_cause(server, build, provider, answer, cause):
    server.script = [answer]
    error = await failure(build(provider))
    assert cause in str(error)
    assert (error.final, error.usage.calls, len(server.requests)) == (False, 1, 1)


@pytest.mark.parametrize(
    ("provider", "body", "cause"),
    [
        (
            "openai",
            {"choices": [{"finish_reason": "stop", "message": {"content": None}}]},
            "max_output_tokens",
        ),
        ("openai", {"choices": [{"message": {"content": None, "refusal": "No."}}]}, "refused: No."),
        ("openai", {"error": {"message": "overloaded"}}, "overloaded"),
        ("openai", {"choices": [7]}, "the call failed"),
        ("gemini", {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}, "PROHIBITED_CONTENT"),
        ("gemini", {"candidates": [{"finishReason": "MAX_TOKENS"}]}, "max_output_tokens"),
        (
            "gemini",
            {"candidates": [{"finishReason": "OTHER", "content": {"parts": [{"text": "{}"}]}}]},
            "OTHER",
        ),
    ],
)
async def test_what_the_sdk_lets_through_is_still_a_failure(server, build, provider, body, cause):
    server.script = [Answer(body=body)]
    assert cause in str(await failure(build(provider)))


async def test_gemini_thoughts_are_paid_for_but_not_read(server, build):
    parts = [{"text": "hmm", "thought": True}, {"text": "answer"}]
    counts = {"promptTokenCount": 5, "candidatesTokenCount": 2, "thoughtsTokenCount": 40}
    body = {"candidates": [{"finishReason": "STOP", "content": {"parts": parts}}], "usageMetadata": counts}
    server.script = [Answer(body=body)]
    reply = await build("gemini").complete(ASK)
    assert (reply.text, reply.usage.output_tokens) == ("answer", 42)


async def test_three_rate_limits_are_waited_out_as_told(server, build, provider):
    server.script = [Answer(status=429, headers={"Retry-After": "0.2"})] * 3 + ["through"]
    reply = await build(provider).complete(ASK)
    assert (reply.text, reply.usage.calls) == ("through", 4)
    assert all(b.time - a.time >= 0.2 for a, b in itertools.pairwise(server.requests))


@pytest.mark.parametrize(
    ("answer", "cause"), [(Answer(status=503), "503"), (Answer(drop=True), "can't reach")]
)
async def test_an_endless_outage_gets_a_bounded_number_of_tries(server, build, provider, answer, cause):
    server.script = [answer]
    error = await failure(build(provider, tries=2))
    assert cause in str(error)
    assert (error.final, error.usage.calls, len(server.requests)) == (False, 2, 2)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(status=401), "key was refused"),
        (Answer(status=400, text="API key not valid. Please pass a valid API key."), "key was refused"),
        (Answer(status=429, code="insufficient_quota"), "quota is spent"),
        (Answer(status=429, text="You exceeded your current quota"), "quota is spent"),
        (Answer(status=404), "model.name"),
    ],
)
async def test_a_final_error_stops_all_calls_at_once(server, build, provider, answer, cause):
    server.script = [answer]
    model = build(provider)
    first, second = await failure(model), await failure(model)
    assert cause in str(first)
    assert (str(second), first.final, second.final) == (str(first), True, True)
    assert (second.usage.calls, len(server.requests)) == (0, 1)


async def test_geminis_per_minute_quota_is_a_rate_limit(server, build):
    error = {"code": 429, "message": "You exceeded your current quota", "details": [{"retryDelay": "0.1s"}]}
    server.script = [Answer(status=429, body={"error": error}), "through"]
    assert (await build("gemini").complete(ASK)).text == "through"


@pytest.mark.parametrize("answer", [Answer(hang=True), Answer(trickle=0.05)], ids=["hang", "trickle"])
async def test_the_deadline_covers_the_whole_reply_and_is_met_twice_at_most(server, build, provider, answer):
    server.script = [answer]
    error = await failure(build(provider, timeout=0.3, tries=9))
    assert "model.timeout" in str(error)
    assert error.usage.calls == 2


async def test_the_key_reaches_the_server_and_no_log_or_message(server, build, provider, monkeypatch, caplog):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", f" {KEY}\n")
    encoded = base64.b64encode(KEY.encode()).decode()
    server.script = [
        f"you sent {KEY}",
        Answer(status=401, text=f"bad {KEY} {encoded}", headers={"X-Got": KEY}),
    ]
    caplog.set_level(logging.DEBUG)
    model = build(provider)
    reply, error = await model.complete(ASK), await failure(model)
    assert KEY in str(server.requests[0].headers)
    assert reply.text == "you sent ***"
    assert str(error).endswith("bad *** ***")
    assert "secret" not in caplog.text


async def test_a_password_in_the_base_url_reaches_no_log_or_message(server, build, provider, caplog):
    server.script = [Answer(status=401, text="bad password hunter@22")]
    caplog.set_level(logging.DEBUG)
    error = await failure(
        build(provider, base_url=server.base_url(provider).replace("//", "//me:hunter%4022@"))
    )
    assert str(error).endswith("bad password ***")
    assert "hunter" not in caplog.text


def test_a_missing_key_is_named_before_any_call(provider):
    with pytest.raises(InputError, match=f"{provider.upper()}_API_KEY"):
        build_model(ModelSettings(name=f"{provider}:some-model"))


def test_a_key_that_no_header_could_carry_is_refused_unquoted(build, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret\nmore")
    with pytest.raises(InputError, match="OPENAI_API_KEY holds a line break") as caught:
        build()
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"name": "gpt-4.1"}, "openai:MODEL"),
        ({"fallback": "openai:"}, "openai:MODEL"),
        ({"base_url": "localhost:11434"}, "must be a URL"),
        ({"base_url": "http://me:12#hunter@localhost"}, "percent-encoded"),
        ({"timeout": 0}, "greater than 0"),
        ({"max_spend": 5, "input_price": 1}, "needs model.input_price and model.output_price"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(ValidationError, match=cause) as caught:
        ModelSettings(**settings)
    assert "hunter" not in str(caught.value)


def test_nothing_heavy_is_imported_until_a_model_is_built():
    code = "import sys, monitor.models.build, monitor.assess.build; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"openai", "google.genai", "torch", "transformers"} & set(modules.split())
