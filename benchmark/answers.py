"""A model's answers in one small file, from which anyone can remake a result with no key.

An answer is found by a hash of its request, so the file holds none of the data's text and none of its
pictures. The first line names the model and the judge; each other line is one answer.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, NonNegativeInt, TypeAdapter

from benchmark.cache import reply_scope
from benchmark.datasets import SHIPPED
from benchmark.datasets.files import parse_json, parse_json_lines, read_text, validate
from benchmark.private import write_private
from monitor.core.errors import InputError
from monitor.core.types import Usage
from monitor.models.base import Model, ModelError, Reply, Request, Wrapper
from monitor.models.settings import ModelSettings

_footage: ContextVar[str | None] = ContextVar("footage", default=None)


@contextmanager
def showing(footage: str) -> Iterator[None]:
    """Name the footage that the pictures in these requests are from.

    A JPEG's bytes depend on the codec's build, so a picture is known by that name, and by the index and
    time in the text beside it.
    """
    token = _footage.set(footage)
    try:
        yield
    finally:
        _footage.reset(token)


def answer_key(settings: ModelSettings, request: Request, run: int) -> str:
    """The same on any machine, and for any server of the model."""
    usual = reply_scope(ModelSettings())
    scope = {k: v for k, v in reply_scope(settings).items() if k != "base_url" and v != usual.get(k)}
    parts = [
        part if isinstance(part, str) else [_footage.get() or hashlib.sha256(part).hexdigest()]
        for part in request.parts
    ]
    asked = json.dumps([scope, request.system, parts, request.sample, run], sort_keys=True, default=str)
    return hashlib.sha256(asked.encode()).hexdigest()[:20]


class _Header(BaseModel):
    answers: Literal[1]  # The version of the form.
    model: str | None = None
    judge: str | None = None
    about: str = ""  # How they were made, for every report that uses them.


class _Answer(BaseModel):
    key: str
    text: str
    tokens: tuple[NonNegativeInt, NonNegativeInt] = (0, 0)  # In and out.


class Answers:
    """One file. A bare name, such as "large-model", stands for one that ships."""

    def __init__(self, path: Path, *, new: bool = False) -> None:
        """With `new`, the file need not be there yet."""
        shipped = SHIPPED / "answers" / f"{path.name}.jsonl"
        self.path = (
            shipped if str(path) == path.name and not (new or path.exists()) and shipped.exists() else path
        )
        self.header = _Header(answers=1)
        self._answers: dict[str, _Answer] = {}
        if new and not path.exists():
            return
        try:
            first, _, rest = read_text(self.path).lstrip().partition("\n")
        except OSError as error:
            raise InputError(f"can't read the answers in {path}: {error.strerror}") from None
        place = f"{path} is no file of answers: line 1"
        self.header = validate(TypeAdapter(_Header), parse_json(first, place), place)
        self._answers = {one.key: one for one in parse_json_lines("\n" + rest, TypeAdapter(_Answer), path)}

    def get(self, key: str) -> _Answer | None:
        return self._answers.get(key)

    def put(self, key: str, reply: Reply) -> None:
        tokens = reply.usage.input_tokens, reply.usage.output_tokens
        self._answers[key] = _Answer.model_construct(key=key, text=reply.text, tokens=tokens)

    def save(self) -> None:
        lines = [self.header, *(self._answers[key] for key in sorted(self._answers))]
        dumped = (json.dumps(line.model_dump(exclude_defaults=True), separators=(",", ":")) for line in lines)
        write_private(self.path, "".join(f"{line}\n" for line in dumped))


class AnsweredModel:
    """Gives the kept answer. A request that has none goes to `otherwise`, or else fails."""

    def __init__(self, settings: ModelSettings, answers: Answers, run: int, otherwise: Model | None) -> None:
        self.name = settings.name
        self._settings = settings
        self._answers = answers
        self._run = run
        self._otherwise = otherwise

    async def complete(self, request: Request) -> Reply:
        if (kept := self._answers.get(answer_key(self._settings, request, self._run))) is not None:
            read, written = kept.tokens
            cost = self._settings.cost(read, written)
            return Reply(kept.text, Usage(input_tokens=read, output_tokens=written, cost=cost))
        if self._otherwise is not None:
            return await self._otherwise.complete(request)
        raise ModelError(
            f"{self._answers.path.name} has no answer of {self.name} to this request; it serves only the"
            " data, prompts and windows that it was made with"
        )

    async def aclose(self) -> None:
        if self._otherwise is not None:
            await self._otherwise.aclose()


class KeepingModel(Wrapper):
    """Adds each reply that could be read to the answers."""

    def __init__(self, model: Model, settings: ModelSettings, answers: Answers, run: int) -> None:
        super().__init__(model)
        self._run = run
        self._settings = settings
        self._answers = answers

    async def complete(self, request: Request) -> Reply:
        reply = await self._model.complete(request)
        if request.readable(reply.text):
            self._answers.put(answer_key(self._settings, request, self._run), reply)
        return reply
