"""Put one process of the service together from its settings."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from stanchion.migrations.upgrade import upgrade
from stanchion.services.context import Backend
from stanchion.settings import IN_PROCESS, Settings
from stanchion.workers.process import JobProcess
from stanchion.workers.worker import Worker


@dataclass(frozen=True)
class Node:
    backend: Backend
    check_broker: Callable[[], None]


@contextmanager
def open_node(settings: Settings, first: JobProcess | None) -> Iterator[Node]:
    """The node has a worker if it is given a first process for it."""
    with ExitStack() as stack:
        if first:
            stack.callback(first.kill)
        backend = Backend(settings)
        stack.callback(backend.close)
        upgrade(backend.database)
        worker = Worker(backend, first) if first else None
        if settings.broker_url == IN_PROCESS:
            node = Node(backend, lambda: None)
            if worker:
                backend.wake = worker.wake
        else:
            from stanchion.workers.broker import Broker  # Celery is slow to import

            broker = Broker(settings.broker_url)
            node, backend.wake = Node(backend, broker.check), broker.announce
            if worker:
                broker.listen(worker.wake)
        if worker:
            worker.start()
            stack.callback(worker.stop)
        yield node
