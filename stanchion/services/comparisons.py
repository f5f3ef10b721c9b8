"""Compare fits to the same responses, by cross-validation or by Bayes factors."""

from collections.abc import Iterator, Sequence

import numpy as np

from stanchion.errors import InvalidInput
from stanchion.posterior.comparing.comparable import FittedData, require_comparable
from stanchion.posterior.comparing.prior_widths import differing_defaults, widened
from stanchion.posterior.comparing.ranking import CrossValidation, MarginalLikelihoods, rank_by_elpd, rank_by_evidence
from stanchion.posterior.comparing.validation import Folds, in_sample, kfold
from stanchion.posterior.parts import Parts, left_out_groups
from stanchion.posterior.weights import design_cases
from stanchion.schemas.common import Notice
from stanchion.schemas.comparisons import Comparison, ComparisonJob, ComparisonRequest, LooRequest
from stanchion.schemas.jobs import Job, Status
from stanchion.services.context import Context
from stanchion.services.datasets import get_dataset
from stanchion.services.estimates import require_posterior
from stanchion.services.fitted import Fitted, open_fit
from stanchion.services.jobs import JobKind, Work, find, result_of, submit
from stanchion.services.loo import (
    LONG_VALUES,
    cross_validate,
    disagreement,
    finished_loo,
    fit_work,
    log_jacobian,
    loo_kind,
    per_unit,
    repairer_of,
    stage,
    unit_counts,
)
from stanchion.stan_models.evidence import log_marginal_likelihood
from stanchion.stan_models.fit import Machine
from stanchion.wording import count, listing, name_rows, quote

FOLDS = 10
MOST_GROUP_FOLDS = 50
LONG_WORK = 2 * 10**8  # gradients times rows
PRIOR_WIDTHS = (1, 0.5, 2)
EVIDENCE_ERROR = 0.5


