"""Plots of parameters, and of expressions over them."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from glob import escape

import numpy as np
import polars as pl

from stanchion.arrays import Array
from stanchion.errors import InvalidInput
from stanchion.model.names import find_name
from stanchion.plots import chains
from stanchion.plots.densities import densities, histograms
from stanchion.plots.figure import Figure
from stanchion.plots.forests import forest, forests, lollipops
from stanchion.plots.scatters import profiles
from stanchion.plots.style import METHODS, percentages
from stanchion.posterior.summaries.effects import require_known
from stanchion.posterior.summaries.rows import posterior_rows
from stanchion.schemas.hypotheses import HypothesesRequest
from stanchion.schemas.intervals import Intervals
from stanchion.schemas.posterior import IntervalOptions, IntervalQuery
from stanchion.services import estimates
from stanchion.services.plots.subject import Subject, method_rows
from stanchion.stan_models.sampling.health import MAX_RHAT, MIN_ESS
from stanchion.wording import listing

PANELS = 12  # by default
MOST_PANELS = 60
MOST_ROWS = 60
PROBS = (0.8, 0.95)


def trace(subject: Subject) -> Figure:
    names, draws = _by_chain(subject)
    divergent = subject.fitted.draws.sample_stats.get("diverging", np.zeros(draws.shape[1:]))
    return subject.figure(chains.trace(names, draws, divergent.reshape(draws.shape[1:]) > 0))


def rank(subject: Subject) -> Figure:
    return subject.figure(chains.rank(*_by_chain(subject)))


def autocorrelation(subject: Subject) -> Figure:
    return subject.figure(chains.autocorrelation(*_by_chain(subject)))


def rhat(subject: Subject) -> Figure:
    rows = _worst(subject, pl.col("rhat")).select(label="parameter", estimate="rhat")
    note = f"Chains that agree give values under {MAX_RHAT}, the dashed line."
    return subject.figure(Figure("R-hat", [lollipops(rows, "R-hat", 1, MAX_RHAT)], [note]))


def ess(subject: Subject) -> Figure:
    count = subject.fitted.draws.count
    rows = _worst(subject, -pl.min_horizontal("ess_bulk", "ess_tail"))
    rows = rows.select(label="parameter", Bulk="ess_bulk", Tail="ess_tail")
    rows = rows.unpivot(index="label", variable_name="series").with_columns(estimate=pl.col("value") / count)
    chart = lollipops(rows, f"As a share of the {count:,} draws", 0, MIN_ESS / count)
    return subject.figure(
        Figure("Effective sample size", [chart], [f"The dashed line marks {MIN_ESS}, which is enough."])
    )


def histogram(subject: Subject) -> Figure:
    names = _names(subject, PANELS)
    return subject.figure(
        Figure("Posterior draws", [histograms(dict(zip(names, _draws(subject, names), strict=True)))])
    )


def density(subject: Subject) -> Figure:
    names = _names(subject, PANELS)
    rows, result = _estimates(subject, names)
    draws = {
        (name, METHODS["bootstrap"]): np.array(result.draws[name], dtype=float)
        for name in names
        if name in result.draws
    }
    if METHODS["bayes"] in rows["series"]:
        draws |= {(name, METHODS["bayes"]): values for name, values in zip(names, _draws(subject, names), strict=True)}
    if not draws:
        raise InvalidInput("A density needs draws: add the method `bayes` or `bootstrap`, or ask for `intervals`.")
    chart = densities(rows.rename({"parameter": "panel"}), draws)
    title = "Posterior distributions" if rows["series"].n_unique() == 1 and not result.rows else "Estimates by method"
    return subject.figure(
        Figure(title, [chart], [f"{subject.estimate_words()} with {subject.interval_words(*PROBS)}."])
    )


def intervals(subject: Subject) -> Figure:
    """One method's rows share an axis within each class of parameter. Several methods get a panel a parameter."""
    several = len(set(subject.query.method)) > 1
    rows, _ = _estimates(subject, _names(subject, PANELS if several else None))
    note = f"{subject.estimate_words()} with {subject.interval_words(*PROBS)}."
    if several:
        chart = forest(rows.with_columns(label="series", panel="parameter").drop("series"), None, zero=None)
        return subject.figure(forests("Estimates by method", note, [chart]))
    rows = rows.with_columns(
        label="parameter", kind=pl.Series([_class_of(subject, name) for name in rows["parameter"]])
    )
    charts = [
        forest(part, None, title=str(kind), zero=0 if kind in ("Effects", "Correlations") else None)
        for (kind,), part in rows.partition_by("kind", as_dict=True).items()
    ]
    return subject.figure(forests("Estimates", note, charts))


