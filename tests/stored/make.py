"""Stores a small service with simulated data, for every later release to open.

Run it once for each release that changes the schema or the model format, and never change an older one:

    python -m tests.stored.make NAME
"""

import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.postgres import Postgres, server_programs
from tests.service import Deployment, dated, wait_for
from tests.simulated import pm10_driven

READS = [
    "/series",
    "/series/flu/observations",
    "/series/tb/observations",
    "/readings?location=flu",
    "/alert-rules",
]
READS += ["/series/flu/observations?as_of=2022-01-15", "/series/tb/breakdown?by=sex", "/batches", "/keys"]


def fill(api):
    cases, pm10 = (dated(values) for values in pm10_driven(104))
    api.ok(
        "PUT", "/series/flu", {"frequency": "weekly", "population": 50_000, "labels": {"data": "simulated"}}
    )
    api.ok("PUT", "/series/tb", {"frequency": "monthly", "labels": {"data": "simulated"}})
    api.post_cases("flu", [row | {"reported": "2022-01-10"} for row in cases])
    api.post_cases("flu", [cases[-1] | {"cases": 90, "reported": "2022-01-20"}])
    rows = [{"location": "flu", "date": row["date"], "pm10": row["cases"]} for row in pm10]
    api.ok("POST", "/readings", {"frequency": "weekly", "rows": rows})
    rows = [{"id": f"c{at}", "date": f"2021-0{1 + at % 3}-10", "sex": "FM"[at % 2]} for at in range(30)]
    api.ok("POST", "/cases", {"series": "tb", "from": "2021-01-01", "through": "2021-03-31", "rows": rows})
    api.ok("POST", "/alert-rules", {"name": "over 40", "kind": "count", "value": 40, "series": "flu"})
    api.train("flu", horizon=2)
    api.forecast("flu")
    wait_for(lambda: any(row["model"]["id"] for row in api.ok("GET", "/series/flu/forecasts")["rows"]))
    return {path: api.get(path).raise_for_status().json() for path in READS}


def store(folder, url_in, dump):
    with tempfile.TemporaryDirectory() as scratch:
        deployment = Deployment(Path(scratch), url_in(scratch))
        try:
            replies = fill(deployment.serve())
        finally:
            deployment.stop()
        shutil.copytree(deployment.models_store, folder / "models_store")
        (folder / "replies.json.gz").write_bytes(gzip.compress(json.dumps(replies).encode()))
        (folder / "database.gz").write_bytes(gzip.compress(dump(deployment)))


def sqlite_dump(deployment):
    with closing(sqlite3.connect(deployment.folder / "casecast.db")) as connection:
        connection.execute(f"VACUUM INTO '{deployment.folder / 'dump'}'")
    return (deployment.folder / "dump").read_bytes()


def postgres_dump(deployment):
    return subprocess.check_output(
        [server_programs() / "pg_dump", "--format=custom", deployment.database_url]
    )


if __name__ == "__main__":
    target = Path(__file__).with_name(sys.argv[1])
    store(target / "sqlite", lambda scratch: f"sqlite:///{scratch}/casecast.db", sqlite_dump)
    with closing(Postgres()) as server:
        store(target / "postgresql", lambda scratch: server.new_database(), postgres_dump)
