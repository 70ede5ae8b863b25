"""The core tables. A feature with tables of its own declares them beside its queries."""

from datetime import UTC, datetime

import sqlalchemy as sa
from sqlalchemy import Column, ForeignKey, Index, Table

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


class Moment(sa.TypeDecorator[datetime]):
    """A time, kept in UTC because SQLite keeps no zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


api_keys = Table(
    "api_keys",
    metadata,
    Column("id", sa.Text, primary_key=True),
    Column("name", sa.Text, nullable=False),
    Column("scope", sa.Text, nullable=False),
    Column("sha256", sa.Text, nullable=False, unique=True),
    Column("from_settings", sa.Boolean, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("revoked_at", Moment),
)

audit_log = Table(
    "audit_log",
    metadata,
    Column("key", sa.Integer, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("actor", sa.Text, nullable=False),
    Column("action", sa.Text, nullable=False),
    Column("subject", sa.Text, nullable=False),
    Column("detail", sa.JSON, nullable=False),
)

# One row, rewritten with every group revision and revoked key: one read tells a process that nothing changed.
latest_change = Table("latest_change", metadata, Column("token", sa.Text, primary_key=True))

groups = Table(
    "groups",
    metadata,
    Column("id", sa.Text, primary_key=True),
    Column("revision", sa.Text, nullable=False),  # random, so that not even a restore reuses one
    Column("pinned", sa.Boolean, nullable=False),  # the active model was chosen by hand
    # The first and the latest change of data that no training has been queued for.
    Column("untrained_since", Moment),
    Column("changed_at", Moment),
)

_IS_TOTAL = sa.text("sum_of IS NOT NULL")
series = Table(
    "series",
    metadata,
    Column("key", sa.Integer, primary_key=True),
    Column("id", sa.Text, nullable=False, unique=True),
    Column("group_id", sa.Text, ForeignKey("groups.id"), nullable=False, index=True),
    Column("frequency", sa.Text, nullable=False),
    Column("week_start", sa.Text, nullable=False),
    Column("measure", sa.Text, nullable=False),
    Column("location", sa.Text, nullable=False, index=True),
    Column("disease", sa.Text),
    Column("population", sa.BigInteger),
    Column("country", sa.Text),
    Column("labels", sa.JSON, nullable=False),
    Column("time_zone", sa.Text),
    Column("withheld", sa.Text, index=True),
    Column("published", sa.Boolean, nullable=False, server_default=sa.false()),
    Column("created_by", sa.Integer),  # the key of the batch that made it, until someone edits it
    Column("generation_days", sa.Double),
    Column("sum_of", sa.JSON(none_as_null=True)),  # the ids of a total's parts
    Column("name", sa.Text),
    Column("few_cases", sa.Boolean, nullable=False, server_default=sa.false()),  # in its case lists
    Index("totals", "key", sqlite_where=_IS_TOTAL, postgresql_where=_IS_TOTAL),
    sqlite_autoincrement=True,  # a deleted series' key is never given to another
)

batches = Table(
    "batches",
    metadata,
    Column("key", sa.Integer, primary_key=True),  # the order of arrival
    Column("id", sa.Text, nullable=False, unique=True),
    Column("kind", sa.Text, nullable=False),
    Column("fingerprint", sa.Text, nullable=False, index=True),
    Column("inserted", sa.Integer, nullable=False),
    Column("revised", sa.Integer, nullable=False),
    Column("unchanged", sa.Integer, nullable=False),
    Column("posted_by", sa.Text, nullable=False),
    Column("posted_at", Moment, nullable=False),
    Column("undone_at", Moment),
    Column("about", sa.Text),
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("id", sa.Text, primary_key=True),  # the API key's id, a space, and what the client sent
    Column("fingerprint", sa.Text, nullable=False),
    Column("reply", sa.JSON, nullable=False),
    Column("batch", sa.Text),  # its id
    Column("used_at", Moment, index=True),
)

# The two bulk tables have one index and no foreign keys: either would double the time of a load.
# The columns of `observations` are described in `casecast.domain.reports`.
observations = Table(
    "observations",
    metadata,
    Column("series", sa.Integer, primary_key=True),
    Column("period", sa.Integer, primary_key=True),
    Column("reported", sa.BigInteger, primary_key=True),
    Column("batch", sa.Integer, primary_key=True),
    Column("day", sa.SmallInteger, primary_key=True),
    Column("cases", sa.Double, nullable=False),
    Column("part", sa.Boolean, nullable=False),
    Column("timed", sa.Boolean, nullable=False),
    Column("complete", sa.Boolean, nullable=False),
    sqlite_with_rowid=False,
)

readings = Table(
    "readings",
    metadata,
    Column("stream", sa.Integer, primary_key=True),
    Column("period", sa.Integer, primary_key=True),
    Column("batch", sa.Integer, primary_key=True),
    Column("value", sa.Double, nullable=False),
    Column("measured", sa.Boolean, nullable=False),  # false if posted before its period ended
    sqlite_with_rowid=False,
)


def _like(table: Table, name: str) -> Table:
    columns = (
        Column(column.name, column.type, primary_key=column.primary_key, nullable=False) for column in table.c
    )
    return Table(name, metadata, *columns, sqlite_with_rowid=False)


# See `casecast.storage.repeats`.
repeated_observations = _like(observations, "repeated_observations")
repeated_readings = _like(readings, "repeated_readings")

reading_streams = Table(
    "reading_streams",
    metadata,
    Column("key", sa.Integer, primary_key=True),
    Column("location", sa.Text, nullable=False),
    Column("variable", sa.Text, nullable=False),
    Column("frequency", sa.Text, nullable=False),
    Column("week_start", sa.Text, nullable=False),
    sa.UniqueConstraint("location", "variable", "frequency", "week_start"),
)

_RUNNING = sa.text("status = 'running'")
jobs = Table(
    "jobs",
    metadata,
    Column("key", sa.Integer, primary_key=True),
    Column("id", sa.Text, nullable=False, unique=True),
    Column("kind", sa.Text, nullable=False),
    Column("group_id", sa.Text, ForeignKey("groups.id"), nullable=False, index=True),
    Column("request", sa.JSON, nullable=False),
    Column("status", sa.Text, nullable=False, index=True),
    Column("progress", sa.Double, nullable=False),
    Column("attempts", sa.Integer, nullable=False),
    Column("crashes", sa.Integer, nullable=False),
    Column("heartbeats", sa.Integer, nullable=False),
    Column("error", sa.Text),
    Column("result", sa.JSON, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    Index(
        "one_running_job_of_a_kind_per_group",
        "group_id",
        "kind",
        unique=True,
        sqlite_where=_RUNNING,
        postgresql_where=_RUNNING,
    ),
)

_ACTIVE = sa.text("active")
models = Table(
    "models",
    metadata,
    Column("key", sa.Integer, primary_key=True),
    Column("id", sa.Text, nullable=False, unique=True),  # its job's id, so a job cannot add two
    Column("group_id", sa.Text, ForeignKey("groups.id"), nullable=False),
    Column("version", sa.Integer, nullable=False),
    Column("active", sa.Boolean, nullable=False),
    Column("activated_at", Moment),
    Column("created_at", Moment, nullable=False),
    Column("forecaster", sa.Text, nullable=False),  # what was fitted; the recipe holds what was asked for
    Column("recipe", sa.JSON, nullable=False),
    Column("seed", sa.Integer, nullable=False),
    Column("data_through", sa.Date, nullable=False),
    Column("data_sha256", sa.Text, nullable=False),
    Column("scores", sa.JSON, nullable=False),
    Column("details", sa.JSON, nullable=False),
    Column("libraries", sa.JSON, nullable=False),
    Column("format_version", sa.Integer, nullable=False),
    Column("path", sa.Text, nullable=False),
    Column("sha256", sa.Text, nullable=False),
    Column("last_batch", sa.Integer, nullable=False, server_default="0"),  # the newest batch it saw
    # For a refit: the version that it stands for, and whether that version's data were all still there.
    Column("stands_for", sa.Integer),
    Column("same_data", sa.Boolean),
    Index("one_version_number_per_group", "group_id", "version", unique=True),
    Index(
        "one_active_model_per_group", "group_id", unique=True, sqlite_where=_ACTIVE, postgresql_where=_ACTIVE
    ),
)

issued_forecasts = Table(
    "issued_forecasts",
    metadata,
    Column("series", sa.Integer, ForeignKey("series.key", ondelete="CASCADE"), primary_key=True),
    Column("origin", sa.Integer, primary_key=True),
    Column("model_id", sa.Text, primary_key=True),  # empty for a fallback
    Column("model_version", sa.Integer),
    Column("forecaster", sa.Text, nullable=False),
    Column("revision", sa.Text, nullable=False),
    Column("issued_at", Moment, nullable=False),
    # Horizon x levels, as little-endian doubles: the forecast, and what `naive` said at the time.
    Column("quantiles", sa.LargeBinary, nullable=False),
    Column("naive_quantiles", sa.LargeBinary, nullable=False),
)
