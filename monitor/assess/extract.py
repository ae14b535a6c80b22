"""Finds the JSON in a model's reply: bare, fenced, among prose or after a thinking block."""

import json
import re
from dataclasses import dataclass
from typing import Any

MAX_REPLY = 500_000  # Characters, thinking included.
_MAX_BROKEN = 50

_THINKING = r"think|thinking|thought|reasoning|analysis"
_THINKING_OPENS = re.compile(rf"<(?:{_THINKING})>|\[THINK\]|<\|channel\|>analysis", re.IGNORECASE)
_THINKING_CLOSES = re.compile(rf"</(?:{_THINKING})>|\[/THINK\]|<\|channel\|>final", re.IGNORECASE)
_OBJECT_OPENS = re.compile(r"""\{\s*(?:["']|\w+\s*:|$)""")


class UnreadableError(ValueError):
    """A reply is not in the form that was asked for. The message says how."""


@dataclass(frozen=True)
class Extract:
    objects: list[dict[str, Any]]  # Those with the wanted key, in order. Never empty.
    prose: str  # What stands round them.
    doubtful: bool  # There was other JSON too, broken or without the key, which may have been the answer.


def _merged(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for key, value in pairs:
        # A key that comes twice keeps its first real value, so an empty list can't wipe out a full one.
        name = key.strip().lower()
        merged[name] = merged.get(name) or value
    return merged


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_merged)


def extract(reply: str, key: str) -> Extract:
    """Find the outermost JSON objects that have `key`, outside any thinking."""
    if len(reply) > MAX_REPLY:
        raise UnreadableError(f"it is longer than {MAX_REPLY:,} characters")
    text = _without_thinking(reply)
    objects, prose = [], []
    position = broken = others = 0
    while broken < _MAX_BROKEN and (opening := _OBJECT_OPENS.search(text, position)):
        prose.append(text[position : opening.start()])
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError) as error:
            position = max(opening.end(), getattr(error, "pos", len(text)))
            broken += 1
            continue
        if key in value:
            objects.append(value)
        else:
            others += 1
    if broken and not objects:
        raise UnreadableError("its JSON is broken, or cut off by model.max_output_tokens")
    if not objects:
        raise UnreadableError(f'its JSON has no "{key}" key' if others else "it holds no JSON object")
    return Extract(objects, " ".join([*prose, text[position:]]), doubtful=bool(broken or others))


def _without_thinking(reply: str) -> str:
    try:
        _DECODER.decode(reply)
    except (ValueError, RecursionError):
        pass
    else:
        return reply  # Nothing but JSON, so any such tag is only quoted.
    # Some chat templates open the block themselves, and then only its end is in the reply.
    answer = _THINKING_CLOSES.split(reply)[-1]
    if _THINKING_OPENS.search(answer) or not answer.strip():
        raise UnreadableError("it is thinking with no answer; raise model.max_output_tokens")
    return answer
