"""The Celery app. Its one message says only that some job waits, so losing or repeating it does no harm."""

import ssl
import time
from collections.abc import Callable
from logging import DEBUG, WARNING
from threading import Event, Thread

from celery import Celery
from kombu.common import Broadcast

from stanchion.errors import Unavailable
from stanchion.logs import log

_TASK = "stanchion.ring"
_SECONDS = 2


class Broker:
    def __init__(self, broker_url: str) -> None:
        # Every worker hears each message, since only it knows whether it has cores to spare. None piles up unheard.
        self._queue = Broadcast("stanchion", routing_key="ring")  # type: ignore[no-untyped-call]
        self._app = Celery("stanchion", set_as_current=False)
        self._app.conf.update(
            # Another app's CELERY_BROKER_URL would override `broker_url`, but not these two.
            broker_read_url=broker_url,
            broker_write_url=broker_url,
            # By itself kombu checks no certificate. Any `ssl_` options in the URL replace these.
            broker_use_ssl=broker_url.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
            task_queues=[self._queue],
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            broker_connection_max_retries=None,
            broker_transport_options={"socket_timeout": _SECONDS, "socket_connect_timeout": _SECONDS},
        )
        self._pending = Event()
        Thread(target=self._publish, daemon=True).start()

    def announce(self) -> None:
        """Returns at once, whatever the state of the broker."""
        self._pending.set()

    def listen(self, heard: Callable[[], None]) -> None:
        def receive() -> None:
            log("ring_heard", DEBUG)
            heard()

        self._app.task(receive, name=_TASK, shared=False, lazy=False)
        Thread(target=self._consume, daemon=True).start()

    def check(self) -> None:
        try:
            with self._app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
        except Exception as error:
            raise Unavailable("The broker cannot be reached.", code="broker_unavailable") from error

    def _publish(self) -> None:
        while self._pending.wait():
            self._pending.clear()
            try:
                # Celery does not declare a broadcast's exchange, and kombu would then drop the message in silence.
                self._app.send_task(_TASK, queue=self._queue, declare=[self._queue.exchange])
            except Exception as error:
                log("ring_failed", WARNING, reason=repr(error))

    def _consume(self) -> None:
        self._app.set_current()  # for this thread, in which Celery looks its tasks up
        while True:  # Celery's worker can stop when the broker drops
            try:
                self._app.WorkController(
                    pool="solo", concurrency=1, without_heartbeat=True, without_mingle=True, without_gossip=True
                ).start()
            except Exception as error:
                log("listening_failed", WARNING, reason=repr(error))
            time.sleep(_SECONDS)
