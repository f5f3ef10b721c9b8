"""Sessions on SQLite or Postgres, which behave alike: a project's writes take turns, and reads never wait."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from logging import WARNING
from threading import Lock

from sqlalchemy import URL, Engine, create_engine, event, exc, func, make_url, select, text
from sqlalchemy.orm import ORMExecuteState, Session, with_loader_criteria

from stanchion.errors import Unavailable
from stanchion.logs import log
from stanchion.settings import Settings
from stanchion.storage.records import Owned

# A frozen or vanished peer must not hold a lock, or a caller, for long.
_POSTGRES_OPTIONS = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 10}
_POSTGRES_LOCK = text(
    "SELECT set_config('idle_in_transaction_session_timeout', '10s', true), "
    "set_config('synchronous_commit', :sync, true)"
)


class Database:
    def __init__(self, settings: Settings) -> None:
        default = URL.create("sqlite", database=str(settings.home / "stanchion.db"))
        url = make_url(settings.database_url or default)
        self.is_sqlite = url.drivername == "sqlite"
        self.engine = _sqlite(url) if self.is_sqlite else _postgres(url)
        self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        # SQLite's own way to wait for its lock is to sleep, which costs many times a write.
        self._turn = Lock() if self.is_sqlite else nullcontext()

    @contextmanager
    def read(self, project: str | None) -> Iterator[Session]:
        """A session that sees only the project's rows, or everybody's for None."""
        with _translated(), _Session(self._reader, info={"project": project}) as session:
            yield session

    @contextmanager
    def write(self, project: str | None, *, durable: bool = True) -> Iterator[Session]:
        """A transaction, committed on leaving. One that is not `durable` may be undone by a power cut."""
        session = _Session(self.engine, info={"project": project}, expire_on_commit=False)
        with self._turn, _translated(), session, session.begin():
            connection = session.connection()
            if self.is_sqlite:
                connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(_POSTGRES_LOCK, {"sync": "on" if durable else "off"})
                if project is not None:
                    connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(project, 0))))
            yield session


class _Session(Session):
    pass


@event.listens_for(_Session, "do_orm_execute")
def _confine(state: ORMExecuteState) -> None:
    if (project := state.session.info["project"]) is not None:
        own = with_loader_criteria(Owned, lambda row: row.project == project, include_aliases=True)
        state.statement = state.statement.options(own)


@event.listens_for(_Session, "transient_to_pending")
def _stamp(session: Session, record: object) -> None:
    if isinstance(record, Owned):
        record.project = session.info["project"]


def _sqlite(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": 30}, pool_size=8, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST")

    return engine


def _postgres(url: URL) -> Engine:
    url = url.set(drivername="postgresql+psycopg")
    return create_engine(url, connect_args=_POSTGRES_OPTIONS, pool_pre_ping=True, pool_size=8, max_overflow=8)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError) as error:
        log("database_unavailable", WARNING, reason=str(error.__cause__ or error))
        raise Unavailable(
            "The database cannot be reached, or has no room. Try again shortly.", code="database_unavailable"
        ) from error
