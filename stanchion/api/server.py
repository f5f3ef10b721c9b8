"""Serve the app: in the foreground until a signal comes, or in a thread of the caller's process."""

import gc
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Thread

import uvicorn

from stanchion.api.app import create_app
from stanchion.api.gate import is_loopback
from stanchion.errors import InvalidInput
from stanchion.logs import log
from stanchion.plots.render import RENDERER
from stanchion.services.context import Backend, Context
from stanchion.services.keys import has_keys
from stanchion.settings import Settings
from stanchion.storage.records import DEFAULT_PROJECT
from stanchion.workers.node import Node, open_node
from stanchion.workers.process import JobProcess


@dataclass(frozen=True)
class Service:
    url: str
    backend: Backend

    @property
    def context(self) -> Context:
        """That of a caller without a key."""
        return Context(self.backend, DEFAULT_PROJECT)


def serve(node: Node, host: str, port: int) -> None:
    if not is_loopback(host) and not has_keys(node.backend):
        raise InvalidInput(
            f"Without API keys, anyone who can reach {host} could read and delete everything. "
            "Make a key with `stanchion keys create --project NAME`, or serve on 127.0.0.1."
        )
    with _listen(host, port) as listener:
        server = _Server(node)
        RENDERER.start()
        gc.freeze()  # a full collection of everything imported would stall a request
        log("serving", url=_url(listener), home=node.backend.settings.home)
        server.run([listener])


@contextmanager
def running(settings: Settings, *, worker: bool = True, first: JobProcess | None = None) -> Iterator[Service]:
    """A service on a free port of this machine. `first` is a job process that was started earlier."""
    with open_node(settings, (first or JobProcess()) if worker else None) as node, _listen("127.0.0.1", 0) as listener:
        server = _Server(node)
        thread = Thread(target=server.run, args=[[listener]], daemon=True)
        service = Service(_url(listener), node.backend)
        thread.start()
        try:
            yield service
        finally:
            server.should_exit = True
            thread.join()


class _Server(uvicorn.Server):
    def __init__(self, node: Node) -> None:
        self._app = create_app(node)
        grace = int(node.backend.settings.shutdown_seconds) + 1
        # Idle connections are kept for longer than clients and proxies keep them, so that none closes as it is used.
        options = uvicorn.Config(
            self._app,
            log_config=None,
            access_log=False,
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=grace,
        )
        super().__init__(options)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._app.state.watcher.close()  # those who wait get their answer now
        await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise InvalidInput(f"Cannot listen on {host} port {port}: {error.strerror}.") from error


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
