"""What goes wrong that a user can mend."""

from dataclasses import dataclass

from pydantic import ValidationError


class InputError(ValueError):
    """Bad input or config. The message names the cause, holds no secret, and is shown as it is."""


@dataclass(frozen=True)
class Problem:
    """Something wrong outside the Watcher, such as a bad line, that the user must hear of."""

    source: str
    message: str


def explain(error: ValidationError) -> str:
    """Say in one line which fields are wrong, without their values, which may be secrets."""
    problems = []
    for item in error.errors():
        place = ".".join(str(part) for part in item["loc"])
        message = "unknown key" if item["type"] == "extra_forbidden" else item["msg"]
        if item["type"] in ("model_type", "dataclass_type"):  # Its own message names a class of ours.
            message = "must be an object with named fields"
        message = message.removeprefix("Value error, ")
        problems.append(f"{place}: {message}" if place else message)
    return "; ".join(problems)
