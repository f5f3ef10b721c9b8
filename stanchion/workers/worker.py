"""A worker: it claims jobs as its cores allow, and runs each in a warm process."""

import time
from collections.abc import Callable
from logging import ERROR
from threading import BoundedSemaphore, Event, Lock, Thread

from stanchion.errors import NotFound, Unavailable
from stanchion.logs import log
from stanchion.services import lifecycle, sweeping, webhooks
from stanchion.services.context import Backend, Context
from stanchion.services.fits import get_fit
from stanchion.workers.attempt import Attempt
from stanchion.workers.process import JobProcess
from stanchion.workers.resources import usable_cores, usable_memory
from stanchion.workers.shares import Share, on_offer

_POLL_SECONDS = 1  # a job whose announcement was lost waits no longer than this
_SWEEP_SECONDS = 900
_IDLE_SECONDS = 600
_IDLE_BYTES = 768 * 2**20  # a process that holds more after a job is replaced
_SENDERS = 8


class Worker:
    def __init__(self, backend: Backend, first: JobProcess) -> None:
        settings = backend.settings
        self._backend = backend
        self._cores = settings.cores or usable_cores()
        self._memory_limit = settings.max_job_bytes or usable_memory() * 3 // 4
        self._lock = Lock()
        self._idle = [(self._introduce(first), time.monotonic())]
        self._computing: set[Attempt] = set()
        self._in_hand: dict[Attempt, Thread] = {}
        self._senders = BoundedSemaphore(_SENDERS)
        self._woken, self._stopping, self._abort = Event(), Event(), Event()
        self._dispatcher = Thread(target=self._dispatch, daemon=True)

    def start(self) -> None:
        self._dispatcher.start()
        retention = 86400 * (self._backend.settings.retention_days or 1)
        chores = (
            (self._free_expired, _POLL_SECONDS),
            (self._send_webhooks, _POLL_SECONDS / 2),
            (self._keep_one_warm, _POLL_SECONDS),
            (lambda: sweeping.expire(self._backend), min(max(retention / 10, _POLL_SECONDS), _SWEEP_SECONDS)),
            (lambda: sweeping.remove_orphans(self._backend), _SWEEP_SECONDS),
        )
        self._chores = [Thread(target=self._repeat, args=chore, daemon=True) for chore in chores]
        for thread in self._chores:
            thread.start()
        log("worker_started", cores=self._cores, memory_limit=self._memory_limit)

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Give running jobs a little while to end, and hand the rest back to the queue."""
        self._stopping.set()
        self.wake()
        self._dispatcher.join()
        with self._lock:
            threads = [*self._in_hand.values(), *self._chores]
        for seconds in (self._backend.settings.shutdown_seconds, 5):
            deadline = time.monotonic() + seconds
            for thread in threads:
                thread.join(max(0, deadline - time.monotonic()))
            self._abort.set()
        for process, _ in self._idle:
            process.kill()
        log("worker_stopped")

    def _dispatch(self) -> None:
        while not self._stopping.is_set():
            self._woken.clear()
            _survive(self._claim_all)
            self._woken.wait(_POLL_SECONDS)

    def _claim_all(self) -> None:
        for long in (False, True):
            while not self._stopping.is_set():
                with self._lock:
                    running = [Share(attempt.cores, attempt.is_long) for attempt in self._computing]
                cores = on_offer(self._cores, running, long=long)
                if not (cores and (claim := lifecycle.claim(self._backend, long=long))):
                    break
                process = self._take_process()
                attempt = Attempt(
                    self._backend, claim, process, min(cores, claim.cores), self._memory_limit, self._abort
                )
                thread = Thread(target=self._run, args=[attempt], daemon=True)
                with self._lock:
                    self._computing.add(attempt)
                    self._in_hand[attempt] = thread
                thread.start()

    def _run(self, attempt: Attempt) -> None:
        def computed() -> None:
            keep = attempt.is_reusable and attempt.process.memory(with_children=False) < _IDLE_BYTES
            if not keep:
                attempt.process.kill()
            with self._lock:
                self._idle += [(attempt.process, time.monotonic())] if keep else []
                self._computing.remove(attempt)

        _survive(lambda: attempt.run(computed))
        with self._lock:
            del self._in_hand[attempt]
        self.wake()

    def _take_process(self) -> JobProcess:
        """Take the idle process that was used last, since its caches are the warmest."""
        with self._lock:
            while self._idle:
                process, _ = self._idle.pop()
                if process.is_alive:
                    return process
                process.kill()
        return self._introduce(JobProcess())

    def _introduce(self, process: JobProcess) -> JobProcess:
        process.send({"settings": self._backend.settings.model_dump(mode="json")})
        return process

    def _keep_one_warm(self) -> None:
        """Keep a process ready for the next short job, and end others that have long been idle."""
        with self._lock:
            if len(self._idle) > 1 and time.monotonic() - self._idle[0][1] > _IDLE_SECONDS:
                self._idle.pop(0)[0].kill()
            if not self._idle and all(attempt.is_long for attempt in self._computing):
                self._idle.append((self._introduce(JobProcess()), time.monotonic()))

    def _free_expired(self) -> None:
        with self._lock:
            own = [attempt.claim.job_id for attempt in self._in_hand]
        lifecycle.free_expired(self._backend, own)

    def _send_webhooks(self) -> None:
        """Send several webhooks at a time, so that a slow receiver does not hold up the others."""
        while not self._stopping.is_set() and (delivery := webhooks.take_due(self._backend)):
            self._senders.acquire()
            Thread(target=self._send, args=[delivery], daemon=True).start()

    def _send(self, delivery: webhooks.Delivery) -> None:
        def send() -> None:
            fit = get_fit(Context(self._backend, delivery.project), delivery.job_id)
            webhooks.deliver(self._backend, delivery, fit.model_dump(mode="json"))

        _survive(send)
        self._senders.release()

    def _repeat(self, chore: Callable[[], None], seconds: float) -> None:
        _survive(chore)
        while not self._stopping.wait(seconds):
            _survive(chore)


def _survive(step: Callable[[], None]) -> None:
    """A worker outlives any one failure. An outage was logged where it was met, and a deleted job needs nothing."""
    try:
        step()
    except (Unavailable, NotFound):
        pass
    except Exception as error:
        log("worker_error", ERROR, cause=error)
