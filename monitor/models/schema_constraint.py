"""Makes a local model's reply fit a JSON schema, which small models seldom manage by themselves."""

from typing import Any

import llguidance.hf
import torch
from llguidance import LLMatcher, LLTokenizer

# Small models repeat themselves for as long as they are let, so everything is given an end.
_BOUNDS: dict[str, dict[str, Any]] = {
    "array": {"maxItems": 4},
    "string": {"maxLength": 300},
    "integer": {"minimum": 0, "maximum": 10**9},
    "number": {"minimum": 0, "maximum": 1, "multipleOf": 0.01},  # Our only numbers are confidences.
    "object": {"additionalProperties": False},
}
_SPACING: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


def vocabulary(tokenizer: Any) -> LLTokenizer:
    """Slow to make, so keep it."""
    return llguidance.hf.from_tokenizer(tokenizer)


class SchemaConstraint:
    """A logits processor for one reply. It rules out each token that would break the schema."""

    def __init__(self, schema: dict[str, Any], words: LLTokenizer) -> None:
        self._matcher = LLMatcher(words, LLMatcher.grammar_from_json_schema(_bounded(schema), _SPACING))
        self._begun = False

    def __call__(self, tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        if self._begun:
            self._matcher.consume_token(int(tokens[0, -1]))
        self._begun = True
        allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
        allowed = torch.nn.functional.pad(allowed, (0, scores.shape[1] - len(allowed)))
        return scores.masked_fill(allowed.to(scores.device) == 0, -torch.inf)


def _bounded(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_bounded(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return _BOUNDS.get(str(schema.get("type")), {}) | {key: _bounded(item) for key, item in schema.items()}
