"""Data sets: a user's table, read once and stored as Parquet."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import file_digest
from pathlib import Path

from sqlalchemy import select

from stanchion.errors import InvalidInput, NotFound
from stanchion.schemas.datasets import Dataset, UploadOptions
from stanchion.schemas.results import Page
from stanchion.schemas.tables import ColumnInfo, ReadOptions
from stanchion.services.aliases import fit_job
from stanchion.services.cache import Cache
from stanchion.services.context import Context, Idempotency
from stanchion.services.records import Paging, by_id, missing, moment, page, remember, repeated
from stanchion.settings import Settings
from stanchion.storage.files import dataset_key
from stanchion.storage.records import DatasetRecord, FitRecord, new_id
from stanchion.storage.tables import read_stored_table, write_stored_table
from stanchion.tables.limits import TableLimits
from stanchion.tables.read import from_records, read_table
from stanchion.tables.table import Table

TABLES = Cache[Table](count=32, size=256 * 2**20, size_of=lambda table: int(table.frame.estimated_size()))


def read_options(context: Context, asked: UploadOptions) -> ReadOptions:
    """The options that were asked for, with the rest taken from the upload that `like` names."""
    given = asked.model_dump(exclude={"like"}, exclude_defaults=True)
    if asked.like is None:
        return ReadOptions(**given)
    with context.read() as session:
        try:
            record = by_id(session, DatasetRecord, asked.like, "data set")
        except NotFound:
            try:
                fit = session.get_one(FitRecord, fit_job(session, asked.like).id)
            except NotFound:
                raise missing("data set, fit or alias", asked.like) from None
            record = by_id(session, DatasetRecord, fit.dataset_id, "data set")
        return _show(record).read_options.model_copy(update=given)


def upload_dataset(context: Context, path: Path, name: str | None, options: ReadOptions) -> Dataset:
    if context.idempotency is not None:
        with path.open("rb") as file:
            fingerprint = context.idempotency.fingerprint + file_digest(file, "sha256").hexdigest()
        context = replace(context, idempotency=Idempotency(context.idempotency.key, fingerprint))
    table = read_table(path, options, _limits(context.settings))
    record = store_table(context, table, name=name, inline=False)
    skipped = [own.model_dump() for own in table.skipped]
    record.reading = {"read_options": options.model_dump(exclude_defaults=True), "skipped": skipped}
    remember(context, record)
    try:
        with context.write() as session:
            if earlier := repeated(context, session, DatasetRecord):
                return _show(earlier)
            session.add(record)
    finally:
        discard_unless_added(context, record)
    return _show(record)


def store_table(context: Context, table: Table, *, name: str | None, inline: bool) -> DatasetRecord:
    """Write the file, and return the row that the caller is to add."""
    columns = [column.info.model_dump() for column in table.columns]
    record = DatasetRecord(id=new_id(), name=name, rows=table.rows, columns=columns, inline=inline)
    with context.files.writing(dataset_key(record.id)) as path:
        write_stored_table(path, table)
    TABLES.get(record.id, lambda: table)
    return record


def discard_unless_added(context: Context, record: DatasetRecord) -> None:
    """A row that reached the database keeps its file, since even a commit that raised may have taken effect."""
    if record.project is None:
        remove_table(context, record.id)


def remove_table(context: Context, id: str) -> None:
    TABLES.forget(id)
    context.files.remove(dataset_key(id))


def get_dataset(context: Context, id: str) -> Dataset:
    with context.read() as session:
        return _show(by_id(session, DatasetRecord, id, "data set"))


def list_datasets(context: Context, paging: Paging) -> Page[Dataset]:
    return page(context, select(DatasetRecord), DatasetRecord.id, paging, _show)


def load_table(
    context: Context, dataset: str | None = None, data: Sequence[Mapping[str, object]] | None = None
) -> Table:
    """The table that a request names, or holds."""
    if data is not None and dataset is None:
        return from_records(data, _limits(context.settings))
    if data is not None or dataset is None:
        raise InvalidInput("Send either `dataset`, the id of an upload, or `data`, the rows as records.")
    with context.read() as session:
        by_id(session, DatasetRecord, dataset, "data set")

    def read() -> Table:
        with context.files.reading(dataset_key(dataset)) as path:
            return read_stored_table(path)

    return TABLES.get(dataset, read)


def _limits(settings: Settings) -> TableLimits:
    return TableLimits(settings.max_rows, settings.max_columns, settings.max_cells, settings.max_unpacked_bytes)


def _show(record: DatasetRecord) -> Dataset:
    return Dataset(
        id=record.id,
        name=record.name,
        rows=record.rows,
        columns=[ColumnInfo(**column) for column in record.columns],
        inline=record.inline,
        **(record.reading or {}),
        created_at=moment(record.created_at),
    )
