"""The [model] section of the config."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from monitor.core.types import Settings

DEFAULT_MODEL = "local"
MODEL_FORMS = "a model is local, local:HUB_NAME_OR_FOLDER, openai:MODEL, gemini:MODEL or package.module:Class"
_MONEY = ("input_price", "output_price", "max_calls", "max_calls_per_hour", "max_spend", "max_spend_per_hour")


def _check_spec(spec: str) -> str:
    if not re.fullmatch(r"local|local:\S.*|(openai|gemini):\S+", spec):
        raise ValueError(MODEL_FORMS)
    return spec


def _check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        # An "@" after the host means that a "#", "?" or "/" in a password cut the address short.
        whole = "@" not in parts.path + parts.query + parts.fragment and not re.search(r"\s", url)
        if whole and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass  # Its message quotes the URL, which may hold a password.
    raise ValueError("must be a URL such as http://localhost:11434/v1, with any password percent-encoded")


Spec = Annotated[str, AfterValidator(_check_spec)]
Url = Annotated[str, AfterValidator(_check_url)]


class ModelSettings(Settings, frozen=True, hide_input_in_errors=True):
    name: Spec = DEFAULT_MODEL
    base_url: Url | None = Field(default=None, repr=False)
    timeout: float = Field(default=60.0, gt=0, le=86_400)  # Seconds for one call, to the reply's last byte.
    tries: int = Field(default=4, ge=1, le=10)
    fallback: Spec | None = None
    fallback_base_url: Url | None = Field(default=None, repr=False)
    concurrency: PositiveInt = 16  # Calls in flight.

    max_output_tokens: PositiveInt = 8192  # Generous, because a model's reasoning counts against it.
    # By default the first for OpenAI itself, and the second for other servers, which may ignore the first.
    token_parameter: Literal["max_completion_tokens", "max_tokens"] | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)  # Reasoning models refuse one.
    # Unset, it is low for a request with frames. "default" leaves it to the model.
    reasoning_effort: (
        Literal["default", "none", "minimal", "low", "medium", "high", "xhigh", "max"] | None
    ) = None
    structured: bool = True  # Send the reply's JSON schema. Turn it off for a server that refuses one.

    input_price: NonNegativeFloat | None = None  # For a million tokens.
    output_price: NonNegativeFloat | None = None
    max_calls: NonNegativeInt | None = None
    max_calls_per_hour: NonNegativeInt | None = None
    max_spend: NonNegativeFloat | None = None
    max_spend_per_hour: NonNegativeFloat | None = None

    @property
    def own(self) -> Any:
        """The user's own model, if the config loaded one for `name`."""
        return None

    @property
    def provider(self) -> str | None:
        """What comes before the colon in the name."""
        return self.name.partition(":")[0] if ":" in self.name else None

    @property
    def in_process(self) -> bool:
        return self.provider == "local"

    def of_fallback(self) -> "ModelSettings | None":
        """The settings of the second model."""
        if self.fallback is None:
            return None
        kept = self.model_dump(include=set(ModelSettings.model_fields) - {"fallback", "fallback_base_url"})
        second = ModelSettings(**kept | {"name": self.fallback, "base_url": self.fallback_base_url})
        # One in this process costs nothing, and is most wanted when the budget is spent.
        return second.model_copy(update=dict.fromkeys(_MONEY)) if second.in_process else second

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * (self.input_price or 0) + output_tokens * (self.output_price or 0)) / 1e6

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        capped = self.max_spend is not None or self.max_spend_per_hour is not None
        if capped and (self.input_price is None or self.output_price is None):
            raise ValueError("a cap on spend needs model.input_price and model.output_price")
        if self.fallback_base_url is not None and self.fallback is None:
            raise ValueError("model.fallback_base_url needs model.fallback")
        return self
