"""A database from before districts were withheld is safe once it is migrated."""

from contextlib import closing
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import command

from casecast.services.context import Context
from casecast.services.feeds import batches
from casecast.settings import Settings
from casecast.storage import batches as batch_store
from casecast.storage import public_view
from casecast.storage import series as series_store
from casecast.storage.schema import alembic_config, migrate

NOW = f"{datetime.now(UTC):%F %T}"
SERIES = {  # id: group and location
    "tb": ("tb", "tb"),
    "tb-east": ("tb-districts", "East"),
    "source-deleted": ("moved", "West"),
    "list-undone": ("flu-districts", "12 High Street"),
    "counted": ("dengue-districts", "North"),
    "one-case": ("one-case", "Village"),
}
ROWS = [
    *(f"groups (id, revision, pinned) VALUES ('{group}', 'r', false)" for group, _ in SERIES.values()),
    *(
        f"""series VALUES ({key}, '{name}', '{group}', 'weekly', 'sunday', 'count', '{place}',
        null, null, null, '{{"district": "{place}"}}')"""
        for key, (name, (group, place)) in enumerate(SERIES.items(), 1)
    ),
    f"batches VALUES (1, 'b', 'cases', 'f', 1, 0, 0, 'feed', '{NOW}', null, null)",
    f"api_keys VALUES ('k', 'feed', 'write', 'hash', false, '{NOW}', null)",
    """idempotency_keys VALUES ('monday', 'f', '{"batch": "b"}')""",
    """case_lists VALUES (1, 1, 3, 9, 0, 10, true, false, true, '[]', '["East"]')""",
    f"batches VALUES (2, 'c', 'cases', 'g', 1, 0, 0, 'feed', '{NOW}', null, null)",
    """case_lists VALUES (2, 6, 3, 9, 0, 10, true, false, false, '[]', '[]')""",
    "district_series VALUES (2, 1)",
    *(
        f"observations VALUES ({key}, 0, 0, {int(key == 5)}, -1, {1 if key == 6 else 5}, false, false, true)"
        for key in (1, 2, 3, 5, 6)
    ),
]


def test_districts_and_their_leftovers_are_withheld_and_retries_are_still_known(deployment):
    with closing(Context(Settings(database_url=deployment.database_url))) as context:
        with context.db.writing() as connection:
            config = alembic_config()
            config.attributes["connection"] = connection
            command.upgrade(config, "0006")
            for row in ROWS:
                connection.execute(sa.text(f"INSERT INTO {row}"))
        migrate(context.db)
        with context.db.reading() as connection:
            assert len(series_store.find(connection)) == len(SERIES)
            assert [used.id for used in batch_store.idempotency_keys.all(connection)] == ["k monday"]
            token = public_view.active.set(True)
            try:
                seen = {series.id: series.withheld for series in series_store.find(connection).values()}
            finally:
                public_view.active.reset(token)
        assert seen == {"counted": None, "tb": "report_times"}
        assert batches.undo(context, "b")["removed_series"] == ["tb-east"]
