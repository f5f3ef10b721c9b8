"""Names that stand for a fit."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from stanchion.schemas.common import Notice, Schema

AliasName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_.-]{0,99}$", examples=["churn"])]


class AliasRequest(Schema):
    fit: str = Field(description="The id of a fit that has succeeded, or another alias.")
    force: bool = Field(
        False, description="Move the alias even to a fit that is not healthy, or whose data seem broken."
    )


class AliasMove(Schema):
    fit: str
    at: datetime
    reason: str


class Alias(Schema):
    name: str
    fit: str = Field(description="The id of the fit that it stands for now.")
    history: list[AliasMove] = Field(description="Its last 100 moves, newest first.")
    notices: list[Notice] = Field(default_factory=list)


class AliasOutcome(Schema):
    name: str
    moved: bool | None = Field(description="Whether the alias moved to this fit; null until the fit ends.")
    reason: str
