"""Answers a repeated request before it is routed, which would cost more than the answer itself."""

from contextlib import suppress

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from casecast.api.freshness import Freshness, Reply, question_of
from casecast.api.guard import key_digest
from casecast.domain.errors import Busy
from casecast.services.context import Context


class ShortCut:
    """It gives only what the guard would: a remembered reply to a remembered key, if nothing has changed."""

    def __init__(self, app: ASGIApp, context: Context, freshness: Freshness) -> None:
        self._app, self._context, self._freshness = app, context, freshness

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["method"] == "GET":
            request = Request(scope)
            if reply := await self._remembered(request):
                scope["route"] = reply.route
                return await reply.response_to(request)(scope, receive, send)
        return await self._app(scope, receive, send)

    async def _remembered(self, request: Request) -> Reply | None:
        remembered = self._freshness.latest
        key = remembered.keys.get(key_digest(request) or "")
        if key and (reply := remembered.replies.get(question_of(request, key, self._context.now()))):
            with suppress(Busy):  # the guard will meet the outage too, and say so
                if await self._freshness.remembered() is remembered:
                    return reply
        return None
