import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

pytest.importorskip("torch", reason="needs the local extra")

from monitor.models.batching import Batcher
from tests.support.browser import eventually


def test_pictures_that_come_meanwhile_go_through_together_and_each_gets_its_own_result():
    batches, go = [], threading.Event()

    def network(pictures):
        batches.append(len(pictures))
        go.wait()
        return [-picture for picture in pictures]

    batcher = Batcher(network)
    with ThreadPoolExecutor(4) as cameras:
        first = cameras.submit(batcher, 1)
        eventually(lambda: batches)
        others = cameras.map(batcher, [2, 3, 4])
        eventually(lambda: len(batcher._waiting) == 3)
        go.set()
        assert ([first.result(), *others], batches) == ([-1, -2, -3, -4], [1, 3])


def test_a_failure_reaches_its_caller_and_not_the_next():
    batcher = Batcher(lambda pictures: [1 / picture for picture in pictures])
    with pytest.raises(ZeroDivisionError):
        batcher(0)
    assert batcher(2) == 0.5