def start_comparison(context: Context, request: ComparisonRequest) -> Job:
    """Whatever would make the comparison fail or mislead is refused here, before it is queued."""
    fits = [open_fit(context, fit) for fit in request.fits]
    ids = [fitted.id for fitted in fits]
    if len(set(ids)) < len(ids):
        raise InvalidInput(f"`fits` names the fit {max(ids, key=ids.count)} more than once.")
    for fitted in fits:
        require_posterior(fitted, "a comparison")
    require_comparable(
        [
            FittedData(name, get_dataset(context, f.dataset), f.model, f.rows, f.used, f.design.response)
            for f, name in zip(fits, _names(fits), strict=True)
        ]
    )
    if request.criterion != "kfold" and request.folds is not None:
        raise InvalidInput('`folds` belongs to K-fold cross-validation. Send it with `"criterion": "kfold"`.')
    if request.criterion == "bayes_factor" and request.group is not None:
        raise InvalidInput("A Bayes factor leaves nothing out, so it takes no `group`.")
    groups = _groups(fits, request)
    refits = {"loo": 0, "bayes_factor": len(PRIOR_WIDTHS)}.get(request.criterion)
    refits = _folds(fits[0], groups, request) if refits is None else refits
    long = (
        refits * sum(max(fit_work(fitted), LONG_WORK // 40) for fitted in fits) > LONG_WORK
        or sum(fitted.observations.used * fitted.draws.count for fitted in fits) > LONG_VALUES
    )
    return submit(context, COMPARISON, request.model_copy(update={"fits": ids}), fits=ids, long=long)


def show_comparison(context: Context, job: Job) -> ComparisonJob:
    result = result_of(context, COMPARISON, job.id) if job.status == Status.SUCCEEDED else Comparison()
    return ComparisonJob(**dict(job), **dict(result))


def _names(fits: Sequence[Fitted]) -> list[str]:
    """A fit's name, or else its formula; with its id where that would be another's too."""
    formulas = [fitted.request.formula for fitted in fits]
    names = [fit.name or (f if isinstance(f, str) else ", ".join(f)) for fit, f in zip(fits, formulas, strict=True)]
    return [name if names.count(name) == 1 else f"{name} ({fit.id})" for fit, name in zip(fits, names, strict=True)]


def _groups(fits: Sequence[Fitted], request: ComparisonRequest) -> Parts | None:
    if not (name := request.group):
        return None
    owner = next((fitted for fitted in fits if name in fitted.design.groups or name in fitted.used), fits[0])
    return left_out_groups(name, owner.model, owner.used, owner.design)


def _folds(fitted: Fitted, groups: Parts | None, request: ComparisonRequest) -> int:
    units = int(unit_counts(fitted, groups).sum())
    folds = request.folds or (units if groups and units <= MOST_GROUP_FOLDS else min(FOLDS, units))
    if not 2 <= folds <= units:
        raise InvalidInput(f"{count(units, 'group' if groups else 'row')} cannot fill {count(max(folds, 2), 'fold')}.")
    return folds


def _run(work: Work, request: ComparisonRequest) -> Comparison:
    fits = [open_fit(work.context, fit) for fit in request.fits]
    groups, notices = _groups(fits, request), list[Notice]()

    def each() -> Iterator[tuple[Fitted, str, Machine]]:
        for i, (fitted, name) in enumerate(zip(fits, _names(fits), strict=True)):
            yield fitted, name, stage(work.machine, i / len(fits), (i + 1) / len(fits))

    def noted[Result](name: str, result: Result, remarks: list[Notice]) -> Result:
        notices.extend(Notice(code=remark.code, message=f"{quote(name)}: {remark.message}") for remark in remarks)
        return result

    if request.criterion == "bayes_factor":
        defaults = differing_defaults([fitted.model for fitted in fits])
        evidence = [noted(name, *_marginal_likelihoods(fitted, name, machine)) for fitted, name, machine in each()]
        rows, verdict = rank_by_evidence(evidence, priors_chosen=not defaults)
        if defaults:
            message = (
                f"The models differ in {listing(defaults)}, with default priors. A Bayes factor falls in step with "
                "the width of such a prior, and a default is wide so as to say little, not because you expect such "
                "values. Give these parameters priors of your own, or compare by `loo`."
            )
            notices.insert(0, Notice(code="default_priors", message=message))
    elif request.criterion == "kfold":
        rows, verdict = rank_by_elpd(
            [noted(name, *_kfold(fitted, name, groups, request, machine)) for fitted, name, machine in each()]
        )
        message = f"The {'groups' if groups else 'rows'} were dealt into {_folds(fits[0], groups, request)} folds."
        notices.append(Notice(code="folds", message=message))
    else:
        rows, verdict = rank_by_elpd(
            [noted(name, *_loo(work.context, fit, name, groups, request, machine)) for fit, name, machine in each()]
        )
    return Comparison(rows=rows, verdict=verdict, notices=notices)


def _loo(
    context: Context, fitted: Fitted, name: str, groups: Parts | None, request: ComparisonRequest, machine: Machine
) -> tuple[CrossValidation, list[Notice]]:
    job = None if groups else find(context, loo_kind(fitted), LooRequest(fit=fitted.id, max_refits=request.max_refits))
    if job and job.status == Status.SUCCEEDED:
        result = finished_loo(context, job)
    else:
        result = cross_validate(fitted, groups, request.max_refits, machine)
    totals, counts = result.totals, unit_counts(fitted, groups)
    return CrossValidation(
        fitted.id, name, per_unit(np.array(result.elpd), counts), counts, sum(result.p_loo), totals.reliable
    ), totals.notices


def _kfold(
    fitted: Fitted, name: str, groups: Parts | None, request: ComparisonRequest, machine: Machine
) -> tuple[CrossValidation, list[Notice]]:
    design, folds, seed = fitted.design, _folds(fitted, groups, request), request.seed
    dealt = (
        Folds.of_cases(design, folds, seed) if groups is None else Folds.of_groups(design, groups.index, folds, seed)
    )
    scores = kfold(dealt, repairer_of(fitted, request.max_refits, machine), machine.progress)
    notices = disagreement(fitted)
    if len(left := np.unique(dealt.rows[np.array(scores.method) == "unreliable"])):
        message = (
            f"The estimate cannot be trusted for {name_rows(fitted.rows[left])}: the chains of a fold disagree, or the "
            "rows lie so far in the tail that few draws reach them. Raise `max_refits`, or the fit's `draws`."
        )
        notices.append(Notice(code="kfold_unreliable", message=message))
    elpd, counts = scores.elpd + per_unit(log_jacobian(fitted), design_cases(design)[0])[dealt.rows], dealt.cases
    if groups is not None:
        elpd = np.bincount(groups.index[dealt.rows], counts * elpd, groups.count).astype(float)
        counts = unit_counts(fitted, groups)
    p_loo = in_sample(fitted.draws, design) - float(dealt.cases @ scores.elpd)
    return CrossValidation(fitted.id, name, elpd, counts, p_loo, not notices), notices


def _marginal_likelihoods(fitted: Fitted, name: str, machine: Machine) -> tuple[MarginalLikelihoods, list[Notice]]:
    steps = len(PRIOR_WIDTHS)
    found = [
        log_marginal_likelihood(
            widened(fitted.model, width), fitted.design, fitted.sampler, stage(machine, i / steps, (i + 1) / steps)
        )
        for i, width in enumerate(PRIOR_WIDTHS)
    ]
    values = np.array([evidence.value for evidence in found]) + log_jacobian(fitted).sum()
    errors = np.array([evidence.error for evidence in found])
    if all(evidence.healthy and evidence.error <= EVIDENCE_ERROR for evidence in found):
        return MarginalLikelihoods(fitted.id, name, values, errors, True), []
    message = "The marginal likelihood cannot be trusted: its draws are unhealthy or too few. Raise the fit's `draws`."
    notice = Notice(code="evidence_unreliable", message=message)
    return MarginalLikelihoods(fitted.id, name, values, errors, False), [notice]


COMPARISON = JobKind("comparison", ComparisonRequest, Comparison, _run, revision=1)
