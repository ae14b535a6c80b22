import pytest

from monitor.core.policies.contexts import BudgetContext, LastContext, RecentContext
from monitor.core.policies.triggers import (
    CombinedTrigger,
    CountTrigger,
    IntervalTrigger,
    MeasureTrigger,
    PauseTrigger,
)
from tests.support.streams import event, frame

EITHER = (MeasureTrigger(), CountTrigger(n=3))


@pytest.mark.parametrize(
    ("trigger", "motions", "due"),
    [
        pytest.param(MeasureTrigger(), [0, 0.4, 0], 2, id="brief motion is not forgotten"),
        pytest.param(MeasureTrigger(heartbeat=30), [0, 0, 0], 31, id="a still scene waits for the heartbeat"),
        pytest.param(MeasureTrigger(), [None], 1, id="an unmeasured frame is asked about"),
        pytest.param(MeasureTrigger(min_gap=5), [0.4], 5, id="motion waits out the gap"),
        pytest.param(MeasureTrigger(), [], None, id="nothing new means no query"),
        pytest.param(CountTrigger(n=2), [0, 0, 0], 2, id="every second"),
        pytest.param(IntervalTrigger(seconds=300), [0], 300, id="a long interval is kept"),
        pytest.param(PauseTrigger(seconds=2), [0.4, 0.4, 0], 4, id="a pause counts from the last motion"),
        pytest.param(CombinedTrigger(kind="any", of=EITHER), [0.4, 0, 0], 1, id="any"),
        pytest.param(CombinedTrigger(kind="all", of=EITHER), [0.4, 0, 0], 3, id="all"),
    ],
)
def test_when_a_query_is_due(trigger, motions, due):
    unseen = [frame(t, motion, time=t) for t, motion in enumerate(motions, start=1)]
    assert trigger.due_at(unseen, last_query=0.0) == due


@pytest.mark.parametrize(
    ("context", "indexes"),
    [
        (LastContext(n=2), [8, 9]),
        (RecentContext(seconds=3), [6, 7, 8, 9]),
        (BudgetContext(tokens=3 * event(0).tokens + 1), [7, 8, 9]),
    ],
)
def test_what_a_window_holds(context, indexes):
    events = [event(i) for i in range(10)]
    assert [o.index for o in context.select(events[:9], events[9:])] == indexes
