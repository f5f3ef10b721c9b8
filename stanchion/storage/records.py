"""The database's tables. Times are seconds since 1970 on the database's own clock."""

import re
import secrets
import time
from typing import Any, ClassVar

from sqlalchemy import JSON, Double, ForeignKey, Index, MetaData, Text
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
from sqlalchemy.sql.functions import FunctionElement

REVISION = "2"  # of the last migration
DEFAULT_PROJECT = "default"

type Json = dict[str, Any]


def new_id() -> str:
    """Ids sort by age. Until the year 2112 they start with 0, which no alias does."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(5)}"


def is_id(text: str) -> bool:
    return re.fullmatch(r"[0-9][0-9a-f]{23}", text) is not None


def age_of(id: str) -> float:
    return time.time() - int(id[:14], 16) / 1e6


class Now(FunctionElement[float]):
    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _now_in_sqlite(*_: object, **__: object) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"


@compiles(Now, "postgresql")
def _now_in_postgres(*_: object, **__: object) -> str:
    return "CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS DOUBLE PRECISION)"


class Record(DeclarativeBase):
    metadata = MetaData(naming_convention={"fk": "fk_%(table_name)s_%(column_0_name)s", "pk": "pk_%(table_name)s"})
    type_annotation_map: ClassVar = {str: Text, float: Double, Json: JSON(none_as_null=True)}


class Owned:
    """A row of one project. A project's session sees no other rows, and stamps those that it adds."""

    project: Mapped[str] = mapped_column()


class Created(Owned):
    """What a POST made, with the `Idempotency-Key` that came with it and a hash of the request."""

    id: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[float] = mapped_column(default=Now())
    idempotency_key: Mapped[str | None]
    fingerprint: Mapped[str | None]


class InstallationRecord(Record):
    """Its one id names the folder of this database's files, so that no other database ever sweeps them."""

    __tablename__ = "installation"

    id: Mapped[str] = mapped_column(primary_key=True)


class KeyRecord(Record):
    __tablename__ = "keys"
    __table_args__ = (Index("keys_by_hash", "hash", unique=True),)

    id: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]
    name: Mapped[str]
    hash: Mapped[str]
    created_at: Mapped[float] = mapped_column(default=Now())
    revoked_at: Mapped[float | None]


class DatasetRecord(Created, Record):
    __tablename__ = "datasets"
    __table_args__ = (
        Index("datasets_by_project", "project", "id"),
        Index("datasets_by_idempotency_key", "project", "idempotency_key", unique=True),
    )

    name: Mapped[str | None]
    rows: Mapped[int]
    columns: Mapped[list[Json]] = mapped_column(JSON)
    inline: Mapped[bool]
    reading: Mapped[Json | None]  # the options of the upload, and the rows that were skipped


class JobRecord(Created, Record):
    __tablename__ = "jobs"
    __table_args__ = (
        Index("jobs_by_project", "project", "id"),
        Index("jobs_by_kind", "project", "kind", "id"),
        Index("jobs_by_status", "status", "project", "kind", "id"),
        Index("jobs_in_line", "status", "long", "id"),
        Index("jobs_by_idempotency_key", "project", "idempotency_key", unique=True),
        Index("jobs_by_reuse_key", "reuse_key"),
        Index("jobs_by_end", "ended_at"),
    )

    kind: Mapped[str]
    status: Mapped[str]
    long: Mapped[bool]
    cores: Mapped[int]  # the most that it can use
    reuse_key: Mapped[str | None]
    request_id: Mapped[str | None]
    progress: Mapped[float] = mapped_column(default=0.0)
    attempt: Mapped[int] = mapped_column(default=0)
    losses: Mapped[int] = mapped_column(default=0)  # attempts that ended with their process or worker
    lease_until: Mapped[float | None]
    started_at: Mapped[float | None]
    ended_at: Mapped[float | None]
    error: Mapped[Json | None]
    request: Mapped[str] = mapped_column(deferred=True, sort_order=1)
    result: Mapped[str | None] = mapped_column(deferred=True, sort_order=2)


class NeedRecord(Owned, Record):
    """A job reads a fit."""

    __tablename__ = "needs"
    __table_args__ = (Index("needs_by_fit", "fit_id"),)

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    fit_id: Mapped[str] = mapped_column(ForeignKey("fits.id", ondelete="CASCADE"), primary_key=True)


class FitRecord(Owned, Record):
    """What was settled about a fit when it was accepted."""

    __tablename__ = "fits"
    __table_args__ = (Index("fits_by_dataset", "dataset_id", "id"), Index("fits_by_name", "name", "id"))

    id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    dataset_id: Mapped[str] = mapped_column(ForeignKey("datasets.id"))
    name: Mapped[str | None]
    alias: Mapped[str | None]
    alias_outcome: Mapped[Json | None]
    details: Mapped[Json]
    model: Mapped[str] = mapped_column(deferred=True)


class AliasRecord(Owned, Record):
    __tablename__ = "aliases"
    __table_args__ = (Index("aliases_by_fit", "fit_id"),)

    project: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    fit_id: Mapped[str] = mapped_column(ForeignKey("fits.id"))
    history: Mapped[list[Json]] = mapped_column(JSON)


class WebhookRecord(Owned, Record):
    __tablename__ = "webhooks"
    __table_args__ = (Index("webhooks_by_due", "due_at"),)

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    url: Mapped[str]
    tries: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[float | None]  # null until the job ends, and after the last try
