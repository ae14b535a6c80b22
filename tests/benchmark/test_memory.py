"""The default context, which the truncation study measures."""

from monitor.core.policies.memory import MemoryContext
from monitor.core.types import Observation


def window(*texts):
    events = [Observation(stream="a", index=n, time=600.0 * n, text=text) for n, text in enumerate(texts)]
    return sorted(o.index for o in MemoryContext().select(events[:-1], events[-1:]))


def chatter(count, words):
    return [" ".join(f"word{n}x{k}" for k in range(words)) for n in range(count)]


def test_long_events_that_bear_on_nothing_are_left_out_and_a_linked_one_is_kept():
    assert window("The paella is left on the sill.", *chatter(12, 60), "He eats the paella.") == [
        0,
        11,
        12,
        13,
    ]


def test_short_events_are_all_shown_while_they_cost_little():
    assert window(*chatter(12, 4), "He eats.") == list(range(13))
