"""An API process's cache of keys and replies, dropped when the database's change token moves."""

import asyncio
from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import datetime

from cachetools import LRUCache
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from casecast.domain.moments import quarter_hour
from casecast.storage import changes
from casecast.storage.database import Database
from casecast.storage.keys import KeyRow

_REPLY_BYTES = 64_000_000


@dataclass(frozen=True)
class Reply:
    body: bytes
    headers: dict[str, str]
    route: BaseRoute

    def response_to(self, request: Request) -> Response:
        if self.headers["etag"] in request.headers.get("if-none-match", ""):
            return Response(
                status_code=304, headers={name: self.headers[name] for name in ("etag", "cache-control")}
            )
        return Response(self.body, headers=self.headers)


def question_of(request: Request, key: KeyRow, now: datetime) -> Hashable:
    """What a reply is remembered under. It may age with any series' day, and a `read` key sees less."""
    return request.scope["path"], request.scope["query_string"], quarter_hour(now), key.scope == "read"


@dataclass(frozen=True)
class Remembered:
    """Valid while the database's change token equals `token`. Used only on the event loop."""

    token: str
    keys: dict[str, KeyRow] = field(default_factory=dict)  # by hash
    replies: LRUCache[Hashable, Reply] = field(
        default_factory=lambda: LRUCache(_REPLY_BYTES, lambda reply: len(reply.body) + 1000)
    )


class Freshness:
    """Each request waits for a read of the database that began after it arrived. Reads are shared."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.latest = Remembered("")
        self._reading = asyncio.Lock()
        self._next: asyncio.Task[Remembered] | None = None

    async def remembered(self) -> Remembered:
        if self._next is None:
            self._next = asyncio.create_task(self._check())
        return await asyncio.shield(self._next)

    async def _check(self) -> Remembered:
        async with self._reading:
            self._next = None  # requests that arrive from now on need a later read
            token = await asyncio.to_thread(self._read)
            if token != self.latest.token:
                self.latest = Remembered(token)
            return self.latest

    def _read(self) -> str:
        with self._database.connected() as connection:
            return changes.latest(connection)
