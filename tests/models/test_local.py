"""`local:NAME`, with real small models."""

import asyncio
import io
import json
import sys

import pytest
from PIL import Image

from monitor.assess.reply import HAZARDS_SCHEMA
from monitor.core.errors import InputError
from monitor.models.base import ModelError, Request
from monitor.models.build import build_model
from monitor.models.settings import ModelSettings

TEXT_MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
VISION_MODEL = "local:HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


def load(name, **settings):
    pytest.importorskip("transformers", reason="needs the local extra")
    return build_model(ModelSettings(name=name, tries=1, **{"timeout": 200, **settings}))


def jpeg(colour):
    data = io.BytesIO()
    Image.new("RGB", (64, 64), colour).save(data, "JPEG")
    return data.getvalue()


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "monitor.models.local", raising=False)
    with pytest.raises(InputError, match=r"pip install '\.\[local\]'"):
        build_model(ModelSettings(name=TEXT_MODEL))


@pytest.mark.embedded
def test_a_folder_with_no_model_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="can't load the model"):
        load(f"local:{tmp_path}")


@pytest.mark.embedded
async def test_a_text_model_answers_in_json_and_names_what_it_cannot_do():
    model = load(TEXT_MODEL, max_output_tokens=24)
    reply = await model.complete(
        Request('Reply as {"city": "..."}.', ("What is the capital of France?",), CITY)
    )
    assert json.loads(reply.text) == {"city": "Paris"}
    for parts, cause in [
        ((jpeg("red"),), "name a vision model"),
        (("word " * 9000,), "send less context"),
        (("Write a long story.",), "model.max_output_tokens"),
    ]:
        with pytest.raises(ModelError, match=cause):
            await model.complete(Request("Help.", parts))
    await model.aclose()


@pytest.mark.embedded
async def test_what_a_prompt_shares_with_the_last_is_not_read_again_and_changes_no_answer(monkeypatch):
    model = load(TEXT_MODEL, max_output_tokens=24)
    from transformers import LlamaModel

    forward, read, answers = LlamaModel.forward, [], []

    def counted(self, input_ids, **arguments):
        read[-1].append(input_ids.shape[1])
        return forward(self, input_ids, **arguments)

    monkeypatch.setattr(LlamaModel, "forward", counted)
    for country in ("Japan", "France", "France", "Japan"):
        read.append([])
        request = Request('Reply as {"city": "..."}.', (f"What is the capital of {country}?",), CITY)
        answers.append(json.loads((await model.complete(request)).text)["city"])
    await model.aclose()
    assert answers[1:] == ["Paris", "Paris", answers[0]]
    assert answers[0] != "Paris"
    whole, other, same, _ = (passes[0] for passes in read)
    assert (other < whole / 4, same) == (True, 1)


@pytest.mark.embedded
async def test_generation_stops_at_the_deadline(monkeypatch):
    model = load(TEXT_MODEL, timeout=0.5)
    from transformers import LlamaForCausalLM

    generate, lengths = LlamaForCausalLM.generate, []

    def long_winded(self, **arguments):
        said = generate(self, **arguments, min_new_tokens=1000)
        lengths.append(said.sequences.shape[1])
        return said

    monkeypatch.setattr(LlamaForCausalLM, "generate", long_winded)
    with pytest.raises(ModelError, match="timed out"):
        await model.complete(Request("Help.", ("Write a long story.",)))
    await asyncio.wait_for(model.aclose(), 200)  # Waits for the worker thread.
    assert lengths[0] < 1000


@pytest.mark.embedded
async def test_a_vision_model_sees_the_picture():
    model = load(VISION_MODEL, max_output_tokens=20)
    reply = await model.complete(Request("Answer in one word.", (jpeg("red"), "What colour is the picture?")))
    assert "red" in reply.text.lower()
    await model.aclose()


@pytest.mark.embedded
@pytest.mark.parametrize("seed", range(2))
def test_the_guide_gets_a_reply_of_the_right_shape_even_from_noise(seed):
    transformers = pytest.importorskip("transformers", reason="needs the local extra")
    import torch

    from monitor.models.schema_constraint import SchemaConstraint, vocabulary

    tokenizer = transformers.AutoTokenizer.from_pretrained(TEXT_MODEL.removeprefix("local:"))
    torch.manual_seed(seed)
    guide, tokens = SchemaConstraint(HAZARDS_SCHEMA, vocabulary(tokenizer)), []
    while tokenizer.eos_token_id not in tokens:
        tokens.append(int(guide(torch.tensor([tokens]), torch.randn(1, len(tokenizer))).argmax()))
    for item in json.loads(tokenizer.decode(tokens, skip_special_tokens=True))["hazards"]:
        assert list(item) == HAZARDS_SCHEMA["properties"]["hazards"]["items"]["required"]
        assert item["severity"] in ("advisory", "warning", "critical")
