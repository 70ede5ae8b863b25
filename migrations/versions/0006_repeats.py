"""Tables for counts and readings that only repeat others."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "repeated_observations",
        sa.Column("series", sa.Integer(), nullable=False),
        sa.Column("period", sa.Integer(), nullable=False),
        sa.Column("reported", sa.BigInteger(), nullable=False),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.Column("day", sa.SmallInteger(), nullable=False),
        sa.Column("cases", sa.Double(), nullable=False),
        sa.Column("part", sa.Boolean(), nullable=False),
        sa.Column("timed", sa.Boolean(), nullable=False),
        sa.Column("complete", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint(
            "series", "period", "reported", "batch", "day", name=op.f("pk_repeated_observations")
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "repeated_readings",
        sa.Column("stream", sa.Integer(), nullable=False),
        sa.Column("period", sa.Integer(), nullable=False),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("measured", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "period", "batch", name=op.f("pk_repeated_readings")),
        sqlite_with_rowid=False,
    )
