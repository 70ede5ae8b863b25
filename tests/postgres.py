"""A throwaway PostgreSQL server on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

import psycopg


def server_programs():
    """The folder with initdb and pg_ctl, or None."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    return next((Path(path).resolve().parent for path in found if path), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, durable=False):
        self.folder, self.port, self.durable = (
            Path(tempfile.mkdtemp(prefix="casecast-pg-")),
            free_port(),
            durable,
        )
        self.user = None
        if os.geteuid() == 0:  # the server refuses to run as root
            self.user = "nobody"
            shutil.chown(self.folder, self.user)
        self.run("initdb", "--auth=trust", "--username=casecast", "--encoding=UTF8", "--no-sync", "data")
        self.start()

    def run(self, program, *arguments):
        command = [server_programs() / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync={'on' if self.durable else 'off'}"
        self.run("pg_ctl", "start", "--wait", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self.run("pg_ctl", "stop", "--wait", "-D", "data", "--mode=immediate")

    def url(self, database):
        return f"postgresql://casecast@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"test_{uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)
