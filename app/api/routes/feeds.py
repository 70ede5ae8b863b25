"""Routes that take data in, and undo it."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import Header, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, WithJsonSchema

from app.api.bodies import parsed
from app.api.guard import READ, WRITE, Ctx, guarded_router, max_bytes
from app.api.paging import Paging
from app.api.row_schemas import observation_row, reading_row
from app.api.schemas import Input, NoticeOut, Output, Page, example
from app.domain.limits import MAX_BATCH_ROWS, MAX_FEED_BODY_BYTES, MAX_NAME_LENGTH
from app.domain.periods import Calendar, Frequency, Weekday
from app.intake.json_rows import observation_table, reading_table
from app.services import batches, observation_feed, reading_feed
from app.storage import tables

router = guarded_router("Data")

IdempotencyKey = Annotated[
    str | None,
    Header(max_length=MAX_NAME_LENGTH, description="A retry with the same key is not applied again."),
]


class ObservationsIn(Input):
    model_config = example(
        rows=[{"series": "flu-al", "date": "2025-01-11", "cases": 412, "reported": "2025-01-15"}]
    )

    frequency: Frequency | None = Field(None, description="`daily` sums days into the series' periods.")
    rows: list[Annotated[dict[str, Any], WithJsonSchema(observation_row("series"))]] = Field(
        max_length=MAX_BATCH_ROWS, fail_fast=True
    )


class ReadingsIn(Input):
    model_config = example(
        frequency="daily", rows=[{"location": "01", "date": "2025-01-11", "temperature": 4.5, "pm25": 11.0}]
    )

    frequency: Frequency = "daily"
    week_start: Weekday = "sunday"
    rows: list[Annotated[dict[str, Any], WithJsonSchema(reading_row("location"))]] = Field(
        max_length=MAX_BATCH_ROWS, fail_fast=True
    )


class Counts(Output):
    inserted: int
    revised: int
    unchanged: int


class Posted(Counts):
    """Readings are counted by value, not by row."""

    model_config = example(batch="9b1d6f2e", inserted=1, revised=0, unchanged=0, warnings=[])

    batch: str
    warnings: list[NoticeOut]


class BatchOut(Counts):
    model_config = example(
        id="9b1d6f2e",
        kind="observations",
        inserted=1,
        revised=0,
        unchanged=0,
        posted_by="flu feed",
        posted_at="2025-01-15T09:30:00Z",
        undone_at=None,
    )

    id: str
    kind: str
    posted_by: str
    posted_at: datetime
    undone_at: datetime | None


def feed(body: type[BaseModel]) -> dict[str, Any]:
    """What a feed route needs. It parses its body itself, off the event loop."""
    content = {"application/json": {"schema": body.model_json_schema()}}
    return WRITE | max_bytes(MAX_FEED_BODY_BYTES) | {"requestBody": {"required": True, "content": content}}


@router.post("/observations", openapi_extra=feed(ObservationsIn), response_model=Posted)
async def post_observations(context: Ctx, request: Request, idempotency_key: IdempotencyKey = None) -> Any:
    """Add or revise case counts. The batch is stored whole or not at all."""

    def post(body: bytes) -> dict[str, Any]:
        batch = parsed(ObservationsIn, body)
        return observation_feed.post(context, observation_table(batch.rows), batch.frequency, idempotency_key)

    return await run_in_threadpool(post, await request.body())


@router.post("/readings", openapi_extra=feed(ReadingsIn), response_model=Posted)
async def post_readings(context: Ctx, request: Request, idempotency_key: IdempotencyKey = None) -> Any:
    """Add or revise weather, pollutant or search readings. They may be dated in the future."""

    def post(body: bytes) -> dict[str, Any]:
        batch = parsed(ReadingsIn, body)
        calendar = Calendar(batch.frequency, batch.week_start)
        return reading_feed.post(context, reading_table(batch.rows), calendar, idempotency_key)

    return await run_in_threadpool(post, await request.body())


@router.get("/batches", openapi_extra=READ, response_model=Page[BatchOut])
def list_batches(context: Ctx, paging: Paging) -> Any:
    """What has been posted, newest first."""
    return paging.newest(context, tables.batches)


@router.delete("/batches/{batch_id}", openapi_extra=WRITE, response_model=BatchOut)
def undo_batch(context: Ctx, batch_id: str) -> Any:
    """Undo a batch, leaving the data as if it had never been posted."""
    return batches.undo(context, batch_id)
