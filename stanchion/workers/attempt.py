"""See one attempt at a job through: keep its lease, hold it to its limits, and record how it ends."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Event

from stanchion.errors import Unavailable
from stanchion.logs import log, logging_with
from stanchion.schemas.jobs import Failure
from stanchion.services import lifecycle
from stanchion.services.context import Backend
from stanchion.services.lifecycle import Claim
from stanchion.workers.process import JobProcess, ProcessLost

_TICK = 0.25  # between heartbeats, each of which also learns of a cancellation
_OUTAGE_SECONDS = 600

type Ending = Callable[[], None]


@dataclass(eq=False)
class Attempt:
    backend: Backend
    claim: Claim
    process: JobProcess
    cores: int
    memory_limit: int
    abort: Event  # the worker is stopping, and can wait no longer
    began: float = field(default_factory=time.monotonic)
    is_reusable: bool = False  # the process is idle and sound

    @property
    def is_long(self) -> bool:
        return self.claim.long or time.monotonic() - self.began > self.backend.settings.short_job_seconds

    def run(self, computed: Callable[[], None]) -> None:
        """`computed` is called once the process and the cores are free, before the end is recorded."""
        claim = self.claim
        with logging_with(job_id=claim.job_id, request_id=claim.request_id, attempt=claim.attempt):
            log("job_started", kind=claim.kind, cores=self.cores)
            try:
                ending = self._watch()
            except ProcessLost as lost:
                ending = partial(lifecycle.lose, self.backend, claim, str(lost))
            finally:
                computed()
            self._persist(ending)
            self.backend.changed()
            self._persist(partial(lifecycle.discard_files, self.backend, claim))

    def _watch(self) -> Ending:
        backend, claim = self.backend, self.claim
        self.process.send({**vars(claim), "cores": self.cores})
        progress, next_tick = 0.0, time.monotonic() + _TICK
        while True:
            match self.process.receive(max(0, next_tick - time.monotonic())):
                case {"progress": share}:
                    progress = max(progress, min(share, 0.99))
                case {"result": result}:
                    self.is_reusable = True
                    return partial(lifecycle.succeed, backend, claim, result)
                case {"error": error}:
                    self.is_reusable = error["code"] not in ("internal_error", "memory_limit")
                    return partial(lifecycle.fail, backend, claim, Failure(**error))
                case {"retry": reason}:
                    self.is_reusable = True
                    self._await_recovery()
                    return partial(lifecycle.lose, backend, claim, reason[0].lower() + reason[1:].partition(".")[0])
            if time.monotonic() >= next_tick:
                if ending := self._tick(progress):
                    return ending
                next_tick = time.monotonic() + _TICK

    def _tick(self, progress: float) -> Ending | None:
        backend, claim = self.backend, self.claim
        if self.abort.is_set():
            return partial(lifecycle.release, backend, claim)
        if failure := self._past_limit():
            return partial(lifecycle.fail, backend, claim, failure)
        with suppress(Unavailable):  # the work goes on while the database is away
            if not lifecycle.heartbeat(backend, claim, progress):
                return partial(log, "job_stopped")
        return None

    def _past_limit(self) -> Failure | None:
        seconds = self.backend.settings.max_job_seconds
        advice = "Try a simpler model or fewer draws, or ask the operator to raise"
        if time.monotonic() - self.began > seconds:
            detail = f"The job ran past the limit of {seconds:g} seconds. {advice} STANCHION_MAX_JOB_SECONDS."
            return Failure(code="time_limit", detail=detail)
        if self.process.memory(with_children=True) > self.memory_limit:
            detail = (
                f"The job took more than the limit of {self.memory_limit:,} bytes. {advice} STANCHION_MAX_JOB_BYTES."
            )
            return Failure(code="memory_limit", detail=detail)
        return None

    def _await_recovery(self) -> None:
        """Hold a job that the database or the storage failed until they work again, so an outage costs one attempt."""
        deadline = time.monotonic() + _OUTAGE_SECONDS
        while time.monotonic() < deadline and not self.abort.wait(2 * _TICK):
            with suppress(Unavailable):
                if lifecycle.heartbeat(self.backend, self.claim, 0):
                    self.backend.files.check()
                return

    def _persist(self, step: Ending) -> None:
        """If the worker stops first, the lease runs out and the job is run again."""
        while True:
            try:
                return step()
            except Unavailable:
                if self.abort.wait(2 * _TICK):
                    return None
