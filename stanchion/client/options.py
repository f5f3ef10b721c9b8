"""The keyword arguments of the client's methods. Each is the field of that name in the HTTP request."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from stanchion.schemas.model import Label
from stanchion.schemas.predictions import Groups, Kind, Operation

type Names = str | Sequence[str]
type At = Mapping[str, Label | Sequence[Label]]


class Interval(TypedDict, total=False):
    prob: float | Sequence[float]
    interval: Literal["eti", "hdi"]


class OfResponse(Interval, total=False):
    resp: str


class Effects(Interval, total=False):
    group: str
    term: str
    dpar: str


class Reading(TypedDict, total=False):
    delimiter: str
    decimal: Literal[".", ","]
    encoding: str
    header_row: int
    subheader_rows: int
    footer_rows: int
    date_order: Literal["dmy", "mdy"]
    sheet: str
    missing: Sequence[str]
    like: str | None


class Modelling(TypedDict, total=False):
    family: str | Mapping[str, str]
    link: str
    links: Mapping[str, str]
    priors: Sequence[Mapping[str, Any]]
    factors: Mapping[str, Mapping[str, Any]]
    rescor: bool
    prior_only: bool
    read: Reading  # how a file is read, which is no field of the request


class Naming(TypedDict, total=False):
    name: str
    alias: str
    force: bool
    webhook: str


class Fitting(Modelling, Naming, total=False):
    """With the fields of the request's `sampler`."""

    chains: int
    draws: int
    warmup: int
    thin: int
    adapt_delta: float
    max_treedepth: int
    seed: int
    engine: Literal["auto", "stanli", "cmdstan"]


class Predicting(OfResponse, total=False):
    kind: Kind
    dpar: str
    groups: Groups
    new_levels: Literal["refuse", "draw"]
    keep: Sequence[str]
    draws: int
    thin: int
    seed: int
    aggregate: Mapping[str, Names]
    baseline: Mapping[str, Any] | Sequence[Mapping[str, Any]]


class Testing(Interval, total=False):
    rope: tuple[float, float]
    draws: int


class Averaging(OfResponse, total=False):
    at: At
    contrast: Literal["pairwise", "reference"]
    within: Names
    operation: Operation
    kind: Literal["mean", "linear"]
    dpar: str
    groups: Groups
    draws: int


class Checking(OfResponse, total=False):
    by: Names
    source: Literal["posterior", "prior"]
    draws: int
    seed: int


class Overlapping(OfResponse, total=False):
    at: At
    groups: Literal["none", "marginal"]


class Estimating(Interval, total=False):
    resamples: int
    cluster: str
    seed: int
    profile: Sequence[str]


class Scoring(TypedDict, total=False):
    group: str
    max_refits: int


class Comparing(Scoring, total=False):
    criterion: Literal["loo", "kfold", "bayes_factor"]
    folds: int
    seed: int


class Plotting(OfResponse, total=False):
    """Each kind of plot takes some of these."""

    width: int
    title: str
    parameter: Names
    method: Names
    group: str
    level: Names
    term: Names
    dpar: str
    coef: bool
    labels: bool
    x: str
    by: Names
    at: At
    kind: Literal["mean", "linear"]
    style: Literal["ribbon", "spaghetti"]
    panels: bool
    contrast: Literal["pairwise", "reference"]
    statistic: Names
    source: Literal["posterior", "prior"]
