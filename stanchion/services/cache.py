"""Stored things never change, so each process keeps those that it has lately used."""

from collections.abc import Callable
from threading import Lock

from cachetools import TTLCache

_SECONDS = 600


class Cache[Value]:
    """A cache that all projects share. A caller must first find the row in its own project, and only then look here."""

    def __init__(self, *, count: int, size: int, size_of: Callable[[Value], int]) -> None:
        self._lock = Lock()
        self._values: TTLCache[str, Value] = TTLCache(
            size, _SECONDS, getsizeof=lambda value: min(max(size_of(value), size // count), size)
        )

    def get(self, id: str, load: Callable[[], Value]) -> Value:
        with self._lock:
            value = self._values.get(id)
        if value is None:
            value = load()
            with self._lock:
                self._values[id] = value
        return value

    def forget(self, id: str) -> None:
        with self._lock:
            self._values.pop(id, None)
