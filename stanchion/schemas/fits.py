"""Fits: asking for one, and what is known of it."""

from typing import Annotated, Any

from pydantic import Field

from stanchion.schemas.aliases import AliasName, AliasOutcome
from stanchion.schemas.common import Notice, Schema
from stanchion.schemas.datasets import DataSource
from stanchion.schemas.jobs import Job
from stanchion.schemas.model import ModelRequest
from stanchion.schemas.sampling import Attempt, Diagnostics, Sampler

Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class RefitRequest(DataSource):
    """The part of a fit request that a refit may change."""

    name: Name | None = Field(None, description="Shown in lists, comparisons and reports.", examples=["baseline"])
    alias: AliasName | None = Field(None, description="Moves to this fit if it is healthy and its data seem sound.")
    force: bool = Field(False, description="Move the alias however the data have changed. The fit must be healthy.")
    webhook: str | None = Field(None, max_length=2000, description="A URL that is told when the fit ends.")


class FitRequest(RefitRequest, ModelRequest):
    sampler: Sampler = Field(default_factory=lambda: Sampler.model_validate({}))


class Observations(Schema):
    used: int
    dropped: int = Field(description="Rows with a gap in a column that the model uses.")


class Refit(Schema):
    of: str = Field(description="The id of the earlier fit.")
    changes: list[Notice] = Field(description="How the rows, levels, parameters and default priors differ from its.")


class FitResult(Schema):
    """What the worker adds to a fit."""

    diagnostics: Diagnostics
    notices: list[Notice]
    timing: dict[str, float]


class Fit(Job):
    name: str | None
    dataset: str
    request: FitRequest = Field(description="The request with its seed, and with `data` stored as a `dataset`.")
    observations: Observations
    notices: list[Notice]
    diagnostics: Diagnostics | None = Field(description="Null unless the fit has succeeded.")
    timing: dict[str, float] = Field(description="Seconds by stage, with `queued` and `total`.")
    refit: Refit | None
    alias: AliasOutcome | None
    versions: dict[str, str] = Field(description="Of the packages that the draws depend on.")


class DiagnosticsTable(Diagnostics):
    fit: str
    rows: list[Attempt] = Field(description="The attempts, as a table.")


class PriorRow(Schema):
    parameter: str
    class_: str = Field(alias="class")
    coef: str | None
    group: str | None
    dpar: str | None
    resp: str | None = Field(default=None, description="Set in a model of several responses.")
    prior: str = Field(examples=["normal(0, 1)"])
    lb: float | None
    ub: float | None
    source: str = Field(description="`given` or `default`.")
    note: str | None = Field(
        default=None, description="Set where the prior is not simply that of this parameter alone."
    )


class StanProgram(Schema):
    """The model in its textbook form. It has the posterior that was sampled, and runs on any Stan."""

    fit: str
    code: str
    data: dict[str, Any] = Field(description="As CmdStan reads it, with infinities as text.")


class ModelDescription(Schema):
    family: str = Field(description="Those of several responses are parted by commas.")
    links: dict[str, str] = Field(description="Of each parameter that has a formula.")
    observations: Observations
    parameters: list[str] = Field(description="All but the group effects.")
    priors: list[PriorRow]
    levels: dict[str, list[str]] = Field(description="Of each factor and each grouping.")
    notices: list[Notice]
    stan: str = Field(description="The plain Stan program.")
