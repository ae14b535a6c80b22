"""Memory for what was seen and said. It is never written to disk."""

from collections import OrderedDict


class Ring:
    """Holds the values that were put last, up to a number of bytes."""

    def __init__(self, limit: int) -> None:
        self._room = limit
        self._values: OrderedDict[str, bytes] = OrderedDict()

    def get(self, key: str) -> bytes | None:
        return self._values.get(key)

    def put(self, key: str, value: bytes) -> None:
        self._room += len(self._values.pop(key, b"")) - len(value)
        self._values[key] = value
        while self._room < 0:
            self._room += len(self._values.popitem(last=False)[1])
