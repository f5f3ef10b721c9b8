"""The inside of a job process: it takes jobs from a pipe, one after another, and reports on each.

In:  {"settings": ...} once, then {"job_id", "attempt", "project", "cores", "request_id"} for each job.
Out: {"progress": share} now and then, and last {"result": JSON text}, {"error": ...} or {"retry": reason}.
"""

import gc
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from logging import ERROR
from multiprocessing.connection import Connection
from threading import Lock
from typing import Any

from sqlalchemy import select

from stanchion.errors import StanchionError, Unavailable
from stanchion.logs import configure_logs, log, logging_with
from stanchion.services.context import Backend, Context
from stanchion.services.jobs import Work
from stanchion.services.kinds import KINDS
from stanchion.services.records import missing
from stanchion.settings import Settings
from stanchion.stan_models.fit import Machine, warm_up
from stanchion.storage.records import JobRecord

type Message = dict[str, Any]

_NICENESS = 5  # so that the API answers first when the cores are busy
_REPORT_SECONDS = 0.1


def main(pipe: Connection) -> None:
    warm_up()
    backend = Backend(Settings(**json.loads(pipe.recv_bytes())["settings"]))
    configure_logs(backend.settings)
    gc.freeze()
    os.nice(_NICENESS)
    sending = Lock()

    def send(message: Message) -> None:
        with sending:
            pipe.send_bytes(json.dumps(message, default=str).encode())

    while True:
        job = json.loads(pipe.recv_bytes())
        machine = Machine(backend.settings.home / "cache", job["cores"], _reporter(send))
        work = Work(Context(backend, job["project"], job["request_id"]), machine, job["job_id"], job["attempt"])
        with logging_with(job_id=work.job_id, request_id=job["request_id"]):
            send(_outcome(work))


def _reporter(send: Callable[[Message], None]) -> Callable[[float], None]:
    last = time.monotonic()

    def report(share: float) -> None:
        nonlocal last
        if time.monotonic() - last > _REPORT_SECONDS:
            last = time.monotonic()
            send({"progress": float(share)})

    return report


def _outcome(work: Work) -> Message:
    try:
        with work.context.read() as session:
            job = session.execute(select(JobRecord.kind, JobRecord.request).where(JobRecord.id == work.job_id)).first()
        if job is None:
            raise missing("job", work.job_id)
        kind = KINDS[job.kind]
        return {"result": kind.run(work, kind.request.model_validate_json(job.request)).model_dump_json()}
    except StanchionError as error:
        if isinstance(error, Unavailable) and error.code != "storage_full":
            return {"retry": error.detail}
        return {"error": error.as_failure()}
    except MemoryError:
        return {"error": {"code": "memory_limit", "detail": "The job needs more memory than the machine has."}}
    except Exception as error:
        log("job_crashed", ERROR, cause=error)
        detail = f"The job met a fault in Stanchion ({type(error).__name__}). The log has it under the job's id."
        return {"error": {"code": "internal_error", "detail": detail}}


if __name__ == "__main__":
    connection = Connection(int(sys.argv[1]))
    os.set_inheritable(connection.fileno(), False)
    with suppress(EOFError, ConnectionError):  # the worker is gone
        main(connection)
