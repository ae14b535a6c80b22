"""Makes a local model's reply fit a JSON schema, which small models seldom manage by themselves.

The guide writes the keys and the punctuation. The model writes the values and makes every choice, such as
whether a list is empty. It covers the schemas that strict structured replies use.
"""

import json
import re
from collections.abc import Generator, Sequence
from typing import Any

import torch

_MAX_ITEMS = 4  # Small models repeat themselves for as long as they are let.
_MAX_STRING_TOKENS = 80
_MAX_NUMBER_TOKENS = 8
_DIGITS = tuple("0123456789")
_NUMBER_SO_FAR = {"integer": r"0|[1-9][0-9]*", "number": r"(0|[1-9][0-9]*)(\.[0-9]*)?"}

Tokens = Generator[int, None, None]


class Guide:
    """A logits processor for one reply. Each step leaves the model just one token to pick."""

    def __init__(self, schema: dict[str, Any], tokenizer: Any, temperature: float) -> None:
        self.finished = False
        self._tokenizer = tokenizer
        self._temperature = temperature
        self._scores = torch.empty(0)  # The model's, for the token that is yielded next.
        self._tokens = self._value(schema)

    def __call__(self, _: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        self._scores = scores[0, : len(self._tokenizer)]
        if self._temperature:  # With this noise added, taking the best is the same as sampling.
            self._scores = (
                self._scores / self._temperature - torch.empty_like(self._scores).exponential_().log()
            )
        token = next(self._tokens, None)
        self.finished = token is None
        only = torch.full_like(scores, -torch.inf)
        only[0, self._tokenizer.eos_token_id if token is None else token] = 0
        return only

    def _value(self, schema: dict[str, Any]) -> Tokens:
        kind = schema.get("type")
        if "anyOf" in schema:  # A value, or null.
            null = self._choose(["null", '"', *_DIGITS]) == "null"
            yield from self._write(" null") if null else self._value(schema["anyOf"][0])
        elif "enum" in schema:
            yield from self._write(' "')
            yield from self._write(self._choose(schema["enum"]) + '"')
        elif kind == "object":
            for place, (key, inner) in enumerate(schema["properties"].items()):
                yield from self._write(f"{', ' if place else '{'}{json.dumps(key)}:")
                yield from self._value(inner)
            yield from self._write("}")
        elif kind == "array":
            yield from self._array(schema["items"])
        elif kind == "boolean":
            yield from self._write(" " + self._choose(["true", "false"]))
        elif kind in _NUMBER_SO_FAR:
            yield from self._number(_NUMBER_SO_FAR[kind])
        else:
            yield from self._string()

    def _array(self, items: dict[str, Any]) -> Tokens:
        # "[]" is often one token, so writing "[" first would push the model towards a list that isn't empty.
        if self._choose(["[", "[]"]) == "[]":
            yield from self._write(" []")
            return
        yield from self._write(" [")
        for place in range(_MAX_ITEMS):
            if self._choose(["]", ",", "{", '"', *_DIGITS]) == "]":
                break
            yield from self._write("," if place else "")
            yield from self._value(items)
        yield from self._write("]")

    def _string(self) -> Tokens:
        yield from self._write(' "')
        for _ in range(_MAX_STRING_TOKENS):
            token = int(self._scores.argmax())
            if token in self._tokenizer.all_special_ids or re.search(r'["\\\x00-\x1f]', self._text(token)):
                break
            yield token
        yield from self._write('"')

    def _number(self, pattern: str) -> Tokens:
        yield from self._write(" ")
        number = self._choose(_DIGITS)
        yield from self._write(number)
        for _ in range(_MAX_NUMBER_TOKENS):
            token = int(self._scores.argmax())
            if not re.fullmatch(pattern, number + self._text(token)):
                break
            number += self._text(token)
            yield token
        yield from self._write("0" if number.endswith(".") else "")

    def _choose(self, options: Sequence[str]) -> str:
        """The option that the model is likeliest to begin next; of two that both fit a token, the longer."""
        for token in self._scores.argsort(descending=True).tolist():
            if text := self._text(token).strip().lower():
                begun = [option for option in options if text.startswith(option.lower())]
                fits = begun or [option for option in options if option.lower().startswith(text)]
                if fits:
                    return max(fits, key=len)
        return options[0]

    def _write(self, text: str) -> Tokens:
        # After a line break, since some tokenizers put a space before whatever begins a text.
        before = self._tokenizer.encode("\n", add_special_tokens=False)
        tokens = self._tokenizer.encode("\n" + text, add_special_tokens=False)
        if tokens[: len(before)] == before:
            yield from tokens[len(before) :]
        else:
            yield from self._tokenizer.encode(text, add_special_tokens=False)

    def _text(self, token: int) -> str:
        return str(self._tokenizer.decode([token]))
