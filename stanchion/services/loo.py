"""Cross-validate one fit. What takes more than a moment runs as a job, whose result is kept."""

from dataclasses import replace
from itertools import count as counter

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict

from stanchion.arrays import Array, Indices
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.posterior.comparing.psis import k_limit
from stanchion.posterior.comparing.ranking import finite, standard_error
from stanchion.posterior.comparing.repair import Repairer, Scores
from stanchion.posterior.comparing.validation import PsisLoo, psis_loo, repaired_loo
from stanchion.posterior.parts import Parts, left_out_groups
from stanchion.posterior.streams import stream
from stanchion.posterior.weights import design_cases
from stanchion.progress import part
from stanchion.schemas.common import Notice
from stanchion.schemas.comparisons import Loo, LooOptions, LooRequest, ScoreMethod
from stanchion.schemas.jobs import Job, Status
from stanchion.schemas.sampling import Sampler
from stanchion.services.cache import Cache
from stanchion.services.context import Context
from stanchion.services.estimates import require_posterior
from stanchion.services.fitted import Fitted, open_fit
from stanchion.services.jobs import JobKind, Work, find, result_of, submit
from stanchion.stan_models.fit import Machine, fit_model
from stanchion.wording import count, listing, name_rows

MOST_REFITS = 100
REFIT_WORK = 5 * 10**9  # gradients times rows, over all refits; a few minutes
AGREEING_RHAT = 1.05
AT_ONCE_VALUES = 4_000_000  # rows times draws that take about a tenth of a second
LONG_VALUES = 200_000_000


class Validation(BaseModel):
    """A LOO result as it is stored, with an entry in each list for each group, or for all the cases of each row."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    totals: Loo
    levels: list[str] | None
    elpd: list[float]
    p_loo: list[float]
    k: list[float]
    method: list[ScoreMethod]


_RESULTS = Cache[Validation](count=256, size=2**27, size_of=lambda result: 120 * len(result.elpd))


def start_loo(context: Context, fitted: Fitted, options: LooOptions) -> Validation | Job:
    """The result if it is at hand, and else the job that works it out."""
    require_posterior(fitted, "cross-validation")
    request = LooRequest(fit=fitted.id, group=options.group, max_refits=options.max_refits)
    groups = left_out_groups(options.group, fitted.model, fitted.used, fitted.design) if options.group else None
    values = fitted.observations.used * fitted.draws.count
    job = find(context, loo_kind(fitted), request)
    if job is None and groups is None and values <= AT_ONCE_VALUES:
        result = _RESULTS.get(fitted.id, lambda: _unrepaired(fitted))
        if not result.totals.high_k:
            return result
    job = job or submit(context, loo_kind(fitted), request, fits=[fitted.id], long=values > LONG_VALUES)
    return finished_loo(context, job) if job.status == Status.SUCCEEDED else job


def loo_kind(fitted: Fitted) -> JobKind[LooRequest, Validation]:
    """Choose the kind of job. A stored result without a revision left out whole rows and not single cases.

    It is therefore still valid only for a fit without weights.
    """
    return replace(LOO, revision=int("weights" in dict(fitted.model.responses[0].outcome.additions)))


def finished_loo(context: Context, job: Job) -> Validation:
    return _RESULTS.get(job.id, lambda: result_of(context, LOO, job.id))


def pointwise_rows(fitted: Fitted, result: Validation) -> pl.DataFrame:
    units = {"level": pl.Series(result.levels)} if result.levels else {"row": pl.Series(fitted.rows + 1)}
    figures = {"elpd": result.elpd, "p_loo": result.p_loo, "pareto_k": result.k}
    return pl.DataFrame({**units, **figures, "method": result.method})


def cross_validate(fitted: Fitted, groups: Parts | None, max_refits: int | None, machine: Machine) -> Validation:
    index = None if groups is None else groups.index
    psis = psis_loo(fitted.draws, fitted.design, index, part(machine.progress, 0, 0.3))
    repairer = repairer_of(fitted, max_refits, machine)
    scores = repaired_loo(fitted.draws, psis, index, repairer, part(machine.progress, 0.3, 1))
    return _validation(fitted, groups, psis, scores, repairer.refits, repairer.most_refits)


def repairer_of(fitted: Fitted, max_refits: int | None, machine: Machine) -> Repairer:
    numbers = counter(1)

    def refit(design: Design) -> tuple[Draws, bool]:
        fit = fit_model(
            fitted.model, design, reseeded(fitted.sampler, next(numbers)), replace(machine, progress=_ignore)
        )
        return fit.draws, (fit.diagnostics.max_rhat or 1) <= AGREEING_RHAT

    if max_refits is None:
        max_refits = int(np.clip(REFIT_WORK // fit_work(fitted), 1, MOST_REFITS))
    return Repairer(fitted.design, refit, max_refits, stream(fitted.sampler.seed, "repairs"))


def fit_work(fitted: Fitted) -> int:
    return max(1, sum(attempt.gradients for attempt in fitted.diagnostics.attempts) * fitted.observations.used)


def reseeded(sampler: Sampler, step: int) -> Sampler:
    return sampler.model_copy(update={"seed": ((sampler.seed or 0) + 7919 * step) % 2**31})


def stage(machine: Machine, start: float, end: float) -> Machine:
    """The machine for a part of the work, which takes the progress from `start` to `end`."""
    return replace(machine, progress=part(machine.progress, start, end))


def log_jacobian(fitted: Fitted) -> Array:
    """The log Jacobian that takes each row's weighted log density from a transformed response to its column."""
    response = fitted.design.response
    rows = np.zeros_like(response.y) if response.log_jacobian is None else response.log_jacobian
    return rows if response.weights is None else rows * response.weights


