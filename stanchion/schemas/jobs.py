"""Work that may outlast a request."""

from datetime import datetime
from enum import StrEnum

from pydantic import ConfigDict, Field

from stanchion.schemas.common import Schema


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def ended(self) -> bool:
        return self not in (Status.QUEUED, Status.RUNNING)


class Failure(Schema):
    """What went wrong. Further fields, such as `column` or `rows`, locate it."""

    model_config = ConfigDict(extra="allow")

    code: str = Field(description="A stable name for the kind of error.", examples=["invalid_formula"])
    category: str = Field(default="error", description="The wider kind to which `code` belongs.")
    detail: str = Field(description="The cause, and what to change.")


class Problem(Failure):
    """An error, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str
    status: int


class Progress(Schema):
    id: str = Field(examples=["06588c3f1b2a40d93e7c51aa"])
    status: Status
    progress: float = Field(description="The share of the work that is done, from 0 to 1.")


class Job(Progress):
    kind: str = Field(examples=["fit"])
    error: Failure | None = Field(description="Why it failed.")
    attempt: int = Field(description="How often it was started: more than once if a worker was lost.")
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
