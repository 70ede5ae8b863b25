"""Starts and stops the API and worker processes."""

import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

import uvicorn

from casecast.api.app import create_app
from casecast.cli.startup import migrated_context
from casecast.domain.errors import CasecastError
from casecast.jobs.processes import FORKED, exit_with_parent, fork_server
from casecast.jobs.worker import Worker
from casecast.services.operations import demo, keys

logger = logging.getLogger(__name__)

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GRACE_SECONDS = 20
# Longer than proxies and clients keep an idle connection. If we closed it first, their next request could
# cross our closing, and get no answer.
_KEEP_ALIVE_SECONDS = 130


@fork_server(preload=__name__)
def serve(host: str, port: int, with_demo: bool, with_worker: bool) -> None:
    # uvicorn raises the signal again once it has stopped; exiting from it lets the clean-up below run.
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: sys.exit(0))
    # Bind the port first: the first admin key is shown only once, and a failed start would waste it.
    with (
        _listen(host, port) as listener,
        closing(migrated_context()) as context,
        _supervised_worker() if with_worker else nullcontext(),
    ):
        app = create_app(context)
        if with_demo:
            demo.load(context)
        key = keys.provide_admin_key(context)
        if with_demo and key is None and context.settings.admin_key is None:
            key = keys.renew_demo_key(context)
        _greet(host, listener.getsockname()[1], key, with_demo)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        )
        uvicorn.Server(config).run([listener])


@fork_server(preload=__name__)
def work(heartbeat_file: Path | None = None) -> None:
    exit_with_parent()
    with closing(migrated_context()) as context:
        worker = Worker(context, heartbeat_file.touch) if heartbeat_file else Worker(context)
        for number in _STOP_SIGNALS:
            signal.signal(number, lambda *_: worker.stopping.set())
        worker.run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CasecastError(
            f"Cannot listen on {host} port {port}: {cause}. Choose with --host and --port."
        ) from None


@contextmanager
def _supervised_worker() -> Iterator[None]:
    """A worker process that is started again if it dies."""
    stopping = threading.Event()

    def supervise() -> None:
        while not stopping.is_set():
            process = FORKED.Process(target=work)
            process.start()
            while process.is_alive() and not stopping.wait(0.5):
                pass
            process.terminate()
            process.join(_GRACE_SECONDS)
            process.kill()
            if not stopping.wait(1):
                logger.error("The worker died, and is being started again", extra={"code": process.exitcode})

    supervisor = threading.Thread(target=supervise)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()


def _greet(host: str, port: int, key: str | None, with_demo: bool) -> None:
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    lines = [f"Casecast is at {address} (API reference: {address}/docs)"]
    if key is not None:
        lines.append(f"Admin key, shown only now: {key}")
        lines.append(f"The dashboard, signed in: {address}/#key={key}")
    if with_demo:
        header = f"Authorization: Bearer {key or '$CASECAST_ADMIN_KEY'}"
        lines.append("The demo's data are simulated. Its models take a few seconds to train. Try:")
        lines.append(f'  curl -H "{header}" "{address}/forecast?series={demo.DAILY_SERIES}"')
    print("\n".join(lines), flush=True)
