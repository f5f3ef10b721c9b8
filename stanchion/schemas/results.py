"""The shapes that many replies share."""

from pydantic import Field

from stanchion.schemas.common import Notice, Schema


class Rows[Row](Schema):
    """A table. With `Accept: text/csv` the reply is its rows alone."""

    fit: str | None = Field(None, description="The id of the fit that it is about, also when an alias was named.")
    rows: list[Row]
    notices: list[Notice] = Field(default_factory=list)


class Page[Row](Schema):
    """Part of a list, newest first."""

    rows: list[Row]
    next: str | None = Field(description="The `cursor` of the following page; null on the last.")


class Health(Schema):
    status: str = Field(examples=["ok"])
