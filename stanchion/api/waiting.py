"""Waiting for jobs without holding a thread or a database connection."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing, suppress
from typing import Annotated, Any

from anyio import to_thread
from fastapi import Query, Request, Response
from pydantic import BaseModel

from stanchion.errors import Unavailable
from stanchion.schemas.jobs import Job, Progress
from stanchion.services.context import Backend
from stanchion.services.jobs import get_job
from stanchion.services.lifecycle import progress_of
from stanchion.storage.records import age_of

Wait = Annotated[float, Query(ge=0, le=3600, description="Answer when the job ends, or after this many seconds.")]

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 0.5


class Watcher:
    """One query serves all who wait. It runs at once when a job ends in this process, and often in any case."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._followers: dict[asyncio.Queue[Progress | None], Progress] = {}
        self._poked = asyncio.Event()
        self._is_closed = False

    async def run(self) -> None:
        loop = asyncio.get_running_loop()

        def poke() -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._poked.set)

        self._backend.changed = poke
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(pause(last.id for last in self._followers.values())):
                    await self._poked.wait()
            self._poked.clear()
            try:
                await self._look()
            except Unavailable:
                await asyncio.sleep(1)

    async def follow(self, job: Job) -> AsyncGenerator[Progress]:
        """Each change in the job, until it ends or is deleted, or the service stops."""
        if job.status.ended or self._is_closed:
            return
        queue = asyncio.Queue[Progress | None]()
        self._followers[queue] = Progress(id=job.id, status=job.status, progress=job.progress)
        self._poked.set()
        try:
            while state := await queue.get():
                yield state
                if state.status.ended:
                    return
        finally:
            del self._followers[queue]

    def close(self) -> None:
        self._is_closed = True
        for queue in self._followers:
            queue.put_nowait(None)

    async def _look(self) -> None:
        if followers := dict(self._followers):
            states = await to_thread.run_sync(progress_of, self._backend, {last.id for last in followers.values()})
            for queue, last in followers.items():
                if queue in self._followers and (state := states.get(last.id)) != last:
                    queue.put_nowait(state)
                    self._followers[queue] = state or last


def pause(jobs: Iterable[str]) -> float | None:
    """Between looks at these jobs: a twentieth of the youngest one's age, so that a long wait costs little."""
    ages = [age_of(id) for id in jobs]
    return min(max(min(ages) / 20, _SHORTEST_PAUSE), _LONGEST_PAUSE) if ages else None


def follow(request: Request, job: Job) -> aclosing[AsyncGenerator[Progress]]:
    watcher: Watcher = request.app.state.watcher
    return aclosing(watcher.follow(job))


async def waited[J: Job](request: Request, job: J, wait: float, reread: Any = get_job) -> J:
    """The job once it has ended, or as it stands after `wait` seconds. `reread(context, id)` gives it afresh."""
    if not wait or job.status.ended:
        return job
    with suppress(TimeoutError):
        async with asyncio.timeout(wait), follow(request, job) as changes:
            async for _ in changes:
                pass
    with suppress(Unavailable):  # the job is accepted, and its sender must learn its id
        job = await to_thread.run_sync(reread, request.state.context, job.id)
    return job


def accepted(response: Response, job: Job, location: str) -> None:
    response.status_code = 201 if job.status.ended else 202
    response.headers["Location"] = location


def created(model: type[BaseModel]) -> dict[int | str, dict[str, Any]]:
    """For the `responses` of a route that makes a job, and whose own status code is 202."""
    return {201: {"model": model, "description": "The job has ended."}, 202: {"description": "The job is under way."}}
