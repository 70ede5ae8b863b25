"""Case lists, their rows, the secret that hashes their ids, and district series."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    secret = op.create_table(
        "case_id_secret",
        sa.Column("secret", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("secret", name=op.f("pk_case_id_secret")),
    )
    op.bulk_insert(secret, [{"secret": secrets.token_bytes(32)}])
    op.create_table(
        "case_lists",
        sa.Column("batch", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("series", sa.Integer(), nullable=False),
        sa.Column("first_day", sa.Integer(), nullable=False),
        sa.Column("last_day", sa.Integer(), nullable=False),
        sa.Column("posted", sa.BigInteger(), nullable=False),
        sa.Column("posted_day", sa.Integer(), nullable=False),
        sa.Column("replaces", sa.Boolean(), nullable=False),
        sa.Column("timed", sa.Boolean(), nullable=False),
        sa.Column("by_district", sa.Boolean(), nullable=False),
        sa.Column("occupations", sa.JSON(), nullable=False),
        sa.Column("districts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["batch"], ["batches.key"], name=op.f("fk_case_lists_batch")),
        sa.ForeignKeyConstraint(
            ["series"], ["series.key"], name=op.f("fk_case_lists_series"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("batch", name=op.f("pk_case_lists")),
    )
    op.create_index(op.f("ix_case_lists_series"), "case_lists", ["series"])
    op.create_table(
        "cases",
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("reported", sa.BigInteger(), nullable=False),
        sa.Column("reported_day", sa.Integer(), nullable=False),
        sa.Column("timed", sa.Boolean(), nullable=False),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.Column("sex", sa.SmallInteger(), nullable=False),
        sa.Column("age", sa.Double(), nullable=False),
        sa.Column("occupation", sa.Integer(), nullable=False),
        sa.Column("district", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["batch"], ["case_lists.batch"], name=op.f("fk_cases_batch"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("batch", "position", name=op.f("pk_cases")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "district_series",
        sa.Column("series", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["series"], ["series.key"], name=op.f("fk_district_series_series"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["source"], ["series.key"], name=op.f("fk_district_series_source"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("series", name=op.f("pk_district_series")),
    )
    op.create_index(op.f("ix_district_series_source"), "district_series", ["source"])
