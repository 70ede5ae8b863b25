import os

# Set before NumPy loads: threads that fight for cores make small fits many times slower.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the tests start many processes

import pytest
from hypothesis import settings

from tests.postgres import Postgres, server_programs
from tests.service import Deployment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail any test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def postgres():
    if server_programs() is None:
        pytest.skip("PostgreSQL's server programs are not installed, so its tests did not run")
    server = Postgres()
    yield server
    server.close()


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def database(request):
    return request.param


@pytest.fixture(scope="session")
def deploy(request, tmp_path_factory):
    """Makes a deployment on an empty database of either kind. The caller stops it."""

    def new(database, **settings):
        folder = tmp_path_factory.mktemp(database)
        if database == "sqlite":
            return Deployment(folder, f"sqlite:///{folder}/casecast.db", **settings)
        return Deployment(folder, request.getfixturevalue("postgres").new_database(), **settings)

    return new


@pytest.fixture
def deployment(deploy, database):
    """An empty one with nothing running, on each database. Starting processes takes seconds: prefer `api`."""
    own = deploy(database)
    yield own
    own.stop()


@pytest.fixture(scope="session")
def services(deploy):
    """Gives the running service, with a worker and no automatic training, for a kind of database."""
    running = {}

    def service(database):
        if database not in running:
            own = deploy(database, webhook_allowed_networks="127.0.0.1/32")
            running[database] = own.serve()
            running[database].deployment = own
        return running[database]

    yield service
    for api in running.values():
        api.deployment.stop()


@pytest.fixture(scope="session")
def api(services, database):
    """An admin's client of a service that many tests share, on each database."""
    return services(database)


@pytest.fixture(scope="session")
def sqlite_api(services):
    """For what cannot depend on the database."""
    return services("sqlite")
