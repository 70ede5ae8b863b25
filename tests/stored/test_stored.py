"""What an earlier release stored opens whole."""

import gzip
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.postgres import server_programs
from tests.service import wait_for, warning_codes

STORED = sorted(path.parents[1] for path in Path(__file__).parent.glob("*/sqlite/database.gz"))


def holds(new, old):
    """A later release may add fields."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_a_stored_service_opens_and_its_model_serves_or_is_refitted(deployment, database, stored):
    folder = stored / database
    dump = gzip.decompress((folder / "database.gz").read_bytes())
    if database == "sqlite":
        (deployment.folder / "casecast.db").write_bytes(dump)
    else:
        subprocess.run(
            [server_programs() / "pg_restore", "--dbname", deployment.database_url], input=dump, check=True
        )
    shutil.copytree(folder / "models_store", deployment.models_store)
    api = deployment.serve(auto_train="true")
    for path, reply in json.loads(gzip.decompress((folder / "replies.json.gz").read_bytes())).items():
        assert holds(api.get(path).json(), reply), path
    wait_for(lambda: "model_unavailable" not in warning_codes(api.forecast("flu")))
    forecast = api.forecast("flu")
    assert (forecast["model"]["forecaster"], len(forecast["points"]), forecast["last_cases"]) == (
        "auto",
        2,
        90,
    )
    same_case = {"series": "tb", "rows": [{"id": "c0", "date": "2021-01-10", "sex": "F"}]}
    assert api.ok("POST", "/cases", same_case)["inserted"] == 0  # so the secret behind its id came through
