"""Send a file or a frame to the service."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from stanchion.client.connection import Connection, parse
from stanchion.client.frames import Data, to_parquet
from stanchion.errors import StanchionError
from stanchion.schemas.datasets import Dataset


def upload(connection: Connection, data: Data, reading: Mapping[str, object]) -> Dataset:
    if isinstance(data, str | PathLike):
        with Path(data).open("rb") as file:  # httpx reads it from the start on each try
            reply = connection.send("POST", "/v1/datasets", reading, files={"file": (Path(data).name, file)})
    else:
        reply = connection.send("POST", "/v1/datasets", reading, content=to_parquet(data))
    return parse(Dataset, reply.json())


@contextmanager
def dataset_id(
    connection: Connection, data: Data | Dataset, reading: Mapping[str, object] | None = None, *, keep: bool = True
) -> Iterator[str]:
    """An upload that is made here is deleted if the block fails, and unless it is to be kept."""
    if isinstance(data, Dataset):
        yield data.id
        return
    dataset, wanted = upload(connection, data, reading or {}), False
    try:
        yield dataset.id
        wanted = keep
    finally:
        if not wanted:
            with suppress(StanchionError):
                connection.send("DELETE", f"/v1/datasets/{dataset.id}")
