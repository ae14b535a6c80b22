"""What `monitor.watch(events=…)` loads beforehand."""

import pytest

import monitor

SIGNAL = {"entity": "switch.stove", "state": "on"}


class Loading:
    def __init__(self):
        self.loaded = set()

    def load(self, **kinds):
        self.loaded |= {kind for kind, wanted in kinds.items() if wanted}

    def assess(self, query, pictures):
        return []


@pytest.mark.parametrize(
    ("events", "loaded"),
    [([SIGNAL, "Tea is made."], {"text"}), ([SIGNAL, SIGNAL], set()), (iter([SIGNAL, SIGNAL]), set())],
)
def test_only_prose_loads_a_model_and_never_the_one_for_pictures(events, loaded):
    assessor = Loading()
    *_, summary = monitor.watch(events=events, settings={"assessor": assessor})
    assert (assessor.loaded, summary.observations) == (loaded, 2)
