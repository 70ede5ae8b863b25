"""Runs fits that a request waits for in other processes, so that they cannot slow other requests."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from app.domain.errors import Busy
from app.jobs.processes import become_background_child, forking_context
from app.services import inline_forecasts

Result = TypeVar("Result")

_WAITING_PER_PROCESS = 4


class InlinePool:
    def __init__(self, processes: int) -> None:
        self._processes, self._under_way = processes, 0
        self._pool: ProcessPoolExecutor | None = None

    async def run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if self._under_way >= self._processes * _WAITING_PER_PROCESS:
            raise Busy("Too many histories are being fitted at once. Try again shortly.")
        if self._pool is None:
            context = forking_context(preload=inline_forecasts.__name__)
            self._pool = ProcessPoolExecutor(self._processes, context, become_background_child)
        pool = self._pool
        self._under_way += 1
        try:
            # Submitting may start a process, which blocks.
            return await asyncio.wrap_future(await asyncio.to_thread(pool.submit, function, *arguments))
        except BrokenProcessPool:
            if self._pool is pool:
                self._pool = None
            raise Busy("The fit was interrupted, perhaps for lack of memory. Try again.") from None
        finally:
            self._under_way -= 1

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
