"""The fork server is handed to `multiprocessing` by private names, which a new Python may change."""

import os
import subprocess
import sys

import pytest

from tests.service import wait_for

SCRIPT = """
import os, sys
from concurrent.futures import ProcessPoolExecutor
from casecast.jobs.processes import FORKED, fork_server

sys.before_the_fork = True
with fork_server("os"):
    with ProcessPoolExecutor(1, FORKED) as pool:
        inherited = pool.submit(eval, "hasattr(__import__('sys'), 'before_the_fork')").result()
    print(inherited, len(os.listdir(os.environ["TMPDIR"])), flush=True)
    {ending}
"""


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_children_share_what_was_loaded_and_no_folder_is_left(tmp_path, ending):
    command, environment = [sys.executable, "-c", SCRIPT.format(ending=ending)], {"TMPDIR": str(tmp_path)}
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=60)
    assert result.stdout.split() == ["True", "1"], result.stderr
    wait_for(lambda: not any(tmp_path.iterdir()), 10)
