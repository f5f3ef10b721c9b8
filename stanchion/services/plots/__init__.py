"""Each kind of plot: the tables that it is drawn from, and the options that it takes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from pydantic_core import to_json

from stanchion.errors import InvalidInput
from stanchion.plots.figure import Figure
from stanchion.plots.render import RENDERER
from stanchion.schemas.plots import PlotKind, PlotOutput, PlotQuery
from stanchion.services.context import Context
from stanchion.services.fitted import Fitted
from stanchion.services.plots import checks, effects, groups, means, parameters, validation
from stanchion.services.plots.subject import Subject
from stanchion.wording import listing

_GRID = "resp kind dpar at prob interval"
KINDS: dict[PlotKind, tuple[Callable[[Subject], Figure], str]] = {
    "trace": (parameters.trace, "parameter"),
    "rank": (parameters.rank, "parameter"),
    "autocorrelation": (parameters.autocorrelation, "parameter"),
    "rhat": (parameters.rhat, "parameter"),
    "ess": (parameters.ess, "parameter"),
    "histogram": (parameters.histogram, "parameter"),
    "density": (parameters.density, "parameter method prob interval"),
    "intervals": (parameters.intervals, "parameter method prob interval"),
    "profile": (parameters.profile, "parameter prob"),
    "caterpillar": (groups.caterpillar, "group level term resp dpar coef method labels prob interval"),
    "ridge": (groups.ridge, "group level resp dpar prob interval"),
    "shrinkage": (groups.shrinkage, "group level term resp dpar method"),
    "data": (effects.data, "x by group level resp prob"),
    "effects": (effects.effects, f"x by group level style panels {_GRID}"),
    "means": (means.means, f"by {_GRID}"),
    "contrasts": (means.contrasts, f"by contrast {_GRID}"),
    "predictive": (checks.predictive, "by level resp source panels"),
    "checks": (checks.statistics, "statistic by resp source"),
    "loo": (validation.comparison, "against criterion group folds seed max_refits"),
    "pareto_k": (validation.pareto_k, "group"),
}


@np.errstate(all="ignore")  # what is not finite is not drawn
def figure_of(context: Context, fitted: Fitted, kind: PlotKind, query: PlotQuery) -> Figure:
    """Raises `Pending` if it needs the result of a job that has not succeeded."""
    draw, options = KINDS[kind]
    given = query.model_dump(exclude_defaults=True, exclude=set(PlotOutput.model_fields))
    if unused := [name for name in given if name not in options.split()]:
        detail = (
            f"The {kind} plot does not take {listing(unused)}. Its options are {listing(options.split(), most=20)}."
        )
        raise InvalidInput(detail, code="invalid_request")
    return draw(Subject(context, fitted.of_response(query.resp) if "resp" in options.split() else fitted, query))


def plot(context: Context, fitted: Fitted, kind: PlotKind, query: PlotQuery) -> bytes:
    if query.format != "json":
        RENDERER.start()
    figure = figure_of(context, fitted, kind, query)
    warnings = ["The fit is not healthy; see its diagnostics."] * (not fitted.diagnostics.healthy)
    warnings += ["This fit has draws of its priors only."] * fitted.model.prior_only
    title = figure.title if query.title is None else query.title
    spec = replace(figure, title=title, notes=[*warnings, *figure.notes]).spec(query.width)
    return to_json(spec) if query.format == "json" else RENDERER.render(spec, query.format)
