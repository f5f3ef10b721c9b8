"""A data set's table, as a Parquet file. Format 2 added labels with their codes, contrasts and skipped rows."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
from pydantic import TypeAdapter

from stanchion.schemas.tables import Skipped
from stanchion.storage.formats import check_format
from stanchion.tables.table import DeclaredContrasts, Table

FORMAT = 2


@dataclass(frozen=True)
class _Notes:
    contrasts: dict[str, DeclaredContrasts] = field(default_factory=dict)
    skipped: tuple[Skipped, ...] = ()


_NOTES = TypeAdapter(_Notes)


def write_stored_table(path: Path, table: Table) -> None:
    notes = _NOTES.dump_json(_Notes(table.contrasts, table.skipped)).decode()
    table.frame.write_parquet(path, metadata={"stanchion_table": str(FORMAT), "stanchion_notes": notes})


def read_stored_table(path: Path) -> Table:
    with path.open("rb") as file:
        metadata = pl.read_parquet_metadata(file)
    check_format("The data set", int(metadata["stanchion_table"]), FORMAT)
    notes = _NOTES.validate_json(metadata.get("stanchion_notes", "{}"))
    return Table(pl.read_parquet(path, glob=False), notes.contrasts, notes.skipped)
