"""What a detector gives. This module loads without torch."""

from dataclasses import dataclass
from typing import Protocol

from monitor.core.readings import Image
from monitor.core.scene import Box


@dataclass(frozen=True, slots=True)
class Detection:
    label: str
    score: float
    box: Box


class ObjectFinder(Protocol):
    labels: list[str]

    def detect(self, picture: Image) -> list[Detection]: ...
