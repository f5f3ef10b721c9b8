"""Finding a project's rows: by id, by `Idempotency-Key`, and a page at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from stanchion.errors import InvalidInput, NotFound
from stanchion.schemas.results import Page
from stanchion.services.context import Context
from stanchion.storage.records import Created, is_id
from stanchion.wording import quote


@dataclass(frozen=True)
class Paging:
    limit: int = 50
    cursor: str | None = None


def missing(noun: str, id: str) -> NotFound:
    return NotFound(f"There is no {noun} {quote(id)}.")


def by_id[R: Created](session: Session, table: type[R], id: str, noun: str, *conditions: ColumnElement[bool]) -> R:
    record = session.scalar(select(table).where(table.id == id, *conditions)) if is_id(id) else None
    if record is None:
        raise missing(noun, id)
    return record


def repeated[R: Created](context: Context, session: Session, table: type[R]) -> R | None:
    """What an earlier request with the caller's `Idempotency-Key` made."""
    if context.idempotency is None:
        return None
    record = session.scalar(select(table).where(table.idempotency_key == context.idempotency.key))
    if record is not None and record.fingerprint != context.idempotency.fingerprint:
        raise InvalidInput(
            "This `Idempotency-Key` was used for a different request. Send a new key.", code="idempotency_key_reused"
        )
    return record


def remember(context: Context, record: Created) -> None:
    if context.idempotency is not None:
        record.idempotency_key, record.fingerprint = context.idempotency.key, context.idempotency.fingerprint


def page[*Ts, T](
    context: Context, query: Select[*Ts], key: InstrumentedAttribute[str], paging: Paging, show: Callable[[*Ts], T]
) -> Page[T]:
    """One page of rows, in descending order of the key. A page costs the same however deep it lies."""
    if paging.cursor is not None:
        query = query.where(key < paging.cursor)
    with context.read() as session:
        found = session.execute(query.add_columns(key).order_by(key.desc()).limit(paging.limit + 1)).all()
        rows = [show(*row[:-1]) for row in found[: paging.limit]]
    return Page(rows=rows, next=found[-2][-1] if len(found) > paging.limit else None)


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
