"""What requests and replies share."""

from pydantic import BaseModel, ConfigDict, Field


class Schema(BaseModel):
    """An unknown field is an error, and so is a number that is not finite."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, serialize_by_alias=True)


class Notice(Schema):
    """Something that was decided for the user, or that should worry them."""

    code: str = Field(description="A stable name for the kind of notice.", examples=["rows_dropped"])
    message: str = Field(
        description="The notice in plain words.", examples=["3 rows with a gap in `Age` were dropped."]
    )
