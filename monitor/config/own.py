"""The one loader of users' own classes: triggers, context and alerting policies, assessors and models."""

import sys
from collections.abc import Mapping
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from monitor.core.errors import explain
from monitor.core.secrets import mask_urls


def load_own(named: object, arguments: Mapping[str, Any], role: str, methods: tuple[str, ...]) -> Any:
    """The user's object, from `package.module:Class`, a class or the object itself. Raises ValueError."""
    name, own = name_of(named), import_class(named) if isinstance(named, str) else named
    if isinstance(named, str | type):
        try:
            own = own(**arguments)  # type: ignore[operator]
        except ValidationError as error:
            raise ValueError(f"{name}: {explain(error)}") from None
        except Exception as error:  # The user's code may raise anything.
            raise ValueError(f"{name}: {_cause(error)}") from None
    elif arguments:
        raise ValueError(f"{name} is already built, so it can't take {', '.join(arguments)}")
    if missing := [method for method in methods if not callable(getattr(own, method, None))]:
        raise ValueError(f"{name} lacks the methods of {role}: {', '.join(missing)}")
    return own


def name_of(named: object) -> str:
    """As a config would name it."""
    if isinstance(named, str):
        return named
    its_class = named if isinstance(named, type) else type(named)
    return f"{its_class.__module__}:{its_class.__qualname__}"


def is_object(value: object) -> bool:
    """Whether this came from a program, since no config file could hold it."""
    return type(value).__module__ not in ("builtins", "datetime") or isinstance(value, type)


def import_class(path: str) -> Any:
    module, _, name = path.partition(":")
    # An installed command, unlike a script, starts without the working directory on its path.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    invalidate_caches()
    try:
        return getattr(import_module(module), name)
    except Exception as error:
        raise ValueError(f"can't load {path}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    return mask_urls(f"{type(error).__name__}: {error}")
