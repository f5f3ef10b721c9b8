"""Requests that are safe to repeat, errors as exceptions, and waiting for jobs."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from time import sleep
from typing import Any

import httpx
from pydantic import BaseModel
from tqdm import tqdm

from stanchion import errors
from stanchion.schemas.jobs import Status

type Json = dict[str, Any]

_BY_STATUS: dict[int, type[errors.StanchionError]] = {
    400: errors.InvalidInput,
    401: errors.Unauthorized,
    403: errors.Forbidden,
    404: errors.NotFound,
    409: errors.Conflict,
    413: errors.TooLarge,
    422: errors.InvalidInput,
    429: errors.QueueFull,
    502: errors.Unavailable,
    503: errors.Unavailable,
    504: errors.Unavailable,
}
_BY_CODE: dict[str, type[errors.StanchionError]] = {error.code: error for error in _BY_STATUS.values()} | {
    error.code: error for error in (errors.FormulaError, errors.PriorError, errors.DataError, errors.SamplingError)
}
_PASSING = {429, 502, 503, 504}
_BAR = {"delay": 0.5, "mininterval": 0.1}  # seconds: a quick job shows no bar


def parse[Reply: BaseModel](schema: type[Reply], reply: Json) -> Reply:
    """A later service may send more fields."""
    return schema.model_validate(reply, extra="ignore")


class Connection:
    def __init__(self, http: httpx.Client, retries: int, progress: bool) -> None:
        self.http, self.retries, self.progress = http, retries, progress

    def send(self, method: str, path: str, query: Mapping[str, Any] | None = None, **content: Any) -> httpx.Response:
        """Every try has the same Idempotency-Key, so one whose reply was lost creates nothing twice."""
        headers = {"Idempotency-Key": str(uuid.uuid4())} if method == "POST" else {}
        params = {name: value for name, value in (query or {}).items() if value is not None}
        for attempt in range(self.retries + 1):
            last, pause = attempt == self.retries, min(0.25 * 2**attempt, 10)
            try:
                reply = self.http.request(method, path, params=params, headers=headers, **content)
            except httpx.TransportError as error:
                if last or isinstance(error, httpx.UnsupportedProtocol):
                    detail = f"No service answers at {self.http.base_url} ({error}). Is `stanchion serve` running?"
                    raise errors.Unavailable(detail, code="unreachable") from error
            else:
                if reply.is_success:
                    return reply
                if last or reply.status_code not in _PASSING:
                    break
                if (asked := reply.headers.get("Retry-After", "")).isdecimal():
                    pause = min(int(asked), 60)
            sleep(pause)
        raise _refusal(reply)

    def get(self, path: str, **query: Any) -> Json:
        reply: Json = self.send("GET", path, query).json()
        return reply

    def post(self, path: str, body: Mapping[str, Any]) -> Json:
        reply: Json = self.send("POST", path, json=body).json()
        return reply

    def run(self, path: str, body: Mapping[str, Any]) -> Json:
        """Post a request, and wait for its result if it becomes a job."""
        reply = self.send("POST", path, json=body)
        job: Json = reply.json()
        if reply.status_code == httpx.codes.OK:
            return job
        with self.cancelling(job["id"]):
            return self.wait(job, reply.headers["Location"])

    def worked_out(self, path: str, query: Mapping[str, Any]) -> httpx.Response:
        """Read something that answers 202 with a job for as long as it waits on one."""
        while (reply := self.send("GET", path, query)).status_code == httpx.codes.ACCEPTED:
            job = reply.json()
            self.wait(job, f"/v1/jobs/{job['id']}")
        return reply

    @contextmanager
    def cancelling(self, job: str) -> Iterator[None]:
        """An interrupt within the block cancels the job."""
        try:
            yield
        except KeyboardInterrupt:
            with suppress(httpx.TransportError):
                self.http.post(f"/v1/jobs/{job}/cancel")
            raise

    def wait(self, job: Json, location: str) -> Json:
        """The job as it is read at its location once it has succeeded; otherwise its error is raised."""
        layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
        with tqdm(total=1, bar_format=layout, leave=False, miniters=0, disable=not self.progress, **_BAR) as bar:
            while not Status(job["status"]).ended:
                bar.set_description_str(f"{job['kind']}: {job['status']}", refresh=False)
                bar.update(job["progress"] - bar.n)
                job = self.get(location, wait=1 if self.progress else 20)
        if job["status"] == Status.CANCELLED:
            raise errors.Conflict(f"The {job['kind']} {job['id']} was cancelled.", code="cancelled")
        if job["status"] == Status.FAILED:
            raise _error(job["error"], errors.StanchionError)
        return job


def _refusal(reply: httpx.Response) -> errors.StanchionError:
    if reply.headers.get("Content-Type", "").startswith("application/problem+json"):
        problem = {name: value for name, value in reply.json().items() if name not in ("type", "title")}
    else:  # from a proxy, or from something that is not this service
        detail = f"{reply.url.copy_with(query=None)} answered {reply.status_code} {reply.reason_phrase}."
        problem = {"code": "unexpected_reply", "detail": detail, "status": reply.status_code}
    return _error(problem, _BY_STATUS.get(reply.status_code, errors.StanchionError))


def _error(problem: Json, otherwise: type[errors.StanchionError]) -> errors.StanchionError:
    return _BY_CODE.get(problem.get("category") or problem["code"], otherwise)(**problem)
