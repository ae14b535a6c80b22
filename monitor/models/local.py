"""A transformers chat or vision model, run in this process."""

import asyncio
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
import transformers
from PIL import Image

from monitor.core.errors import InputError
from monitor.core.secrets import mask_urls
from monitor.core.types import Usage
from monitor.models import failures
from monitor.models.base import ModelError, Reply, Request
from monitor.models.hub import fetch
from monitor.models.schema_constraint import SchemaConstraint, vocabulary
from monitor.models.settings import ModelSettings

_SAMPLING_TEMPERATURE = 0.7  # For further draws of one request, which would otherwise all be the same.


class LocalModel:
    """Downloads and loads at once, so that neither counts against a call's deadline."""

    def __init__(self, settings: ModelSettings) -> None:
        self.name = settings.name
        self._settings = settings
        try:
            self._model, self._processor, self._sees = _load(settings.name.partition(":")[2])
        except InputError:
            raise
        except ImportError as error:
            needed = (
                "torchvision" if "torchvision" in str(error).lower() else " ".join(str(error).split())[:200]
            )
            raise InputError(f"{self.name} needs a package that is not installed: {needed}") from None
        except Exception as error:  # Each hub, format and architecture fails in its own way.
            detail = mask_urls(" ".join(str(error).split()))[:400]
            raise InputError(f"can't load {self.name}: {detail or type(error).__name__}") from None
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)
        if not self._processor.chat_template:
            raise InputError(f"{self.name} is no chat model: it has no chat template")
        try:
            self._vocabulary = vocabulary(self._tokenizer) if settings.structured else None
        except ValueError as error:
            raise InputError(f"{self.name} needs model.structured=false: {error}") from None
        self._last: tuple[torch.Tensor, Any] | None = None  # A prompt's tokens, and their attention cache.
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="local-model")

    async def complete(self, request: Request) -> Reply:
        abandoned = threading.Event()
        try:
            return await asyncio.wrap_future(self._worker.submit(self._generate, request, abandoned))
        finally:
            abandoned.set()  # A thread can't be cancelled, so it looks at this after each token.

    async def aclose(self) -> None:
        await asyncio.to_thread(self._worker.shutdown, cancel_futures=True)

    def _generate(self, request: Request, abandoned: threading.Event) -> Reply:
        inputs = self._encode(request)
        prompt = inputs["input_ids"][0]
        length = len(prompt)
        context = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        room = min(self._settings.max_output_tokens, context - length if context else 1 << 30)
        if room <= 0:
            raise ModelError(
                f"the prompt has {length} tokens and the model takes {context}; send less context", unfit=True
            )

        temperature = self._settings.temperature
        if temperature is None:
            temperature = _SAMPLING_TEMPERATURE if request.sample else 0.0
        options: dict[str, Any] = {"do_sample": False}
        if temperature:
            options = {"do_sample": True, "temperature": temperature}
        if request.schema and self._vocabulary is not None:
            options["logits_processor"] = [SchemaConstraint(request.schema, self._vocabulary)]
            options["eos_token_id"] = self._tokenizer.eos_token_id  # The one that the guide ends with.

        def done(tokens: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            return torch.tensor([abandoned.is_set()], device=tokens.device)

        torch.manual_seed(request.sample)
        tokens = self._continue(prompt, **inputs, max_new_tokens=room, stopping_criteria=[done], **options)
        text = str(self._tokenizer.decode(tokens[0, length:], skip_special_tokens=True))
        usage = Usage(input_tokens=length, output_tokens=tokens.shape[1] - length)
        if usage.output_tokens >= room:
            raise failures.cut_off(usage)
        if not text.strip():
            raise failures.empty(usage)
        return Reply(text, usage)

    @torch.inference_mode()
    def _continue(self, prompt: torch.Tensor, **arguments: Any) -> Any:
        """The prompt's tokens and the reply's. What was read is kept for the next prompt."""
        said = self._model.generate(**arguments, **self._already_read(prompt), return_dict_in_generate=True)
        # A window that slides, or a recurrent state, can't be taken back to an earlier token.
        layers = getattr(said.past_key_values, "layers", ())
        if not self._sees and {type(layer) for layer in layers} == {transformers.DynamicLayer}:
            self._last = prompt, said.past_key_values
        return said.sequences

    def _already_read(self, prompt: torch.Tensor) -> dict[str, Any]:
        """Most of a prompt is the same as the one before, and need not be read again."""
        if self._last is None:
            return {}
        (before, cache), self._last = self._last, None
        most = min(len(before), len(prompt) - 1)
        shared = int((before[:most] == prompt[:most]).cumprod(0).sum())
        cache.crop(shared - cache.get_seq_length())
        return {"cache": cache}

    def _encode(self, request: Request) -> Any:
        pictures = [Image.open(io.BytesIO(p)).convert("RGB") for p in request.parts if isinstance(p, bytes)]
        if pictures and not self._sees:
            raise ModelError("this model reads only text; name a vision model for frames", unfit=True)
        parts = one_turn(request)
        content: Any
        if self._sees:
            content = [
                {"type": "text", "text": f"{p}\n"} if isinstance(p, str) else {"type": "image"} for p in parts
            ]
        else:
            content = "\n".join(part for part in parts if isinstance(part, str))
        prompt = self._processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=False,
            **({} if self._sees else {"enable_thinking": False}),
        )
        images = {"images": [pictures]} if pictures else {}
        inputs = self._processor(text=prompt, **images, add_special_tokens=False, return_tensors="pt")
        return inputs.to(self._model.device)


def one_turn(request: Request) -> tuple[str | bytes, ...]:
    """All in the user's turn, since some chat templates refuse a system turn and others drop it."""
    return (request.system + "\n", *request.parts)


def _load(source: str) -> tuple[Any, Any, bool]:
    """The model, its processor, and whether it takes pictures."""
    config = fetch(transformers.AutoConfig, source, trust_remote_code=False)
    sees = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    processor = _vision_processor(source, config) if sees else fetch(transformers.AutoTokenizer, source)
    kind: Any = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
    device = torch.accelerator.current_accelerator(check_available=True)
    # Half precision is slower than full on most processors.
    model = fetch(kind, source, dtype="auto" if device else torch.float32, trust_remote_code=False)
    return model.to(device or "cpu").eval(), processor, sees


def _vision_processor(source: str, config: Any) -> Any:
    if config.model_type in ("smolvlm", "idefics3"):
        # SmolVLM's own processor demands torchvision. Splitting would make 17 pictures of each frame.
        return fetch(transformers.Idefics3Processor, source, do_image_splitting=False)
    return fetch(transformers.AutoProcessor, source, trust_remote_code=False)
