"""The populations that batches replaced, and which case lists are too short to show to read keys."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "replaced_populations",
        sa.Column("series", sa.Integer(), nullable=False),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.Column("population", sa.BigInteger()),
        sa.ForeignKeyConstraint(["series"], ["series.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("series", "batch"),
    )
    op.add_column("series", sa.Column("few_cases", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute(
        "UPDATE series SET few_cases = true WHERE key IN (SELECT series FROM case_lists) AND 5 > ("
        "SELECT coalesce(sum(cases), 0) FROM observations o WHERE o.series = series.key AND reported = ("
        "SELECT max(reported) FROM observations p WHERE p.series = o.series AND p.period = o.period))"
    )
