from datetime import timedelta

import pytest

from app.services.context import Context
from app.settings import Settings
from app.storage.schema import migrate


class ShiftedContext(Context):
    shift = timedelta()

    def now(self):
        return super().now() + self.shift


@pytest.fixture
def context(deployment):
    """On an empty database of each kind, with no worker, and with a clock that a test can move."""
    own = ShiftedContext(Settings(database_url=deployment.database_url, models_store=deployment.models_store))
    migrate(own.db)
    yield own
    own.close()
