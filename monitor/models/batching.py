"""Lets many cameras' threads share one network."""

import threading
from concurrent.futures import Future

from monitor.core.readings import Image
from monitor.models.runtime import Network, Outputs

_MOST = 16  # Pictures in a batch, which bounds its memory.


class Batcher:
    """Pictures that come while the network is busy go through it together. None waits for company."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._turn = threading.Lock()
        self._waiting: list[tuple[Image, Future[Outputs]]] = []

    def __call__(self, picture: Image) -> Outputs:
        mine: Future[Outputs] = Future()
        self._waiting.append((picture, mine))
        while not mine.done():
            with self._turn:
                if not mine.done():
                    self._run([self._waiting.pop(0) for _ in self._waiting[:_MOST]])
        return mine.result()

    def _run(self, batch: list[tuple[Image, Future[Outputs]]]) -> None:
        try:
            results = self._network([picture for picture, _ in batch])
        except BaseException as error:  # Each caller raises it for itself.
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), outputs in zip(batch, results, strict=True):
                future.set_result(outputs)
