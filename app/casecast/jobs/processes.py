"""Child processes that start quickly and never outlive their parent."""

import gc
import multiprocessing
import os
import shutil
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import forkserver
from tempfile import TemporaryDirectory

# Children fork from a server that has the libraries loaded, and no thread or database connection.
FORKED = multiprocessing.get_context("forkserver")


@contextmanager
def fork_server(preload: str) -> Iterator[None]:
    """Enter it once the module `preload` is imported, before any thread, socket or connection exists.

    The standard library would start the server as a new interpreter, which loads every library again. Forked
    from this process, it starts at once and shares their memory. No public call allows that, so we hand the
    running server to the library, which starts one in its own way if ours ever dies.
    """
    FORKED.set_forkserver_preload([preload])
    gc.freeze()  # or each full collection would walk every module, stall a request and unshare their memory
    with TemporaryDirectory(prefix="casecast-") as folder:
        address, (alive_reader, alive_writer) = f"{folder}/fork-server", os.pipe()
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            if (pid := os.fork()) == 0:
                try:
                    os.close(alive_writer)
                    forkserver.main(listener.detach(), alive_reader, [])
                finally:  # it outlives a parent that is killed, and so can clear up for it
                    shutil.rmtree(folder, ignore_errors=True)
                    os._exit(0)
        os.close(alive_reader)
        vars(forkserver._forkserver).update(
            _forkserver_address=address, _forkserver_alive_fd=alive_writer, _forkserver_pid=pid
        )
        yield


def exit_with_parent() -> None:
    """Ends this process when its parent ends, even if the parent is killed outright."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def become_background_child() -> None:
    """Lowers this process's priority so that requests come first, and leaves Ctrl-C to its parent."""
    exit_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)
