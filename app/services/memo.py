"""Results kept in memory. Keys hold a group's revision, so nothing ever has to be invalidated."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

Value = TypeVar("Value")


class Memo:
    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(max_bytes, lambda entry: entry[1])
        self._lock = threading.Lock()
        self._computing: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()

    def peek(self, key: Hashable) -> Any | None:
        with self._lock:
            return self._entries.get(key, (None,))[0]

    def put(self, key: Hashable, value: object, size: int) -> None:
        with self._lock:
            self._entries[key] = value, min(size + 500, int(self._entries.maxsize) // 2)

    def drop(self, key: Hashable) -> None:
        with self._lock:
            self._entries.pop(key, None)

    def get(self, key: Hashable, compute: Callable[[], Value], size: Callable[[Value], int]) -> Value:
        """Callers that want the same value at once wait for one computation."""
        with self._lock:
            turn = self._computing.setdefault(key, threading.Lock())
        with turn:
            if (value := self.peek(key)) is None:
                value = compute()
                self.put(key, value, size(value))
            return value
