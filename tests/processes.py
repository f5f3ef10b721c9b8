"""The `stanchion` command as real processes, which a test may kill."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil


def eventually(condition, seconds=90):
    """The first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} never came true"
        time.sleep(0.05)
    return value


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def job_processes(parent):
    found = []
    for child in parent.children():
        with suppress(psutil.Error):
            found += [child] if "stanchion.workers.runner" in child.cmdline() else []
    return found


class Process(psutil.Popen):
    log = api = None

    def events(self, name):
        lines = [json.loads(line) for line in self.log.read_text().split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line["event"] == name]

    def first(self, name):
        eventually(lambda: self.events(name) or self.poll() is not None)
        assert self.events(name), self.log.read_text()
        return self.events(name)[0]


class Deployment:
    """Processes with the same settings. Upper-case keywords are variables, and the others settings."""

    def __init__(self, folder, command=None, **settings):
        self.folder, self.scratch, self.processes = folder, folder / "scratch", []
        self.scratch.mkdir()
        self._command = command or [Path(sys.executable).with_name("stanchion")]
        self._settings = {"home": folder / "home", "TMPDIR": self.scratch, **settings}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            if process.poll() is None:
                process.kill()
            process.wait()
            if process.api:
                process.api.close()

    def run(self, *arguments, **settings):
        command = [*self._command, *arguments]
        return subprocess.run(command, env=self._environment(settings), capture_output=True, text=True, timeout=120)

    def start(self, *arguments, **settings):
        log = self.folder / f"{len(self.processes)}-{arguments[0]}.log"
        with log.open("w") as file:
            process = Process(
                [*self._command, *arguments], env=self._environment(settings), stderr=file, cwd=self.folder
            )
        process.log = log
        self.processes.append(process)
        return process

    def serve(self, *arguments, key=None, **settings):
        return self.connect(self.start("serve", "--port", "0", *arguments, **settings), key)

    def connect(self, process, key=None):
        url = process.first("serving")["url"].replace("0.0.0.0", "127.0.0.1")
        process.api = httpx.Client(base_url=url, timeout=300, headers={"Authorization": f"Bearer {key}"} if key else {})
        return process

    def events(self, name):
        return [event for process in self.processes for event in process.events(name)]

    def _environment(self, settings):
        own = {n if n.isupper() else f"STANCHION_{n.upper()}": str(v) for n, v in (self._settings | settings).items()}
        return {name: value for name, value in os.environ.items() if not name.startswith("STANCHION_")} | own
