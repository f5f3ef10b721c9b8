"""Vega-Lite as SVG or PNG, by way of a process that is started once and then kept."""

import atexit
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Literal

from pydantic_core import to_json

from stanchion.plots import painter
from stanchion.plots.chart import Spec

SECONDS = 60  # a hundred times what a figure takes; after it the process is taken to hang


class Renderer:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        """Returns at once, so calling it early hides the half second that Vega takes to load."""
        if (process := self._process) is not None and process.poll() is None:
            return process
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.stop()
                command = [sys.executable, "-P", painter.__file__]
                self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            return self._process

    def stop(self) -> None:
        if (process := self._process) is not None:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()

    def render(self, spec: Spec, format: Literal["svg", "png"]) -> bytes:
        request = b"%b %b\n" % (format.encode(), to_json(spec))
        with self._lock:
            process = self.start()
            assert process.stdin is not None and process.stdout is not None
            watchdog = threading.Timer(SECONDS, process.kill)
            watchdog.start()
            try:
                process.stdin.write(request)
                process.stdin.flush()
                header = process.stdout.read(painter.HEADER.size)
                succeeded, size = painter.HEADER.unpack(header) if header else (False, 0)
                reply = process.stdout.read(size)
            finally:
                watchdog.cancel()
        if not succeeded or len(reply) < size:
            raise RuntimeError(
                f"The figure could not be drawn: {reply.decode(errors='replace') or 'the process ended'}"
            )
        return reply


RENDERER = Renderer()
atexit.register(RENDERER.stop)
