"""Each series' share of a backtest."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "backtest_series",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("series", sa.Integer(), nullable=False),
        sa.Column("scores", sa.JSON(), nullable=False),
        sa.Column("predictions", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("fk_backtest_series_job_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["series"], ["series.key"], name=op.f("fk_backtest_series_series"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", "series", name=op.f("pk_backtest_series")),
    )
