"""Servers with a small context, or that take one picture. Ollama's ways are as seen in version 0.24."""

import re

import pytest
from PIL import Image

from monitor.cli import main
from monitor.models.base import ModelError, Request
from tests.support.model_server import Answer, hazard

ASK = Request("Watch.", ("A room.",))


def tokens(part):
    return 768 if isinstance(part, bytes) else len(part) // 5


def ollama(context, *, able=False):
    """It drops the earliest parts that don't fit, and then cuts the start off what is still too long."""

    def answer(request):
        parts = request.parts
        while len(parts) > 1 and sum(map(tokens, [request.system, *parts])) > context:
            del parts[0]
        texts = [part for part in parts if isinstance(part, str)]
        count = sum(map(tokens, [request.system, *texts])) + 64 * (len(parts) - len(texts))
        code = re.findall(r"code is (\w+)", "".join(texts)[-5 * context :]) if able else []
        return Answer([hazard(word) for word in code], tokens=(min(count, context), 20))

    return answer


def vllm(context):
    def answer(request):
        asked = tokens(request.text) + request.body.get("max_tokens", 0)
        words = (
            f"This model's maximum context length is {context} tokens. However, you requested {asked} tokens."
        )
        return Answer(status=400, text=words) if asked > context else Answer()

    return answer


async def test_a_limit_that_passes_the_servers_context_is_left_out_from_then_on(server, build):
    server.script = vllm(4096)
    model = build()
    assert [(await model.complete(ASK)).usage.calls for _ in range(2)] == [1, 1]
    assert ["max_tokens" in request.body for request in server.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("script", "mend"), [(vllm(4096), "context.events.tokens"), (ollama(4096), "OLLAMA_CONTEXT_LENGTH")]
)
async def test_a_prompt_that_passes_the_context_is_never_clear(server, build, script, mend):
    server.script = script
    with pytest.raises(ModelError, match=mend) as caught:
        await build().complete(Request("Watch.", ("word " * 6000,)))
    assert (caught.value.unfit, caught.value.outage) == (True, False)


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "At most 1 image(s) may be provided in one request."),
        (500, "this model only supports one image while more than one image requested"),
    ],
)
async def test_a_server_that_takes_one_picture_gets_the_setting_named(server, build, status, words):
    server.script = [Answer(status=status, text=words)]
    with pytest.raises(ModelError, match=r"context.kind=last_n and context.n=1") as caught:
        await build().complete(ASK)
    assert (caught.value.unfit, caught.value.outage, len(server.requests)) == (True, False, 1)


@pytest.mark.parametrize("frames", [True, False], ids=["frames", "events"])
@pytest.mark.parametrize(
    ("script", "status", "words"),
    [
        pytest.param(ollama(1500), 3, "OLLAMA_CONTEXT_LENGTH", id="too small"),
        pytest.param(ollama(16384), 0, "its start arrived", id="proved by the count"),
        pytest.param(ollama(16384, able=True), 0, "its start arrived", id="proved by the code"),
        pytest.param([Answer(tokens=(0, 0))], 0, "no sign", id="no count"),
    ],
)
def test_doctor_proves_that_a_full_windows_start_arrives(
    server, tmp_path, capsys, frames, script, status, words
):
    server.script = script
    source = tmp_path / ("room.jpg" if frames else "room.log")
    Image.effect_noise((64, 64), 50).save(source) if frames else source.write_text("Ana reads.\n")
    assert main(["doctor", str(source), *server.options()]) == status
    assert words in capsys.readouterr().out
    assert len(server.requests[0].pictures) == (4 if frames else 0)
