"""Deleting and sweeping, on SQLite and on Postgres."""

import pytest
from sqlalchemy import update

from stanchion.errors import Conflict
from stanchion.migrations.upgrade import upgrade
from stanchion.schemas.predictions import PredictionRequest
from stanchion.schemas.results import Health
from stanchion.schemas.tables import ReadOptions
from stanchion.services import aliases, datasets, fits, jobs, lifecycle, sweeping
from stanchion.services.context import Backend
from stanchion.services.deletion import delete_dataset, delete_job
from stanchion.services.records import Paging
from stanchion.settings import Settings
from stanchion.storage.files import dataset_key, draws_key
from stanchion.storage.records import DatasetRecord, JobRecord, new_id
from tests.requests import as_csv, records

READER = jobs.JobKind("reader", Health, Health, lambda work, request: request)


@pytest.fixture
def uploaded(context, tmp_path):
    (tmp_path / "table.csv").write_bytes(as_csv(records()))
    return datasets.upload_dataset(context, tmp_path / "table.csv", None, ReadOptions()).id


def stored(context):
    """The ids that have a row, and those that have a file."""
    rows = [*jobs.list_jobs(context, Paging()).rows, *datasets.list_datasets(context, Paging()).rows]
    names = [*context.files.names("draws"), *context.files.names("datasets")]
    return {row.id for row in rows}, {name.partition(".")[0] for name in names}


def test_a_fit_takes_its_files_its_own_jobs_and_its_inline_data(context, queue, finish):
    id = queue()
    finish()
    jobs.submit(context, READER, Health(status=""), fits=[id])
    delete_job(context, id)
    assert stored(context) == (set(), set())


def test_inline_data_stay_for_another_fit_that_uses_them(context, queue):
    first = queue()
    dataset = fits.get_fit(context, first).dataset
    second = queue(data=None, dataset=dataset)
    delete_job(context, first)
    assert stored(context) == ({second, dataset}, {dataset})
    delete_job(context, second)
    assert stored(context) == (set(), set())


def test_a_data_set_stays_while_a_fit_uses_it(context, queue, uploaded):
    id = queue(data=None, dataset=uploaded)
    with pytest.raises(Conflict, match=id):
        delete_dataset(context, uploaded)
    delete_job(context, id)
    assert stored(context) == ({uploaded}, {uploaded})
    delete_dataset(context, uploaded)
    assert stored(context) == (set(), set())


@pytest.mark.parametrize("in_baseline", [False, True])
def test_a_data_set_stays_until_a_prediction_for_it_ends(backend, context, queue, uploaded, in_baseline):
    def predict(dataset):
        request = {"baseline": {"dataset": dataset}} if in_baseline else {"dataset": dataset}
        return jobs.submit(context, READER, PredictionRequest.model_validate(request)).id

    owner = queue()
    inline = fits.get_fit(context, owner).dataset
    waiting = {predict(dataset): dataset for dataset in (uploaded, inline)}
    delete_job(context, owner)
    backend.settings = backend.settings.model_copy(update={"retention_days": 1e-9})
    sweeping.expire(backend)
    for job, dataset in waiting.items():
        with pytest.raises(Conflict, match=job):
            delete_dataset(context, dataset)
        jobs.cancel_job(context, job)
        delete_dataset(context, dataset)
    assert stored(context) == (set(waiting), set())


def test_a_fit_stays_while_an_alias_or_a_comparison_needs_it(backend, context, queue, finish):
    ids = [queue(alias="best"), queue()]
    assert [finish(), finish()] == ids
    comparison = jobs.submit(context, READER, Health(status=""), fits=ids).id
    with pytest.raises(Conflict, match="best"):
        delete_job(context, ids[0])
    aliases.delete_alias(context, "best")
    with pytest.raises(Conflict, match=comparison):
        delete_job(context, ids[0])
    lifecycle.succeed(backend, lifecycle.claim(backend, long=False), '{"status": "kept"}')
    delete_job(context, ids[0])
    assert jobs.result_of(context, READER, comparison).status == "kept"


def test_a_fit_deleted_as_it_runs_leaves_no_file(backend, context, queue, finish):
    id, claim = queue(), lifecycle.claim(backend, long=False)
    delete_job(context, id)
    finish(claim)
    assert stored(context) == (set(), set())


def test_retention_spares_what_is_new_or_needed(backend, context, queue, finish, uploaded):
    old, aliased, needed = (queue(alias=alias) for alias in (None, "best", None))
    old_data = fits.get_fit(context, old).dataset
    assert [finish(), finish(), finish()] == [old, aliased, needed]
    with context.write() as session:
        session.execute(update(JobRecord).values(ended_at=0))
        session.execute(update(DatasetRecord).values(created_at=0))
    assert queue() == finish()
    jobs.submit(context, READER, Health(status=""), fits=[needed])
    rows, files = stored(context)
    sweeping.expire(backend)
    assert stored(context) == (rows, files)
    backend.settings = backend.settings.model_copy(update={"retention_days": 30})
    sweeping.expire(backend)
    assert stored(context) == (rows - {old, old_data, uploaded}, files - {old, old_data, uploaded})


def test_only_files_that_no_row_names_are_swept(backend, context, queue, finish, tmp_path):
    done, running, arriving = queue(), queue(), new_id()
    finish()
    lifecycle.claim(backend, long=False)
    orphans = [draws_key(done, 7), draws_key(new_id(), 1), dataset_key("0" * 24)]
    for key in (*orphans, draws_key(running, 1), dataset_key(arriving), "draws/notes.txt"):
        with backend.files.writing(key) as path:
            path.touch()

    def keys():
        return {f"{folder}/{name}" for folder in ("draws", "datasets") for name in backend.files.names(folder)}

    before = keys()
    stranger = Backend(Settings(home=tmp_path / "other", storage_url=str(backend.settings.home / "files")))
    upgrade(stranger.database)
    sweeping.remove_orphans(stranger)
    stranger.close()
    assert keys() == before
    sweeping.remove_orphans(backend)
    assert keys() == before - set(orphans)
