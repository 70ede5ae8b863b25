"""The steps in docs/operations.md, with each database's own tool."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

from tests.postgres import server_programs
from tests.service import dated
from tests.simulated import pm10_driven


def run(*command):
    subprocess.run(command, check=True, capture_output=True)


def test_backup_wipe_and_restore_bring_back_the_same_forecasts(deployment, database, request, tmp_path):
    api, (cases, pm10) = deployment.serve(), pm10_driven(150)
    series = api.new_series(cases.tolist())
    rows = [{"location": series, "date": row["date"], "pm10": row["cases"]} for row in dated(pm10)]
    api.ok("POST", "/readings", {"frequency": "weekly", "rows": rows})
    api.train(series)
    before, reader = api.forecast(series), api.with_scope("read")

    if database == "sqlite":
        with closing(sqlite3.connect(deployment.folder / "casecast.db")) as live:
            live.execute(f"VACUUM INTO '{tmp_path / 'dump'}'")
    else:
        run(
            server_programs() / "pg_dump",
            "--format=custom",
            "--file",
            tmp_path / "dump",
            deployment.database_url,
        )
    shutil.copytree(deployment.models_store, tmp_path / "models")
    deployment.stop()
    shutil.rmtree(deployment.folder)

    shutil.copytree(tmp_path / "models", deployment.models_store)
    if database == "sqlite":
        shutil.copy(tmp_path / "dump", deployment.folder / "casecast.db")
    else:
        deployment.settings["database_url"] = empty = request.getfixturevalue("postgres").new_database()
        run(server_programs() / "pg_restore", "--dbname", empty, tmp_path / "dump")
    api = deployment.serve(port=api.base_url.port)
    assert reader.forecast(series) == before
    assert api.train(series, forecaster="naive")["model"]["version"] == 2
