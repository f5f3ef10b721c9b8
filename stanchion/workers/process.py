"""The process that runs jobs, as its worker sees it. This module imports little, so that one can be started early."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from multiprocessing.connection import Pipe
from typing import Any

import psutil

# The watchdog is a process, since native code may never let a thread run. Its input closes however the worker ends.
_WATCHDOG = 'trap "" INT TERM HUP; read -r group; read -r _; kill -s KILL -- "-$group"; rm -rf -- "$0"'
# NUTS has threads of its own, and a sum that is split between threads would differ from machine to machine.
_ONE_THREAD = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


class ProcessLost(Exception):
    pass


class JobProcess:
    """It leads a process group and has a scratch folder, and neither outlives it or its worker."""

    def __init__(self) -> None:
        scratch = tempfile.mkdtemp(prefix="stanchion-")
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, scratch], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, process_group=0
        )
        self._pipe, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "stanchion.workers.runner", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**os.environ, **_ONE_THREAD, "TMPDIR": scratch},
                process_group=0,
            )
        assert self._watchdog.stdin is not None
        os.write(self._watchdog.stdin.fileno(), b"%d\n" % self._process.pid)

    @property
    def is_alive(self) -> bool:
        """An idle process says nothing, so there is something to read only once it has ended."""
        return not self._pipe.poll()

    def send(self, message: dict[str, Any]) -> None:
        with suppress(OSError):  # `receive` will tell how it ended
            self._pipe.send_bytes(json.dumps(message).encode())

    def receive(self, timeout: float) -> dict[str, Any]:
        """The next message, or an empty one after the timeout."""
        try:
            return json.loads(self._pipe.recv_bytes()) if self._pipe.poll(timeout) else {}
        except (EOFError, OSError):
            self.kill()
            code = self._process.returncode
            how = f"was ended by a signal ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
            raise ProcessLost(f"its process {how}") from None

    def memory(self, *, with_children: bool) -> int:
        """Resident bytes, less those of mapped files, which the system can take back."""
        total = 0
        with suppress(psutil.Error):
            process = psutil.Process(self._process.pid)
            for member in [process, *(process.children(recursive=True) if with_children else [])]:
                info = member.memory_info()
                total += info.rss - getattr(info, "shared", 0)
        return total

    def kill(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            # Until the process is reaped, no other can have the number that the watchdog holds.
            self._watchdog.communicate()
            self._process.wait()
            self._pipe.close()
