"""API keys. A key is 256 random bits, so a plain hash of it cannot be reversed by guessing."""

import re
import secrets
from hashlib import sha256

from sqlalchemy import select

from stanchion.errors import InvalidInput, Unauthorized
from stanchion.services.context import Backend
from stanchion.services.records import missing
from stanchion.storage.records import KeyRecord, Now, new_id


def create_key(backend: Backend, project: str, name: str = "") -> tuple[str, str]:
    """The key's id, and the key, which is never known again."""
    if not re.fullmatch(r"[\w.-]{1,100}", project):
        raise InvalidInput("A project's name is up to 100 letters, digits, dots, dashes and underscores.")
    id, key = new_id(), f"stn_{secrets.token_urlsafe(32)}"
    with backend.database.write(None) as session:
        session.add(KeyRecord(id=id, project=project, name=name, hash=_hash(key)))
    return id, key


def list_keys(backend: Backend) -> list[KeyRecord]:
    with backend.database.read(None) as session:
        return list(session.scalars(select(KeyRecord).order_by(KeyRecord.id)))


def revoke_key(backend: Backend, id: str) -> None:
    """The row stays, so that revoking the last key locks the service and does not open it."""
    with backend.database.write(None) as session:
        if (record := session.get(KeyRecord, id)) is None:
            raise missing("key", id)
        record.revoked_at = record.revoked_at or Now()


def has_keys(backend: Backend) -> bool:
    with backend.database.read(None) as session:
        return session.scalar(select(KeyRecord.id).limit(1)) is not None


def project_of(backend: Backend, key: str | None) -> str | None:
    """The key's project; or None if the service has never had a key."""
    if key is not None:
        query = select(KeyRecord.project).where(KeyRecord.hash == _hash(key), KeyRecord.revoked_at.is_(None))
        with backend.database.read(None) as session:
            if project := session.scalar(query):
                return project
    if not has_keys(backend):
        return None
    if key is None:
        raise Unauthorized("This service needs an API key. Send it as `Authorization: Bearer KEY`.")
    raise Unauthorized("The API key is not known, or has been revoked.")


def _hash(key: str) -> str:
    return sha256(key.encode()).hexdigest()
