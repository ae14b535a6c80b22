"""Splits a picture that joins two or three panels, side by side or one above another."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from monitor.core.readings import Image

_FLAT = 3.0  # Grey levels by which a separator's line varies along its length.
_EDGE = 12.0  # Grey levels across an edge.
_SEAM = 0.6  # Share of a line along which a seam is an edge.
_SLACK = 0.04  # Of the picture's length: how far from an equal share a join may lie.
_MAX_ASPECT = 2.1  # A panel is an ordinary picture, never a strip.
_SAMPLED = 256  # Points along each line.

Span = tuple[int, int]


def split_panels(picture: Image) -> list[Image]:
    """The panels in reading order, or the whole picture where the joins are not plain to see."""
    found = []
    for turned in (False, True):
        view = picture.swapaxes(0, 1) if turned else picture
        if spans := _panels_across(view):
            panels = [view[:, start:end] for start, end in spans]
            found.append([np.ascontiguousarray(p.swapaxes(0, 1) if turned else p) for p in panels])
    return found[0] if len(found) == 1 else [picture]


def _panels_across(picture: Image) -> list[Span]:
    height, width = picture.shape[:2]
    lines = picture[:: max(1, height // _SAMPLED)].astype(np.float32)
    flat = lines.std(axis=0).max(axis=1) < _FLAT
    edges = np.append(0.0, (np.abs(np.diff(lines, axis=1)).max(axis=2) > _EDGE).mean(axis=0))
    for count in (3, 2):
        if not 1 / _MAX_ASPECT <= width / count / height <= _MAX_ASPECT:
            continue
        joins = [_join_near(width * part // count, flat, edges) for part in range(1, count)]
        if found := [join for join in joins if join] if all(joins) else []:
            return [(left[1], right[0]) for left, right in pairwise([(0, 0), *found, (width, width)])]
    return []


def _join_near(middle: int, flat: NDArray[np.bool_], edges: NDArray[np.float64]) -> Span | None:
    """Where one panel ends and the next starts: at a seam, or round the separator that a seam bounds."""
    slack = max(1, int(len(flat) * _SLACK))
    near = range(max(1, middle - slack), min(len(flat), middle + slack + 1))
    seams = [place for place in near if edges[place] >= _SEAM]
    if not seams:
        return None
    if len(seams) > 1 and flat[seams[0] : seams[-1]].all():
        return seams[0], seams[-1]
    seam = max(seams, key=lambda place: edges[place])
    # A busy texture is an edge everywhere. A seam stands out from the lines round it.
    return (seam, seam) if np.median(edges[near.start : near.stop]) < edges[seam] / 2 else None
