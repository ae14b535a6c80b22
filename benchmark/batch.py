"""Batch mode: a model that is never called, but leaves its requests in files and finds its replies in others.

The files are in the form of OpenAI's Batch API, which `vllm run-batch` also reads and writes. A command does
all that it can with the results that are there, within `batch_round`, and catches PendingError where it
must wait.
"""

import hashlib
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from benchmark.private import write_private
from monitor.core.errors import InputError, explain
from monitor.core.text import plain
from monitor.models import failures
from monitor.models.base import ModelError, Reply, Request
from monitor.models.budget import Budget
from monitor.models.ledger import Ledger
from monitor.models.settings import ModelSettings
from monitor.models.single_call import SingleCall

MAX_REQUESTS = 50_000  # In one file, by OpenAI's limits.
MAX_BYTES = 200_000_000
_OURS = re.compile(r"requests-\d{3,}\.jsonl")  # And no more: results may well be named after their requests.

_subjects: ContextVar[frozenset[str]] = ContextVar("subjects", default=frozenset())


class PendingError(Exception):
    """The request awaits its result. This is no ModelError, so nothing retries it or falls back from it."""


@contextmanager
def about(*subjects: str) -> Iterator[None]:
    """Name what the requests made within are about. No blind part holds two on one subject."""
    token = _subjects.set(frozenset(subjects))
    try:
        yield
    finally:
        _subjects.reset(token)


class _Response(BaseModel):
    status_code: int = 200
    body: dict[str, Any] | None = None


class _Result(BaseModel):
    custom_id: str
    response: _Response | None
    error: Any = None


@dataclass
class Wanted:
    """A request that is to be written."""

    model: str
    line: str
    cause: str | None = None  # Why the results that came for it were of no use. None: none came.
    subjects: set[str] = field(default_factory=set)


class BatchFolder:
    """Holds `requests-N.jsonl`, which are ours. Any other .jsonl file in it holds results."""

    def __init__(self, path: Path, *, blind: bool = False) -> None:
        self.path = path
        self.wanted: dict[str, Wanted] = {}  # By id.
        self.used: set[str] = set()  # The ids whose results were taken.
        self.held_back: str | None = None  # Why some requests are not among those wanted.
        self._blind = blind
        self._results: defaultdict[str, list[_Result]] = defaultdict(list)
        for file in sorted(path.glob("*.jsonl")):
            if not _OURS.fullmatch(file.name) and not file.name.startswith("."):
                self._read(file)

    @property
    def pending(self) -> int:
        """How many requests have had no result at all."""
        return sum(wanted.cause is None for wanted in self.wanted.values())

    def results(self, request_id: str) -> list[_Result]:
        return self._results.get(request_id, [])

    def write(self) -> list[Path]:
        """Replace the request files with what is wanted now, shuffled by their ids."""
        parts: list[_Part] = []
        for _, wanted in sorted(self.wanted.items()):
            subjects = wanted.subjects if self._blind else set()
            if (part := next((part for part in parts if part.takes(wanted, subjects)), None)) is None:
                parts.append(part := _Part(wanted.model))
            part.add(wanted, subjects)
        files = [self.path / f"requests-{number:03}.jsonl" for number in range(1, len(parts) + 1)]
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            for old in self.path.iterdir():
                if _OURS.fullmatch(old.name):
                    old.unlink()
            for file, part in zip(files, parts, strict=True):
                write_private(file, "".join(part.lines))
        except OSError as error:
            raise InputError(f"can't write requests to {self.path}: {error.strerror}") from None
        return files

    def _read(self, file: Path) -> None:
        try:
            lines = file.read_text("utf-8-sig").split("\n")
        except (OSError, UnicodeError) as error:
            raise InputError(f"can't read the results in {file}: {error}") from None
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                result = _Result.model_validate(json.loads(line))
            except (ValueError, RecursionError) as error:
                why = explain(error) if isinstance(error, ValidationError) else "it is not whole JSON"
                raise InputError(f"{file}, line {number}, is not a batch's result: {why}") from None
            self._results[result.custom_id].append(result)


@dataclass
class _Part:
    """One file of requests."""

    model: str
    lines: list[str] = field(default_factory=list)
    size: int = 0
    subjects: set[str] = field(default_factory=set)

    def takes(self, wanted: Wanted, subjects: Iterable[str]) -> bool:
        room = len(self.lines) < MAX_REQUESTS and self.size + len(wanted.line) <= MAX_BYTES
        return room and wanted.model == self.model and self.subjects.isdisjoint(subjects)

    def add(self, wanted: Wanted, subjects: Iterable[str]) -> None:
        self.lines.append(wanted.line)
        self.size += len(wanted.line)
        self.subjects.update(subjects)