def profile(subject: Subject) -> Figure:
    """Plot likelihood profiles. The default is the sds and correlations, which are furthest from a parabola."""
    model, prob = subject.model, max(subject.query.prob, default=0.95)
    spreads = [name for name in _free(subject) if name.startswith(("sd_", "cor_"))]
    names = _names(subject, 6, default=spreads)
    result = subject.by_methods(["ml"], prob, profile=[find_name(n, model.parameter_names) or n for n in names])
    if not result.profiles:
        raise InvalidInput(" ".join(["There is no profile to draw.", *(notice.message for notice in result.notices)]))
    rows = pl.DataFrame([dict(row) for row in result.profiles]).rename({"parameter": "panel"})
    note = f"Values whose deviance is under the dashed line form the {percentages([prob])} profile interval."
    return subject.figure(Figure("Likelihood profiles", [profiles(rows, prob)], [note]))


def _free(subject: Subject) -> list[str]:
    return [name for name, prior in subject.model.priors.items() if not prior.is_constant]


def _names(subject: Subject, most: int | None, default: Sequence[str] = ()) -> list[str]:
    """The names that `parameter` asks for, with patterns expanded. Without it, the first `most`, or all for None."""
    free, names = _free(subject) or list(subject.model.parameter_names), []
    for text in subject.query.parameter:
        pattern = "*".join(map(escape, text.split("*")))
        names += [name for name in free if fnmatchcase(name, pattern)] or [text]
    most = MOST_PANELS if names and most else most
    names = list(dict.fromkeys(names or default or free))
    if most and len(names) > most:
        subject.remarks.append(f"The first {most} of {len(names):,} parameters are shown; `parameter` picks others.")
    return names[:most]


def _draws(subject: Subject, names: Sequence[str]) -> Array:
    fitted = subject.fitted

    def of(name: str) -> Array:
        if name in fitted.model.priors:
            return np.asarray(fitted.draws.named([name])[0], dtype=float)
        request = HypothesesRequest.model_validate({"expressions": [name], "draws": fitted.draws.count})
        return np.array(estimates.hypotheses(fitted, request).rows["draws"][0], dtype=float)

    return np.array([of(name) for name in names])


def _by_chain(subject: Subject) -> tuple[list[str], Array]:
    names = _names(subject, PANELS)
    return names, _draws(subject, names).reshape(len(names), subject.fitted.draws.chains, -1)


def _known(subject: Subject, names: Sequence[str]) -> list[str]:
    """Choose among the summary's parameters, for figures that group effects do not have."""
    known = subject.model.parameter_names
    found = [find_name(name, known) or name for name in names]
    for name in found:
        require_known(name, known, "parameter")
    return found


def _worst(subject: Subject, badness: pl.Expr) -> pl.DataFrame:
    rows = estimates.summary(subject.fitted, IntervalQuery.model_validate({})).rows
    rows = rows.filter(pl.col("parameter").is_in(_known(subject, _names(subject, None)))).fill_nan(None)
    if len(rows) > MOST_ROWS:
        subject.remarks.append(f"The worst {MOST_ROWS} of {len(rows):,} parameters are shown.")
    return rows.sort(badness, descending=True, nulls_last=True, maintain_order=True).head(MOST_ROWS)


def _estimates(subject: Subject, names: Sequence[str]) -> tuple[pl.DataFrame, Intervals]:
    """Rows of `parameter`, `series`, `estimate` and intervals; and the job's result, if other methods needed one."""
    if set(subject.query.method) <= {"bayes"}:
        rows = posterior_rows(
            _draws(subject, names), IntervalOptions(**subject.intervals(*PROBS)), {"parameter": names}
        )
        return rows.with_columns(estimate="mean", series=pl.lit(METHODS["bayes"])), Intervals()
    if "no_pooling" in subject.query.method:
        raise InvalidInput(
            "Separate fits give each group's coefficients. The `caterpillar` and `shrinkage` plots show them."
        )
    wanted = pl.DataFrame({"parameter": names, "known": _known(subject, names)})
    result = subject.by_methods(subject.query.method, *PROBS)
    found = method_rows(result).filter(pl.col("level").is_null()).rename({"parameter": "known"})
    rows = wanted.join(found, on="known", maintain_order="left_right")
    if rows.is_empty():
        raise InvalidInput(
            " ".join([f"There is no estimate of {listing(names)}.", *(n.message for n in result.notices)])
        )
    if rows["lower"].has_nulls() or rows["upper"].has_nulls():
        subject.remarks.append("An estimate on the boundary of its range has no interval.")
    return rows, result


def _class_of(subject: Subject, name: str) -> str:
    if name not in subject.model.priors:
        return "Derived quantities"
    if name.startswith("b_"):
        return "Intercepts" if name.partition("[")[0].endswith("Intercept") else "Effects"
    classes = {"sd": "Standard deviations between groups", "cor": "Correlations"}
    return classes.get(name.partition("_")[0], "The family's parameters")
