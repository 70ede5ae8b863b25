"""Model files. One is unpickled only if its bytes and its libraries are those in its registry row."""

import hashlib
import io
import os
import sys
from collections.abc import Container
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib

from app.storage.records import Record

FORMAT_VERSION = 1


class ModelUnavailable(Exception):
    """The message completes the sentence 'The model's file ...'."""


@cache
def library_versions() -> dict[str, str]:
    names = ("casecast", "joblib", "numpy", "pandas", "scikit-learn", "scipy", "statsmodels")
    # A pickle depends on our classes too, and they can change with no change of version number.
    package, source = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted([*package.glob("domain/*.py"), *package.glob("forecasting/**/*.py")]):
        source.update(path.read_text(encoding="utf-8").encode())
    own = {"python": "{}.{}".format(*sys.version_info), "forecasting_source": source.hexdigest()[:16]}
    return own | {name: version(name) for name in names}


def save(folder: Path, model: object, job_id: str, attempt: int) -> dict[str, Any]:
    """Returns the registry columns that describe the file. Nothing refers to it until it is whole."""
    buffer = io.BytesIO()
    joblib.dump(model, buffer, compress=3)
    path = folder / f"{job_id}.{attempt}.joblib"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("wb") as file:
            file.write(buffer.getbuffer())
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        path.unlink(missing_ok=True)
        raise
    return {
        "path": path.name,
        "sha256": hashlib.sha256(buffer.getbuffer()).hexdigest(),
        "libraries": library_versions(),
        "format_version": FORMAT_VERSION,
    }


def of_jobs(folder: Path, job_ids: Container[str]) -> list[Path]:
    """The files that these jobs wrote. Any other may be another database's."""
    return [path for path in folder.glob("*.*.joblib") if path.name.partition(".")[0] in job_ids]


def checked_bytes(folder: Path, record: Record) -> bytes:
    if (record.format_version, record.libraries) != (FORMAT_VERSION, library_versions()):
        raise ModelUnavailable("was saved by other library versions")
    try:
        content = (folder / record.path).read_bytes()
    except OSError:
        raise ModelUnavailable("is missing or unreadable") from None
    if hashlib.sha256(content).hexdigest() != record.sha256:
        raise ModelUnavailable("is damaged")
    return content


def load(folder: Path, record: Record) -> Any:
    return joblib.load(io.BytesIO(checked_bytes(folder, record)))
