"""Reasoning effort and low detail, and servers that take neither."""

import io
import json

import pytest
from PIL import Image

from monitor.cli import main
from monitor.core.secrets import mask_address, mask_urls
from monitor.models.base import ModelError, Request
from monitor.models.single_call import estimate_tokens
from tests.support.model_server import CLEAR, Answer


def jpeg(width, height):
    Image.new("RGB", (width, height)).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


SMALL, WHOLE = jpeg(384, 216), jpeg(768, 432)
FRAMES, EVENTS = Request("Watch.", ("1", SMALL, "2", WHOLE, "3", SMALL)), Request("Watch.", ("A room.",))


def effort(request):
    thinking = request.body.get("generationConfig", {}).get("thinkingConfig", {})
    return request.body.get("reasoning_effort") or "".join(thinking.values()).lower() or None


def at_low_detail(request):
    if request.provider == "openai":
        parts = request.body["messages"][-1]["content"]
        return [part["image_url"].get("detail") == "low" for part in parts if "image_url" in part]
    parts = request.body["contents"][-1]["parts"]
    return ["_LOW" in str(part.get("mediaResolution")) for part in parts if "inlineData" in part]


@pytest.mark.parametrize(
    ("settings", "on_frames", "on_events"),
    [
        ({}, "low", None),
        ({"reasoning_effort": "high"}, "high", "high"),
        ({"reasoning_effort": "default"}, None, None),
        ({"temperature": 0.2}, None, None),
    ],
)
async def test_frames_get_little_reasoning_unless_the_user_says(
    server, build, provider, settings, on_frames, on_events
):
    model = build(provider, **settings)
    for request in FRAMES, EVENTS:
        await model.complete(request)
    assert list(map(effort, server.requests)) == [on_frames, on_events]


async def test_only_small_earlier_pictures_go_at_low_detail(server, build, provider):
    await build(provider).complete(FRAMES)
    assert at_low_detail(server.requests[0]) == [True, False, False]


@pytest.mark.parametrize(
    ("status", "words", "keeps_detail"),
    [
        (400, "Unsupported parameter: 'reasoning_effort'", True),
        (400, '"llava" does not support thinking', True),
        (500, "Unsupported param: reasoning_effort", True),
        (422, "Bad request", False),
    ],
)
async def test_a_refused_effort_is_left_out_from_then_on(
    server, build, provider, status, words, keeps_detail
):
    server.script = lambda request: Answer(status=status, text=words) if effort(request) else CLEAR
    model = build(provider, tries=1)
    for _ in range(2):
        await model.complete(FRAMES)
    assert list(map(effort, server.requests)) == ["low", None, None]
    assert any(at_low_detail(server.requests[-1])) == keeps_detail


async def test_a_refused_detail_is_left_out_and_the_effort_kept(server, build, provider):
    refusal = Answer(status=400, text='Unknown name "mediaResolution"')
    server.script = lambda request: refusal if any(at_low_detail(request)) else CLEAR
    await build(provider).complete(FRAMES)
    assert list(map(effort, server.requests)) == ["low", "low"]


async def test_a_refusal_for_another_cause_costs_no_option(server, build, provider):
    refusal = Answer(status=400, text="invalid argument")
    server.script, model = [refusal, refusal, CLEAR, refusal], build(provider)
    with pytest.raises(ModelError, match="invalid argument"):
        await model.complete(FRAMES)
    await model.complete(FRAMES)
    with pytest.raises(ModelError, match="invalid argument"):
        await model.complete(FRAMES)
    assert list(map(effort, server.requests)) == ["low", None, "low", "low"]


async def test_a_reply_among_the_reasoning_is_read_only_if_it_is_all_of_it(server, build):
    def reasoned(text):
        message = {"role": "assistant", "content": "", "reasoning_content": text}
        return Answer(body={"choices": [{"index": 0, "finish_reason": "stop", "message": message}]})

    clear = json.dumps({"hazards": []})
    server.script, model = [reasoned(clear), reasoned(f"Perhaps {clear}. But wait, the pan")], build()
    assert (await model.complete(EVENTS)).text == clear
    with pytest.raises(ModelError, match="empty"):
        await model.complete(EVENTS)


def test_a_picture_is_estimated_by_its_size():
    assert [estimate_tokens(SMALL), estimate_tokens(WHOLE)] == [280, 1120]


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://127.0.0.1/user=admin&password=hunter2&channel=1",
        "rtsp://127.0.0.1:554/user=admin_password=hun@ter2_channel=1",
        "rtsp://127.0.0.1/live;pwd=hunter2",
        "http://127.0.0.1/snap.cgi?user=a&pwd=hun@ter2",
        "rtsp://admin:hun/t=er2@127.0.0.1/live",
        "rtsp://admin:hun?ter2@127.0.0.1/live",
        "rtsp://admin:hun ter2@127.0.0.1/live",
        "rtsp:/admin:hunter2@127.0.0.1/live",
        "127.0.0.1/user=admin&password=hunter2",
    ],
)
def test_no_part_of_a_password_is_shown(address):
    shown = [mask_address(address)]
    if "://" in address and " " not in address:
        shown.append(mask_urls(f"can't open {address} now"))
    assert not any(part in text for text in shown for part in ("hun", "er2"))


def test_doctor_gives_the_shutdown_date_and_no_password(server, capsys):
    server.shutdown_date = "2999-01-14"
    camera = f"{server.url}/user=admin&password=hunter2"
    main(["doctor", camera, *server.options()])
    said = "".join(capsys.readouterr())
    assert "will be shut down on 2999-01-14" in said
    assert f"source {server.url}/:" in said and "hunter2" not in said
