"""What drivers hand to the journal and the outputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from monitor.core.effects import Effect
from monitor.core.inputs import Input


@dataclass(frozen=True)
class Batch:
    """One step of one stream: what happened, and what came of it. It is committed as a whole."""

    stream: str
    epoch: str
    happened: Input
    effects: tuple[Effect, ...]
    # JPEGs by frame key. Valid only during the call that hands the batch over: copy what you keep.
    pictures: Mapping[str, bytes] = field(default_factory=dict)
    patience: float | None = None  # As in the stream's State. A recording needs it.


@dataclass(frozen=True)
class Problem:
    """Something wrong outside the Watcher, such as a bad line, that the user must hear of."""

    source: str
    message: str
