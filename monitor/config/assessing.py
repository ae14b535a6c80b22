"""Reads the [model] and [assessor] sections, either of which may name a user's own class."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, PrivateAttr, SerializeAsAny

from monitor.assess.settings import AssessorSettings
from monitor.config.own import is_object, load_own, name_of
from monitor.core.types import Settings
from monitor.models.settings import MODEL_FORMS, ModelSettings

_CLASS = re.compile(r"(?!(local|openai|gemini):)[\w.]+:\w+")


class _Own(Settings, frozen=True, extra="allow"):
    """A section whose further keys were the arguments of a user's class."""

    _own: Any = PrivateAttr()

    @property
    def own(self) -> Any:
        return self._own


class _OwnModel(_Own, ModelSettings, frozen=True, extra="allow"):
    name: str


class _OwnAssessor(_Own, AssessorSettings, frozen=True, extra="allow"):
    kind: str


def names_own(value: object) -> bool:
    return bool(_CLASS.fullmatch(value)) if isinstance(value, str) else is_object(value)


def _read(section: object, settings: type[_Own], key: str, role: str, method: str) -> object:
    if isinstance(section, ModelSettings | AssessorSettings):
        return section
    table = section if isinstance(section, Mapping) else {key: section} if is_object(section) else {}
    if not names_own(named := table.get(key)):
        return section
    read = settings.model_validate({**table, key: name_of(named)})
    read._own = load_own(named, read.model_extra or {}, role, (method,))
    return read


def _read_model(section: object) -> object:
    try:
        return _read(section, _OwnModel, "name", "a model", "complete")
    except ValueError as error:
        if str(error).startswith("can't load"):  # As likely a misspelt provider as a missing class.
            raise ValueError(f"{error}; {MODEL_FORMS}") from None
        raise


def _read_assessor(section: object) -> object:
    return _read(section, _OwnAssessor, "kind", "an assessor", "assess")


ModelSection = Annotated[SerializeAsAny[ModelSettings], BeforeValidator(_read_model)]
AssessorSection = Annotated[SerializeAsAny[AssessorSettings], BeforeValidator(_read_assessor)]
