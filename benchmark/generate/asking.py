"""Asks a chat model for a reply in the form of a pydantic class."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from monitor.assess.extract import UnreadableError, extract
from monitor.core.errors import explain
from monitor.core.text import as_data
from monitor.rules import Rule


class StrictReply(BaseModel):
    """Gives a strict JSON schema, yet reads a reply that has further keys."""

    model_config = ConfigDict(frozen=True, json_schema_extra={"additionalProperties": False})


F = TypeVar("F", bound=StrictReply)


class RejectedError(Exception):
    """A sample is not fit to keep. `cause` is one of a few phrases, by which rejections are counted."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(f"{cause}: {detail}" if detail else cause)
        self.cause = cause
        self.detail = detail


def read(form: type[F], reply: str) -> F:
    try:
        return form.model_validate(extract(reply, next(iter(form.model_fields))).objects[-1])
    except ValidationError as error:
        raise UnreadableError(explain(error)) from None


def tagged(tag: str, text: str) -> str:
    return f"<{tag}>\n{as_data(text)}\n</{tag}>"


def shown(rule: Rule) -> str:
    return tagged("rule", f"Situation: {rule.situation}\nDangerous act: {rule.act}\nReason: {rule.reason}")


def again(rejected: RejectedError | None) -> tuple[str, ...]:
    """What a writer is told of its last try."""
    if rejected is None:
        return ()
    return (
        "An earlier try was rejected. Write a new one that avoids this:",
        tagged("rejection", str(rejected)),
    )
