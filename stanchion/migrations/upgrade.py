"""Bring a database to the schema of this release."""

from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, String, column, inspect, select, table, text

from stanchion.errors import Conflict
from stanchion.logs import log
from stanchion.storage.database import Database
from stanchion.storage.records import REVISION

_POSTGRES_LOCK = text(
    "SELECT pg_advisory_xact_lock(0, 0), set_config('idle_in_transaction_session_timeout', '0', true)"
)


def upgrade(database: Database) -> None:
    """Safe to run from many processes at once, and quick when there is nothing to do."""
    with database.read(None) as session:
        if _revision(session.connection()) == REVISION:
            return
    if database.is_sqlite:
        # Of two connections that switch to WAL at once, one fails without waiting.
        with FileLock(f"{database.engine.url.database}.lock"), database.read(None) as session:
            session.execute(text("PRAGMA journal_mode = WAL"))
    with database.write(None) as session:
        if not database.is_sqlite:
            session.execute(_POSTGRES_LOCK)
        _migrate(session.connection())
    log("database_migrated", revision=REVISION)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(select(column("version_num", String)).select_from(table("alembic_version")))


def _migrate(connection: Connection) -> None:
    # Alembic is slow to import, and most starts do not need it.
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if (revision := _revision(connection)) not in {None, *known}:
        raise Conflict(f"The database has schema {revision}, from a later release of Stanchion. Upgrade this one.")
    command.upgrade(config, "head")
