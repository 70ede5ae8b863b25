"""A log of how far back each revision of a group reaches, and what each batch was about."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.drop_column("groups", "readings_revision")
    op.add_column("batches", sa.Column("about", sa.Text()))
    op.create_table(
        "revision_log",
        sa.Column("key", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("group_id", sa.Text(), nullable=False),
        sa.Column("replaced", sa.Text(), nullable=False),
        sa.Column("counts_from", sa.Integer()),
        sa.Column("readings_from", sa.Integer()),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_revision_log")),
    )
    op.create_index(op.f("ix_revision_log_group_id_key"), "revision_log", ["group_id", "key"])
    op.create_index(op.f("ix_revision_log_replaced"), "revision_log", ["replaced"])