def unit_counts(fitted: Fitted, groups: Parts | None) -> Indices:
    """The number of independent units in each row or group. A row has its cases, and a group with any cases has 1."""
    cases = design_cases(fitted.design)[0]
    return cases if groups is None else (np.bincount(groups.index, cases) > 0).astype(int)


def per_unit(totals: Array, counts: Indices) -> Array:
    return totals / np.maximum(counts, 1)


def disagreement(fitted: Fitted) -> list[Notice]:
    if (rhat := fitted.diagnostics.max_rhat or 1) <= AGREEING_RHAT:
        return []
    message = f"The fit's chains disagree (R-hat {rhat:.2f}), so no figure from its draws can be trusted."
    return [Notice(code="chains_disagree", message=message)]


def _ignore(share: float) -> None:
    """Discard the progress of work that nobody follows."""


def _unrepaired(fitted: Fitted) -> Validation:
    psis = psis_loo(fitted.draws, fitted.design, None, _ignore)
    return _validation(fitted, None, psis, Scores.of(psis.elpd, psis.k, fitted.draws.count), 0, 0)


def _validation(
    fitted: Fitted, groups: Parts | None, psis: PsisLoo, scores: Scores, refits: int, most: int
) -> Validation:
    counts, jacobian = unit_counts(fitted, groups), log_jacobian(fitted)
    elpd = counts * scores.elpd + (jacobian if groups is None else np.bincount(groups.index, jacobian))
    limit, p_loo = k_limit(fitted.draws.count), counts * (psis.lpd - scores.elpd)
    high, left = int(np.sum(psis.k > limit)), np.flatnonzero(np.array(scores.method) == "unreliable")
    noun, notices = "row" if groups is None else "group", disagreement(fitted)
    if len(left):
        named = name_rows(fitted.rows[left]) if groups is None else listing(groups.labels[unit] for unit in left)
        message = (
            f"The estimate cannot be trusted, and is likely too high: {count(len(left), noun)} with a Pareto k over "
            f"{limit:.2f} could not be repaired within {count(most, 'refit')} ({named}). Raise `max_refits`, "
            "compare by `kfold`, or ask whether the family suits such rows."
        )
        notices.append(Notice(code="loo_unreliable", message=message))
    reliable = not notices
    if repaired := high - len(left):
        message = (
            f"Importance sampling failed for {count(repaired, noun)} (Pareto k over {limit:.2f}), so their densities "
            f"were worked out in other ways, with {count(refits, 'refit')}. Tools that skip this give other figures."
        )
        notices.append(Notice(code="loo_repaired", message=message))
    totals = Loo(
        fit=fitted.id,
        elpd=finite(elpd.sum()),
        se=finite(standard_error(per_unit(elpd, counts), counts)),
        p_loo=finite(p_loo.sum()),
        looic=finite(-2 * elpd.sum()),
        k_limit=limit,
        high_k=high,
        repaired=repaired,
        refits=refits,
        reliable=reliable,
        notices=[*fitted.diagnostics.problems, *notices],
    )
    levels = None if groups is None else groups.labels
    return Validation(
        totals=totals, levels=levels, elpd=elpd.tolist(), p_loo=p_loo.tolist(), k=psis.k.tolist(), method=scores.method
    )


def _run(work: Work, request: LooRequest) -> Validation:
    fitted = open_fit(work.context, request.fit)
    groups = left_out_groups(request.group, fitted.model, fitted.used, fitted.design) if request.group else None
    return cross_validate(fitted, groups, request.max_refits, work.machine)


LOO = JobKind("loo", LooRequest, Validation, _run)
