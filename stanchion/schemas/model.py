"""What a user says of a model."""

from typing import Annotated, Literal

from pydantic import Field

from stanchion.schemas.common import Schema

type Label = str | bool | int | float
type Contrasts = Literal["treatment", "sum", "helmert", "polynomial"]


class PriorRequest(Schema):
    """A prior for a class of parameters, or for a part of one. Where several apply, the narrowest wins."""

    prior: str = Field(max_length=1000, description="A distribution, as Stan writes it.", examples=["normal(0, 1)"])
    class_: str = Field(
        default="b",
        alias="class",
        description="`b`, `Intercept`, `sd`, `cor`, `sds`, `simo`, `rescor`, or a family's parameter such as `sigma`.",
    )
    coef: str | None = Field(default=None, description="One coefficient, without its `b_`.", examples=["Days"])
    group: str | None = Field(
        default=None, description="One grouping factor, for `sd` and `cor`.", examples=["Subject"]
    )
    dpar: str | None = Field(
        default=None, description="The parameter whose formula is meant; the response's if left out."
    )
    resp: str | None = Field(default=None, description="The response that is meant, of several; all if left out.")
    lb: float | None = Field(default=None, description="A lower bound.")
    ub: float | None = Field(default=None, description="An upper bound.")
    note: str | None = Field(default=None, max_length=1000, description="A remark, which is kept with the request.")


class FactorRequest(Schema):
    """How to read a column as categories. Naming a column of numbers here makes it a factor."""

    levels: list[Label] | None = Field(
        default=None,
        description="Every label, after any merge, in order; the first is the reference.",
        examples=[["a", "b"]],
    )
    merge: dict[str, list[Label]] = Field(
        default_factory=dict, description="New labels, each with the labels that it replaces."
    )
    contrasts: Contrasts = Field(
        default="treatment", description="How the levels are coded, as by R's `contr.*` functions."
    )


class ModelRequest(Schema):
    """A model, apart from its data."""

    formula: str | Annotated[list[str], Field(min_length=1, max_length=100)] = Field(
        description="The response's formula, or a list in which each response's is followed by its parameters'.",
        examples=["Reaction ~ Days + (Days | Subject)"],
    )
    family: str | dict[str, str] = Field(
        default="gaussian", description="The distribution of the response, or of each of several by its name."
    )
    link: str | None = Field(
        default=None, description="The link of the response's formula; the family's usual one if left out."
    )
    links: dict[str, str] = Field(default_factory=dict, description="Links of other parameters that have a formula.")
    priors: list[PriorRequest] = Field(
        default_factory=list, max_length=10_000, description="Parameters that these leave out get a default."
    )
    factors: dict[str, FactorRequest] = Field(default_factory=dict, description="Levels and contrasts, by column.")
    rescor: bool | None = Field(
        default=None, description="Whether the residuals of several responses are correlated; so where they can be."
    )
    prior_only: bool = Field(default=False, description="Draw from the priors, ignoring the response.")
