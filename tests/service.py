"""The real service, as processes, and a client with short cuts for tests."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from uuid import uuid4

import httpx
import psutil
import pytest

from tests.commands import Command, run_casecast
from tests.postgres import free_port

CASECAST = Path(sys.executable).with_name("casecast")
ADMIN_KEY = "admin-key-for-the-tests"


def only_on(database):
    """For a slow test of something that is the same on either database."""
    return pytest.mark.parametrize("database", [database], indirect=True)


def wait_for(condition, seconds=120):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def unique(prefix="s"):
    """Tests share a service, so each names its own series."""
    return f"{prefix}-{uuid4().hex[:8]}"


def dated(cases, first=date(2020, 1, 5), days=7):
    """Rows of date and cases. The default first day is a Sunday."""
    return [
        {"date": str(first + timedelta(days * at)), "cases": value} for at, value in enumerate(list(cases))
    ]


def tree_of(process):
    with suppress(psutil.NoSuchProcess):
        return [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    return []


def kill_tree(process):
    for member in tree_of(process):
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


class Api(httpx.Client):
    def __init__(self, url, key=ADMIN_KEY):
        super().__init__(
            base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=120, trust_env=False
        )

    def ok(self, method, path, json=None, /, **params):
        reply = self.request(method, path, json=json, params=params)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def refused(self, status, method, path, json=None, /, **params):
        """Returns the problem."""
        reply = self.request(method, path, json=json, params=params)
        assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json"), (
            reply.text
        )
        return reply.json()

    def upload(self, path, file, status=200, /, **options):
        """Posts text or bytes as a file."""
        reply = self.post(path, content=file, params=options, headers={"Content-Type": "text/csv"})
        assert reply.status_code == status, reply.text
        return reply.json()

    def new_series(self, cases=(), frequency="weekly", **fields):
        """Creates a weekly or daily series, posts these cases from 2020-01-05 on, and returns its id."""
        series = unique()
        self.ok("PUT", f"/series/{series}", {"frequency": frequency, **fields})
        if len(cases):
            self.post_cases(series, dated(cases, days=1 if frequency == "daily" else 7))
        return series

    def post_cases(self, series, rows, **fields):
        return self.ok(
            "POST", "/observations", {"rows": [{"series": series, **row} for row in rows], **fields}
        )

    def cases(self, series, **params):
        return [row["cases"] for row in self.ok("GET", f"/series/{series}/observations", **params)["rows"]]

    def finished(self, job, seconds=120):
        def ended():
            now = self.ok("GET", f"/jobs/{job['id']}")
            return now if now["status"] not in ("queued", "running") else None

        return wait_for(ended, seconds)

    def train(self, group, seconds=120, **fields):
        job = self.finished(self.ok("POST", "/train", {"group": group, **fields}), seconds)
        assert job["status"] == "succeeded", job
        return job

    def forecast(self, series, **params):
        return self.ok("GET", "/forecast", series=series, **params)

    def series_ids(self):
        return {series["id"] for series in self.ok("GET", "/series", limit=10_000)["rows"]}

    def with_scope(self, scope):
        return Api(self.base_url, self.ok("POST", "/keys", {"name": unique(scope), "scope": scope})["key"])


class Deployment:
    """One database and one models store, and any processes on them. Settings are given in lower case.

    With None for `command`, processes are forked with their libraries loaded, which saves seconds each.
    """

    def __init__(self, folder, database_url, command=CASECAST, **settings):
        self.command = command
        self.folder, self.database_url, self.processes = folder, database_url, []
        self.models_store, self.log = folder / "models_store", folder / "log"
        self.log.touch()
        self.settings = {"database_url": database_url, "admin_key": ADMIN_KEY, **settings}

    def environment(self, **settings):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("CASECAST_")}
        inherited["TMPDIR"] = str(self.folder.parent)  # processes that are all killed leave a folder there
        return inherited | {
            f"CASECAST_{name.upper()}": str(value) for name, value in (self.settings | settings).items()
        }

    def start(self, *arguments, **settings):
        environment = self.environment(**settings)
        if self.command is None:
            process = Command(arguments, self.folder, environment, self.log, self.log)
        else:
            with self.log.open("a") as log:
                process = subprocess.Popen(
                    [self.command, *arguments], cwd=self.folder, env=environment, stdout=log, stderr=log
                )
        self.processes.append(process)
        return process

    def run(self, *arguments, **settings):
        """Runs a command to its end."""
        command, environment = [self.command, *arguments], self.environment(**settings)
        if self.command is None:
            return run_casecast(*arguments, cwd=self.folder, env=environment)
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=300
        )

    def serve(self, *arguments, port=None, **settings):
        """Returns a client, whose `process` is the server's."""
        port = port or free_port()
        api = Api(f"http://127.0.0.1:{port}")
        api.process = self.start("serve", "--port", str(port), *arguments, **settings)

        def ready():
            assert api.process.poll() is None, self.log.read_text()
            with suppress(httpx.TransportError):
                return api.get("/ready").is_success

        wait_for(ready)
        return api

    def set_paused(self, paused):
        for process in self.processes:
            for member in tree_of(process):
                with suppress(psutil.NoSuchProcess):
                    member.suspend() if paused else member.resume()

    def stop(self):
        while self.processes:
            kill_tree(self.processes.pop())


def warning_codes(reply):
    return [warning["code"] for warning in reply["warnings"]]
