"""Repeated `GET /forecast` under wrk, beside an empty FastAPI route and two model servers."""

import os
import pickle
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx

from benchmarks.harness import deployed
from benchmarks.speed.in_memory import model_and_panel
from benchmarks.speed.simulated import load
from tests.postgres import free_port
from tests.service import ADMIN_KEY, kill_tree, wait_for

PEERS = Path(__file__).with_name("peers")
BODY = '{"inputs": [4]}'


def wrk(url, *options):
    command = ["wrk", "--threads=1", "--connections=32", "--duration=8s", "--timeout=10s", *options, url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report, report
    return float(re.search(r"Requests/sec:\s+(\S+)", report)[1])


def peer_rate(folder, command, path, method="POST"):
    port, script = str(free_port()), folder / "request.lua"
    script.write_text(
        f"wrk.method = '{method}'\nwrk.headers['Content-Type'] = 'application/json'\nwrk.body = '{BODY}'"
    )
    url = f"http://127.0.0.1:{port}{path}"

    def answers():
        with suppress(httpx.TransportError):
            headers = {"Content-Type": "application/json"}
            return httpx.request(method, url, content=BODY, headers=headers, trust_env=False).is_success

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    options = ["--host", "127.0.0.1", "--port", port]
    process = subprocess.Popen(
        [*command, *options], cwd=folder, env=_environment(folder, command[0]), **quiet
    )
    try:
        wait_for(answers)
        return wrk(url, *([] if method == "GET" else [f"--script={script}"]))
    finally:
        kill_tree(process)


def _environment(folder, program):
    return os.environ | {
        "PATH": f"{Path(program).parent}:{os.environ['PATH']}",
        "PYTHONPATH": f"{PEERS}:{PEERS.parents[2]}",
        "MODEL_PICKLE": str(folder / "model.pickle"),
        "BENTOML_HOME": str(folder / "bentoml"),
        **dict.fromkeys(["BENTOML_DO_NOT_TRACK", "MLFLOW_DISABLE_TELEMETRY", "DO_NOT_TRACK"], "true"),
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
    }


def run(database, peers):
    with deployed(database) as deployment:
        api, folder = deployment.serve(), deployment.folder
        series = load(api, "town", 1)
        api.train("town")
        ours = wrk(f"{api.base_url}/forecast?series={series}", f"--header=Authorization: Bearer {ADMIN_KEY}")
        print(f"  Casecast (cached, with a key and a log line): {ours:,.0f} a second")
        (folder / "model.pickle").write_bytes(pickle.dumps(model_and_panel(deployment, "town")))
        deployment.stop()
        empty = [sys.executable, "-m", "uvicorn", "empty_route:app", "--no-access-log"]
        rates = {"An empty FastAPI route": peer_rate(folder, empty, "/", "GET")}
        if peers:
            programs = peers / "servers" / "bin"
            save = [programs / "python", PEERS / "mlflow_model.py"]
            subprocess.run(
                save, cwd=folder, env=_environment(folder, save[0]), check=True, capture_output=True
            )
            mlflow = [programs / "mlflow", "models", "serve", "-m", "saved", "--env-manager", "local"]
            rates["MLflow"] = peer_rate(folder, mlflow, "/invocations")
            bentoml = [programs / "bentoml", "serve", "bentoml_service:Forecasts", "--working-dir", PEERS]
            rates["BentoML"] = peer_rate(folder, bentoml, "/forecast")
        for name, rate in rates.items():
            print(f"  {name}: {rate:,.0f} a second; ours is {ours / rate:.2f} times that")
