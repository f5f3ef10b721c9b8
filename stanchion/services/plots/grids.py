"""Marginal means over the grid of predictors that a plot asks for."""

from collections.abc import Sequence
from math import prod

import numpy as np
import polars as pl

from stanchion.errors import InvalidInput
from stanchion.model.recipe import Source
from stanchion.posterior.summaries.effects import require_known
from stanchion.schemas.predictions import MarginalMeansRequest
from stanchion.services.plots.scales import ResponseScale
from stanchion.services.plots.subject import Subject
from stanchion.services.predictions import marginal_means
from stanchion.tables.table import label_of
from stanchion.wording import quote

POINTS = 30  # along a number


type Grid = dict[str, list[str | float | int | bool]]


def predictors(subject: Subject) -> list[Source]:
    return [source for source in subject.model.sources if "predictor" in source.roles]


def grid_means(
    subject: Subject, by: Sequence[str], at: Grid, draws: int | None, *probs: float, contrast: str | None = None
) -> pl.DataFrame:
    """Marginal means, with the columns of `by` renamed key0, key1..., so that no user's name clashes with ours."""
    query = subject.query
    fields = {"by": by, "at": at, "kind": query.kind, "dpar": ResponseScale(subject, query.dpar).dpar}
    request = MarginalMeansRequest.model_validate(
        fields | subject.intervals(*probs) | {"draws": draws, "contrast": contrast}
    )
    sizes = {source.name: len(source.levels or " ") for source in predictors(subject)} | {
        k: len(v) for k, v in at.items()
    }
    answer = marginal_means(
        subject.within_budget(prod(sizes.values()) * max(len(subject.model.categories), 1)), request
    )
    subject.remarks.extend(notice.message.replace("`", "") for notice in answer.notices if notice.code != "trials")
    rows, figures = answer.rows, ["label", "category", "prob", "lower", "upper", "draws"]
    first = rows.get_column_index("mean") - (0 if contrast else len(request.by))
    keys = {f"key{k - first}": rows.to_series(k) for k in range(first, rows.get_column_index("mean"))}
    ours = [name for name in figures if name in rows and not first <= rows.get_column_index(name) < first + len(keys)]
    return rows.select(*ours, estimate="mean", **keys)


def joined_keys(rows: pl.DataFrame, keys: Sequence[int]) -> pl.Series:
    cells = zip(*(rows[f"key{k}"] for k in keys), strict=True)
    return pl.Series([", ".join(map(label_of, part)) for part in cells] or ["all"] * len(rows))


def along(subject: Subject, taken: Sequence[str]) -> Source:
    """The predictor that `x` names; or the first number, or failing that the first factor."""
    known = {source.name: source for source in predictors(subject)}
    if not known:
        raise InvalidInput("The formula has no predictor to draw along.", code="no_predictors")
    name = subject.query.x or min(known, key=lambda name: (name in taken, known[name].levels is not None))
    require_known(name, known, "predictor")
    return known[name]


def given_values(subject: Subject) -> Grid:
    """A column's name may itself hold `=`, so the longest that fits is taken."""
    sources = [source.name for source in subject.model.sources]
    grid: Grid = {}
    for text in subject.query.at:
        name = max((name for name in sources if text.startswith(f"{name}=")), key=len, default=None)
        if name is None:
            if "=" not in text:
                raise InvalidInput(f"`at` takes `column=value`, not {quote(text)}.")
            require_known(name := text.partition("=")[0], sources, "predictor")
        grid.setdefault(name, []).append(text[len(name) + 1 :])
    return grid


def points_of(subject: Subject, source: Source) -> list[str | float | int | bool]:
    numbers = subject.table[source.name].numbers
    numbers = numbers[np.isfinite(numbers)]
    points = np.linspace(numbers.min(), numbers.max(), POINTS)
    if source.type == "date":
        return [str(moment) for moment in (points * 86_400).astype("datetime64[s]")]
    return [float(point) for point in points]
