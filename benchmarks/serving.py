"""A service of its own for a benchmark, started as a user would start it."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx
import psutil


@contextmanager
def service() -> Iterator[tuple[httpx.Client, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as home, httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=3600) as api:
        command = [Path(sys.executable).with_name("stanchion"), "serve", "--port", str(port)]
        settings = {"STANCHION_HOME": home, "STANCHION_LOG_LEVEL": "warning"}
        with subprocess.Popen(command, env=os.environ | settings) as process:
            try:
                while process.poll() is None:
                    with suppress(httpx.TransportError):
                        api.get("/healthz")
                        break
                    time.sleep(0.1)
                yield api, psutil.Process(process.pid)
            finally:
                process.terminate()


@contextmanager
def peak_memory(server: psutil.Process) -> Iterator[list[int]]:
    """Samples of the memory of a process and of each one below it."""
    samples, done = [0], threading.Event()

    def watch() -> None:
        for tick in count():
            if tick % 25 == 0:
                with suppress(psutil.NoSuchProcess):
                    processes = [server, *server.children(recursive=True)]
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    samples.append(process.memory_info().rss)
            if done.wait(0.02):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()
