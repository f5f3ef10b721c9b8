"""How to read a file, and what was found in it."""

from typing import Literal

from pydantic import Field

from stanchion.schemas.common import Schema

type ColumnType = Literal["number", "text", "boolean", "date"]
type SkipReason = Literal["title", "subheader", "repeated_header", "summary", "note", "footer"]


class ReadOptions(Schema):
    """Each is worked out from the file when left out. An error names the one that an ambiguous file needs."""

    delimiter: str | None = Field(
        default=None,
        pattern=r"^([\t !#-/:-@\[-`{-~]|tab|space)$",
        description="The mark between cells, or `tab` or `space`.",
        examples=[";"],
    )
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    encoding: str | None = Field(
        default=None, max_length=40, description="For text in neither Unicode nor Windows-1252."
    )
    header_row: int | None = Field(default=None, ge=1, le=10_000, description="The line that holds the names, from 1.")
    subheader_rows: int | None = Field(
        default=None, ge=0, le=10_000, description="How many rows under the header are not cases, such as units."
    )
    footer_rows: int | None = Field(
        default=None, ge=0, le=10_000, description="How many rows at the foot are not cases, such as totals."
    )
    date_order: Literal["dmy", "mdy"] | None = Field(default=None, description="How to read a date such as 01/02/2024.")
    sheet: str | None = Field(default=None, description="The sheet of a workbook.")
    missing: list[str] = Field(default_factory=list, max_length=100, description="More cells that stand for a gap.")


class SkippedRow(Schema):
    line: int = Field(description="The line of the file or the row of the sheet, from 1.")
    text: str = Field(description="How it begins.", examples=["Mean, 27.4, 2.5"])


class Skipped(Schema):
    """The rows that were left out for one reason."""

    reason: SkipReason
    count: int
    rows: list[SkippedRow] = Field(description="The first 100 of them.")


class ColumnInfo(Schema):
    name: str
    type: ColumnType
    missing: int = Field(description="The number of rows with a gap.")
