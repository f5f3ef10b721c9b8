"""A fit as one HTML page that needs no other file."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from stanchion.errors import StanchionError
from stanchion.plots.render import RENDERER
from stanchion.posterior.predicting.grid import columns_of
from stanchion.posterior.summaries.rows import posterior_rows
from stanchion.posterior.summaries.variance import intraclass, r_squared, r_squared_work
from stanchion.schemas.plots import PlotKind, PlotQuery
from stanchion.schemas.posterior import IntervalQuery
from stanchion.services import estimates
from stanchion.services.context import Context
from stanchion.services.estimates import affordable_draws
from stanchion.services.fits import get_fit
from stanchion.services.fitted import Fitted
from stanchion.services.models import prior_rows
from stanchion.services.plots import figure_of
from stanchion.services.plots.subject import VALUES
from stanchion.services.report.wording import describe, figures
from stanchion.stan_models.sampling.health import MAX_RHAT, MIN_BFMI, MIN_ESS

WIDTH = 370  # of a picture: one fits a phone, and two a page
MOST_PICTURES = 4  # of one kind
TRACES = 6
CHECKS: tuple[PlotKind, ...] = ("predictive", "checks")


@dataclass(frozen=True)
class Picture:
    """One that could not be drawn has no `source`, and its caption says why."""

    title: str
    caption: str
    source: str | None = None


def _prose(text: str) -> Markup:
    """Escape text for HTML, and set what is in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))


_TEMPLATES = Environment(loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined)
_TEMPLATES.filters |= {"prose": _prose, "figures": figures}


def report(context: Context, fitted: Fitted) -> str:
    RENDERER.start()
    model, fit = fitted.model, get_fit(context, fitted.id)

    def picture(kind: PlotKind, of: Fitted = fitted, **options: object) -> Picture:
        try:
            figure = figure_of(context, of, kind, PlotQuery.model_validate(options))
        except StanchionError as error:
            return Picture(f"No {kind} plot", error.detail)
        svg = RENDERER.render(figure.spec(WIDTH, heading=False), "svg")
        return Picture(figure.title, " ".join(figure.notes), f"data:image/svg+xml;base64,{b64encode(svg).decode()}")

    summary = estimates.summary(fitted, IntervalQuery.model_validate({})).rows
    slowest = summary.drop_nans("ess_bulk").sort("ess_bulk", maintain_order=True)["parameter"].to_list()[:TRACES]
    views = fitted.responses
    predictors = [(own, source.name) for own in views for source in own.model.sources if "predictor" in source.roles]
    terms = [(own, g.name, effect) for own in views for g in own.model.groupings for effect in g.effects]
    terms.sort(key=lambda term: term[2].dpar != "mu")
    # The report is passed on, and a webhook's URL may hold a secret.
    request = fit.request.model_dump(mode="json", exclude_none=True, exclude={"webhook", "alias", "force"})
    return _TEMPLATES.get_template("report.html").render(
        fit=fit,
        cases=None if (weights := fitted.design.response.weights) is None else weights.sum(),
        model=model,
        diagnostics=fitted.diagnostics,
        notices=[notice for notice in fitted.notices if notice not in fitted.diagnostics.problems],
        limits={"rhat": MAX_RHAT, "ess": MIN_ESS, "bfmi": MIN_BFMI},
        sentences=describe(model),
        summary=summary.fill_nan(None).to_dicts(),
        shares=[share for own in views for share in _shares(own)],
        priors=prior_rows(model),
        traces=[picture("trace", parameter=half) for half in (slowest[0::2], slowest[1::2]) if half],
        effects=[picture("effects", own, x=x, dpar=_dpar_of(own, x)) for own, x in predictors[:MOST_PICTURES]],
        more_effects=len(predictors) - MOST_PICTURES,
        groups=[
            picture("caterpillar", own, group=name, term=[effect.label], dpar=effect.dpar)
            for own, name, effect in terms[: 2 * MOST_PICTURES]
        ],
        more_groups=len(terms) - 2 * MOST_PICTURES,
        checks=[picture(kind, own) for own in views for kind in CHECKS],
        request=json.dumps(request, indent=2, ensure_ascii=False),
    )


def _dpar_of(fitted: Fitted, column: str) -> str | None:
    """The parameter that a column predicts, if that is not the main one, whose effect on the response is drawn."""
    model = fitted.model
    dpars = [predictor.dpar for predictor in model.predictors if column in columns_of(model, predictor.variables)]
    return dpars[0] if dpars and not model.family.parameter(dpars[0]).main else None


def _shares(fitted: Fitted) -> Iterator[dict[str, Any]]:
    """R2 and the ICCs, where the family has them."""
    design, model = fitted.design, fitted.model
    if model.prior_only:
        return
    draws, _ = affordable_draws(fitted.draws, r_squared_work(model, design), least=40, values=VALUES // 2)
    shares = {}
    if not model.family.response_type.mean_categories:
        shares["Variance explained (Bayesian R²)"] = r_squared(draws, design)
    share = "ICC" if design.response.se is None else "I²"
    for (group, dpar), values in intraclass(draws, design).items():
        shares[f"Variance due to `{group}`{'' if dpar == 'mu' else f' in `{dpar}`'} ({share})"] = values
    values = np.reshape(list(shares.values()), (-1, draws.count))
    names = [f"`{model.outcome.label}`: {name}" if fitted.resp else name for name in shares]
    yield from posterior_rows(values, IntervalQuery.model_validate({}), {"name": names}).to_dicts()
