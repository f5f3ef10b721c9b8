"""The states of a job, on SQLite and on Postgres."""

from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import update

from stanchion.schemas.jobs import Failure
from stanchion.schemas.results import Health
from stanchion.services import jobs, lifecycle
from stanchion.services.aliases import get_alias
from stanchion.services.context import Context
from stanchion.storage.records import JobRecord, Now

ECHO = jobs.JobKind("echo", Health, Health, lambda work, request: request)
REQUEST = Health(status="a")


def shift(backend, **seconds_ago):
    with backend.database.write(None) as session:
        session.execute(update(JobRecord).values({name: Now() - ago for name, ago in seconds_ago.items()}))


def test_racing_workers_claim_each_job_once(backend, context):
    ids = [jobs.submit(context, ECHO, Health(status=str(n))).id for n in range(30)]
    with ThreadPoolExecutor(6) as pool:
        claimed = pool.map(lambda _: list(iter(lambda: lifecycle.claim(backend, long=False), None)), range(6))
    assert sorted(claim.job_id for claims in claimed for claim in claims) == ids


def test_short_and_long_jobs_wait_in_their_own_lines(backend, context):
    ids = [jobs.submit(context, ECHO, Health(status=str(n)), long=n < 2).id for n in range(4)]
    claimed = [lifecycle.claim(backend, long=long).job_id for long in (False, True, False, True)]
    assert claimed == [ids[2], ids[0], ids[3], ids[1]]


def test_an_attempt_that_lost_its_lease_changes_nothing(backend, context, queue, finish):
    id, stale = queue(), lifecycle.claim(backend, long=False)
    lifecycle.free_expired(backend, [])
    assert lifecycle.heartbeat(backend, stale, 0.5)
    shift(backend, lease_until=1)
    lifecycle.free_expired(backend, [])
    fresh = lifecycle.claim(backend, long=False)
    assert not lifecycle.heartbeat(backend, stale, 0.9)
    finish(stale)
    assert (jobs.get_job(context, id).status, backend.files.names("draws")) == ("running", [])
    finish(fresh)
    lifecycle.fail(backend, fresh, Failure(code="late", detail=""))
    assert (jobs.get_job(context, id).status, backend.files.names("draws")) == ("succeeded", [f"{id}.2.nc"])


def test_a_job_that_keeps_killing_workers_fails_but_one_handed_back_does_not(backend, context):
    id = jobs.submit(context, ECHO, REQUEST).id
    for _ in range(5):
        lifecycle.release(backend, lifecycle.claim(backend, long=False))
    for _ in range(3):
        lifecycle.lose(backend, lifecycle.claim(backend, long=False), "it crashed")
    job = jobs.get_job(context, id)
    assert (job.status, job.attempt, job.error.code) == ("failed", 8, "job_lost")


def test_a_cancelled_job_stays_cancelled(backend, context, queue, finish):
    id, claim = queue(), lifecycle.claim(backend, long=False)
    jobs.cancel_job(context, id)
    finish(claim)
    assert (jobs.get_job(context, id).status, backend.files.names("draws")) == ("cancelled", [])


def test_an_equal_request_finds_its_job_and_result_again(backend, context):
    with ThreadPoolExecutor(6) as pool:
        (id,) = set(pool.map(lambda _: jobs.submit(context, ECHO, REQUEST).id, range(6)))
    lifecycle.succeed(backend, lifecycle.claim(backend, long=False), REQUEST.model_dump_json())
    assert jobs.result_of(context, ECHO, jobs.submit(context, ECHO, REQUEST).id) == REQUEST
    assert jobs.submit(context, ECHO, Health(status="b")).id != id
    assert jobs.find(Context(backend, "theirs"), ECHO, REQUEST) is None


def test_a_failure_is_shown_for_a_while_and_then_tried_afresh(backend, context):
    jobs.submit(context, ECHO, REQUEST)
    lifecycle.fail(backend, lifecycle.claim(backend, long=False), Failure(code="broken", detail=""))
    assert jobs.submit(context, ECHO, REQUEST).status == "failed"
    shift(backend, ended_at=100)
    assert jobs.submit(context, ECHO, REQUEST).status == "queued"


def test_an_alias_does_not_go_back_to_an_earlier_fit_that_ends_later(backend, context, queue, finish):
    ids = [queue(alias="best") for _ in range(2)]
    for claim in reversed([lifecycle.claim(backend, long=False) for _ in ids]):
        finish(claim)
    assert [move.fit for move in get_alias(context, "best").history] == [ids[1]]
