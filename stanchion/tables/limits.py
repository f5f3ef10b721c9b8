"""How large a table may be."""

from dataclasses import dataclass

from stanchion.errors import TooLarge


@dataclass(frozen=True)
class TableLimits:
    rows: int = 20_000_000
    columns: int = 10_000
    cells: int = 200_000_000
    unpacked_bytes: int = 2 * 2**30

    def check_shape(self, rows: int, columns: int) -> None:
        for found, limit, unit in (
            (columns, self.columns, "columns"),
            (rows, self.rows, "rows"),
            (rows * columns, self.cells, "cells"),
        ):
            if found > limit:
                raise TooLarge(f"The table has more than the limit of {limit:,} {unit}.", limit=limit)

    def check_unpacked(self, size: int) -> None:
        if size > self.unpacked_bytes:
            raise TooLarge(
                f"The file unpacks to more than the limit of {self.unpacked_bytes:,} bytes.", limit=self.unpacked_bytes
            )
