"""Uploaded tables."""

from datetime import datetime
from typing import Any, Self

from pydantic import Field, model_validator

from stanchion.schemas.common import Schema
from stanchion.schemas.tables import ColumnInfo, ReadOptions, Skipped


class UploadOptions(ReadOptions):
    like: str | None = Field(
        default=None,
        max_length=200,
        description="A data set, a fit or an alias. The options of its upload apply, but for those that are given.",
    )


class Dataset(Schema):
    id: str = Field(examples=["06588c3f1b2a40d93e7c51aa"])
    name: str | None = Field(description="The name of the uploaded file.", examples=["sleepstudy.csv"])
    rows: int
    columns: list[ColumnInfo]
    read_options: ReadOptions = Field(default_factory=ReadOptions, description="Those that its upload was given.")
    skipped: list[Skipped] = Field(default_factory=list, description="The rows of the file that held no case.")
    inline: bool = Field(description="It came as the `data` of a fit, and is deleted with the last fit that uses it.")
    created_at: datetime


class DataSource(Schema):
    dataset: str | None = Field(None, description="The id of an upload.")
    data: list[dict[str, Any]] | None = Field(
        None, description="The rows themselves, in place of `dataset`.", examples=[[{"y": 1.5, "x": "a"}]]
    )

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.dataset is None) == (self.data is None):
            raise ValueError("Send either `dataset`, the id of an upload, or `data`, the rows as records")
        return self
