"""What happens before every endpoint: the key, the limits, the query's names, and remembered replies.

This is a route class, not a dependency, because FastAPI reads the body before it runs dependencies.
A route states its needs in `openapi_extra`, so the reference shows just what is enforced.
"""

import hashlib
import time
from collections.abc import Callable, Coroutine
from contextlib import nullcontext
from typing import Annotated, Any, get_origin

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import ParamTypes
from fastapi.routing import APIRoute
from limits import RateLimitItemPerMinute

from casecast.api import problems
from casecast.api.freshness import Remembered, Reply, question_of
from casecast.domain.errors import Forbidden, InvalidInput, Unauthorized, quoted
from casecast.domain.limits import MAX_BODY_BYTES
from casecast.services.context import Context, actor
from casecast.services.operations import keys
from casecast.storage import public_view
from casecast.storage.keys import KeyRow, Scope

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

READ: dict[str, Any] = {"security": [{"key": ["read"]}]}
WRITE: dict[str, Any] = {"security": [{"key": ["write"]}]}
ADMIN: dict[str, Any] = {"security": [{"key": ["admin"]}]}
# For a reply that changes only with a group's revision or the date.
REMEMBERED: dict[str, Any] = {"x-remembered": True}

_READING_METHODS = ("GET", "HEAD")


def max_bytes(limit: int) -> dict[str, Any]:
    return {"x-max-body-bytes": limit}


def guarded_router(tag: str) -> APIRouter:
    """Each of its routes must have READ, WRITE or ADMIN in its `openapi_extra`."""
    return APIRouter(tags=[tag], route_class=GuardedRoute, responses=problems.RESPONSES)


async def _context(request: Request) -> Context:
    return request.app.state.context


Ctx = Annotated[Context, Depends(_context)]


class GuardedRoute(APIRoute):
    def get_route_handler(self) -> Handler:
        endpoint, needs = super().get_route_handler(), self.openapi_extra or {}
        scope: Scope = needs["security"][0]["key"][0]
        may_repeat = {
            param.alias: get_origin(param.field_info.annotation) is list
            for param in get_flat_params(self.dependant)
            if getattr(param.field_info, "in_", ParamTypes.query) == ParamTypes.query
        }

        async def checked(request: Request) -> Response:
            _check_query(request, may_repeat)
            if request.method in _READING_METHODS:
                return await endpoint(request)
            state, limit = request.app.state, needs.get("x-max-body-bytes", MAX_BODY_BYTES)
            async with (
                state.bodies.read(request, limit, is_json=self.body_field is not None),
                nullcontext() if scope == "read" else state.writes.turn(),
            ):
                return await endpoint(request)

        async def guarded(request: Request) -> Response:
            remembered = await request.app.state.freshness.remembered()
            await _admit(request, remembered, scope)
            if request.method not in _READING_METHODS:
                return await checked(request)
            return await _tagged(request, checked, remembered if "x-remembered" in needs else None)

        return guarded


def key_digest(request: Request) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return keys.digest(secret.strip()) if scheme.lower() == "bearer" and secret.strip() else None


async def _admit(request: Request, remembered: Remembered, scope: Scope) -> None:
    context: Context = request.app.state.context
    if (digest := key_digest(request)) is None:
        raise Unauthorized("Send a key in the header Authorization: Bearer KEY.")
    key = remembered.keys.get(digest) or await run_in_threadpool(keys.find_valid, context, digest)
    if key is None:
        raise Unauthorized("This key is unknown or has been revoked. Ask an administrator for another.")
    remembered.keys[digest] = request.state.key = key
    if keys.SCOPES.index(key.scope) < keys.SCOPES.index(scope):
        raise Forbidden(f"This needs a key of scope {scope}, and yours is {key.scope}.")
    actor.set(key.name)
    public_view.active.set(key.scope == "read")
    if per_minute := context.settings.rate_limit_per_minute:
        _limit_rate(request, key, per_minute)


def _limit_rate(request: Request, key: KeyRow, per_minute: int) -> None:
    limiter, limit = request.app.state.limiter, RateLimitItemPerMinute(per_minute)
    if not limiter.hit(limit, key.id):
        wait = int(limiter.get_window_stats(limit, key.id).reset_time - time.time()) + 1
        detail = f"A key may make {per_minute} requests a minute. Wait {wait} s."
        raise HTTPException(429, detail, {"Retry-After": str(wait)})


def _check_query(request: Request, may_repeat: dict[str, bool]) -> None:
    query = request.query_params
    if "\0" in request.scope["path"] or any("\0" in value for _, value in query.multi_items()):
        raise InvalidInput("The URL holds a NUL character. Remove it.")
    for name in query:
        if name not in may_repeat:
            known = ", ".join(may_repeat) or "none"
            raise InvalidInput(f"There is no query parameter {quoted(name)}. This route takes: {known}.")
        if not may_repeat[name] and len(query.getlist(name)) > 1:
            raise InvalidInput(f"Query parameter {quoted(name)} is given twice. Give it once.")


def entity_tag(response: Response) -> str:
    return f'"{hashlib.sha256(response.body).hexdigest()[:32]}"'


async def _tagged(request: Request, endpoint: Handler, remembered: Remembered | None) -> Response:
    """Answers a GET with an ETag, and from memory where the route allows."""
    question = question_of(request, request.state.key, request.app.state.context.now())
    if remembered and (known := remembered.replies.get(question)):
        return known.response_to(request)
    response = await endpoint(request)
    if response.status_code != 200 or "cache-control" in response.headers or not hasattr(response, "body"):
        return response
    headers = {**response.headers, "etag": entity_tag(response), "cache-control": "private, no-cache"}
    reply = Reply(bytes(response.body), headers, request.scope["route"])
    if remembered and len(reply.body) < remembered.replies.maxsize / 2:
        remembered.replies[question] = reply
    return reply.response_to(request)
