"""What a use case runs on."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import select
from sqlalchemy.orm import Session

from stanchion.settings import Settings
from stanchion.storage.database import Database
from stanchion.storage.files import Files
from stanchion.storage.records import InstallationRecord


class Backend:
    """The database and files of every project: for workers, keys and health, and never for a project's request."""

    def __init__(self, settings: Settings) -> None:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.database = Database(settings)
        self.wake: Callable[[], None] = lambda: None  # tells the workers that a job waits
        self.changed: Callable[[], None] = lambda: None  # tells those who wait in this process that a job moved on

    @cached_property
    def files(self) -> Files:
        with self.database.read(None) as session:
            installation = session.scalars(select(InstallationRecord.id)).one()
        return Files(self.settings.storage_url or str(self.settings.home / "files"), installation)

    def close(self) -> None:
        self.database.engine.dispose()


@dataclass(frozen=True)
class Idempotency:
    key: str
    fingerprint: str  # a hash of the request


@dataclass(frozen=True)
class Context:
    """One project's view of the backend. Its sessions cannot see or change another project's rows."""

    _backend: Backend
    project: str
    request_id: str | None = None
    idempotency: Idempotency | None = None

    @property
    def settings(self) -> Settings:
        return self._backend.settings

    @property
    def files(self) -> Files:
        return self._backend.files

    def read(self) -> AbstractContextManager[Session]:
        return self._backend.database.read(self.project)

    def write(self) -> AbstractContextManager[Session]:
        return self._backend.database.write(self.project)

    def wake(self) -> None:
        self._backend.wake()

    def changed(self) -> None:
        self._backend.changed()
