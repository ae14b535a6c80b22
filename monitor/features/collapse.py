"""A cheap cue that something is falling."""

import numpy as np

from monitor.features.change import Cells, Thumbnail


class CollapseCue:
    def __init__(self) -> None:
        self._top: float | None = None

    def measure(self, before: Thumbnail, after: Thumbnail, moved: Cells, time: float) -> float:
        rows = np.nonzero(moved)[0]
        top, self._top = self._top, float(np.quantile(rows, 0.1)) / len(moved) if rows.size > 8 else None
        return 0.0 if top is None or self._top is None else min(max(4 * (self._top - top), 0.0), 1.0)