class BatchModel:
    """Answers from the folder's results. The caps on calls and spend hold for the requests that it writes."""

    def __init__(self, settings: ModelSettings, folder: BatchFolder, ledger: Ledger, run: int = 0) -> None:
        if settings.provider != "openai":
            raise InputError(
                f"batch files are in OpenAI's form, so name the model openai:MODEL, not {settings.name}"
            )
        self.name = settings.name
        self._settings = settings
        self._folder = folder
        self._run = run
        self._budget = Budget(_Unanswered(), settings, ledger)

    async def complete(self, request: Request) -> Reply:
        from monitor.models.openai_chat import chat_body  # The SDK takes a second to import.

        body = chat_body(self._settings, request, hosted=self._settings.base_url is None)
        request_id = hashlib.sha256(json.dumps([body, request.sample, self._run]).encode()).hexdigest()[:32]
        outcome: Reply | ModelError | None = None
        for result in self._folder.results(request_id):
            try:
                outcome = await SingleCall(_Answered(self.name, result), self._settings).complete(request)
            except ModelError as error:
                outcome = ModelError(str(error), usage=error.usage)  # It says nothing of other requests.
            if isinstance(outcome, Reply) and request.readable(outcome.text):
                self._folder.used.add(request_id)
                return outcome

        if request_id not in self._folder.wanted:
            await self._charge(request)
            line = {"custom_id": request_id, "method": "POST", "url": "/v1/chat/completions", "body": body}
            cause = "the reply is unreadable" if isinstance(outcome, Reply) else outcome and str(outcome)
            self._folder.wanted.setdefault(
                request_id, Wanted(self.name, json.dumps(line) + "\n", cause or None)
            )
        self._folder.wanted[request_id].subjects |= _subjects.get()
        if isinstance(outcome, Reply):
            return outcome
        raise outcome or PendingError

    async def aclose(self) -> None:
        """Nothing is held open."""

    async def _charge(self, request: Request) -> None:
        try:
            with suppress(PendingError):
                await self._budget.complete(request)
        except ModelError as error:
            self._folder.held_back = str(error)
            raise


class _Unanswered:
    """A call whose cost is unknown, so that a budget charges the most that it may be."""

    name = "batch"

    async def complete(self, request: Request) -> Reply:
        raise PendingError

    async def aclose(self) -> None:
        """Nothing is held open."""


@dataclass
class _Answered:
    """One result, as a provider that gives it."""

    name: str
    result: _Result

    async def complete(self, request: Request) -> Reply:
        from openai.types.chat import ChatCompletion

        from monitor.models.openai_chat import read_completion

        response = self.result.response
        if self.result.error or response is None:
            error = self.result.error
            raise ModelError(
                f"the batch failed: {error.get('message') if isinstance(error, dict) else error}"
            )
        if response.status_code != 200:
            raise failures.http_failure(response.status_code, response.body, {})
        return read_completion(ChatCompletion.construct(**(response.body or {})))

    async def aclose(self) -> None:
        """Nothing is held open."""


class WaitingError(Exception):
    """A run in batch mode can't finish until the requests in `files` have their results."""

    def __init__(self, message: str, files: Sequence[Path]) -> None:
        super().__init__(message)
        self.files = files


@contextmanager
def batch_round(path: Path | None, *, blind: bool = False) -> Iterator[BatchFolder | None]:
    """The folder to build models with, if any. Raises WaitingError on leaving, if a request is pending."""
    if path is None:
        yield None
        return
    batch = BatchFolder(path, blind=blind)
    try:
        yield batch
    except* PendingError:
        pass
    files, lines = batch.write(), []
    if causes := [wanted.cause for wanted in batch.wanted.values() if wanted.cause]:
        lines.append(
            f"{len(causes):,} results were of no use, and their requests are written again: {causes[0]}"
        )
    if batch.held_back:
        lines.append(f"Some requests are not written: {batch.held_back}")
    if batch.pending:
        where = str(files[0]) if len(files) == 1 else f"{len(files)} files, {files[0]} to {files[-1].name}"
        lines.append(
            f"Took in {len(batch.used):,} results. {len(batch.wanted):,} requests wait in {where}."
            f" Save their results in {path} under any other name that ends in .jsonl, and run this again."
        )
        raise WaitingError("\n".join(lines), files)
    for line in lines:
        print(plain(line), file=sys.stderr)


def stop_if_waiting(batch: BatchFolder | None) -> None:
    """Ends the round. What was worked out past a pending request is a guess, and must not be published."""
    if batch is not None and batch.pending:
        raise PendingError
