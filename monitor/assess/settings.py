"""The [assessor] section of the config."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from monitor.core.types import Settings
from monitor.models.settings import DEFAULT_MODEL, Spec

_KINDS = ("direct", "rules", "verify", "vote")


def _check_kind(kind: str) -> str:
    if kind not in _KINDS:
        raise ValueError(f"{kind!r} is none of {', '.join(_KINDS)}, or package.module:Class")
    return kind


def _check_verifier(name: str) -> str:
    if name == DEFAULT_MODEL:
        raise ValueError("must be a chat model: local:HUB_NAME_OR_FOLDER, openai:MODEL or gemini:MODEL")
    return name


class AssessorSettings(Settings, frozen=True):
    kind: Annotated[str, AfterValidator(_check_kind)] = "direct"
    samples: int = Field(default=3, ge=1, le=15)  # Draws for "vote" and "verify".
    rules: int | None = Field(default=None, ge=0, le=50)  # See `shipped_rules`.
    prompt: str | None = Field(default=None, min_length=1, max_length=20_000)  # On what to report.
    situation: str = Field(default="", max_length=2000)  # Such as "a toddler lives here".
    language: str = Field(default="English", min_length=1, max_length=50)  # Of the alerts.
    notes: bool = True  # On a camera, the model keeps lasting facts, and may ask to look again later.
    rules_file: Path | None = None
    verifier: Annotated[Spec, AfterValidator(_check_verifier)] | None = None  # Checks the embedded model.
    verifier_timeout: float = Field(default=10.0, gt=0, le=86_400)  # Seconds that an alert waits for it.

    @model_validator(mode="before")
    @classmethod
    def _rules_imply_their_kind(cls, section: Any) -> Any:
        return {"kind": "rules", **section} if isinstance(section, dict) and section.get("rules") else section

    @property
    def shipped_rules(self) -> int:
        """How many are shown with a window. They are not measured to help, so only on request."""
        if self.kind == "direct":
            return 0
        return (8 if self.kind == "rules" else 0) if self.rules is None else self.rules

    @property
    def calls_per_query(self) -> int:
        """If nothing is found. "verify" adds one for each candidate."""
        return self.samples if self.kind in ("vote", "verify") else 1

    @property
    def own(self) -> Any:
        """The user's own assessor, if the config loaded one for `kind`."""
        return None

    def built_in(self) -> "AssessorSettings":
        """These settings, with the default kind in place of a user's own."""
        shared = set(AssessorSettings.model_fields) - {"kind"}
        return self if self.own is None else AssessorSettings(**self.model_dump(include=shared))
