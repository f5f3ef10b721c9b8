"""Stored files, in a directory or an object store. None is read before a row names it, or changed after."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging import WARNING
from pathlib import Path
from tempfile import NamedTemporaryFile

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from stanchion.errors import StanchionError, Unavailable
from stanchion.logs import log
from stanchion.storage.records import new_id

_S3_OPTIONS = {"config_kwargs": {"connect_timeout": 3, "read_timeout": 30, "retries": {"max_attempts": 1}}}


def dataset_key(dataset: str) -> str:
    return f"datasets/{dataset}.parquet"


def draws_key(fit: str, attempt: int) -> str:
    return f"draws/{fit}.{attempt}.nc"


class Files:
    def __init__(self, url: str, installation: str) -> None:
        options = _S3_OPTIONS if url.startswith("s3://") else {}
        self._store, root = url_to_fs(url, use_listings_cache=False, **options)
        self._root = f"{root.rstrip('/')}/{installation}"
        self._is_local = isinstance(self._store, LocalFileSystem)

    @contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        """A path to write to. On leaving, the file is safely stored, or none of it is."""
        with _translated():
            if not self._is_local:
                with NamedTemporaryFile() as copy:
                    yield Path(copy.name)
                    self._store.put_file(copy.name, self._path(key))
                return
            path = Path(self._path(key))
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                yield path
                _flush(path)
                _flush(path.parent)
            except BaseException:
                path.unlink(missing_ok=True)
                raise

    @contextmanager
    def reading(self, key: str) -> Iterator[Path]:
        with _translated():
            if self._is_local:
                yield Path(self._path(key))
            else:
                with NamedTemporaryFile() as copy:
                    self._store.get_file(self._path(key), copy.name)
                    yield Path(copy.name)

    def remove(self, key: str) -> None:
        """A file that cannot be removed now is left to the sweeper."""
        with suppress(Unavailable), _translated(), suppress(FileNotFoundError):
            self._store.rm_file(self._path(key))

    def names(self, folder: str) -> list[str]:
        with _translated(), suppress(FileNotFoundError):
            return [path.rpartition("/")[2] for path in self._store.ls(self._path(folder), detail=False)]
        return []

    def check(self) -> None:
        """Raise unless a file can be stored."""
        key = dataset_key(new_id())
        with self.writing(key) as path:
            path.write_bytes(b"ready")
        self.remove(key)

    def _path(self, key: str) -> str:
        return f"{self._root}/{key}"


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def storage_error(error: Exception) -> Unavailable:
    log("storage_unavailable", WARNING, reason=repr(error))
    # Polars wraps the system's error, and keeps only its words.
    if any(os.strerror(code) in f"{error} {error.__context__}" for code in (errno.ENOSPC, errno.EDQUOT)):
        return Unavailable("The service's disk is full. Free some space, then try again.", code="storage_full")
    if isinstance(error, FileNotFoundError):
        return Unavailable("A stored file, or the place for it, is missing.", code="storage_unavailable")
    return Unavailable("The file storage cannot be reached. Try again shortly.", code="storage_unavailable")


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (StanchionError, MemoryError):
        raise
    except Exception as error:  # each of fsspec's back ends has errors of its own
        raise storage_error(error) from error
