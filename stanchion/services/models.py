"""Models: building one from a request, and describing it."""

from collections.abc import Iterator

import numpy as np

from stanchion.model.build import Built, build_model
from stanchion.model.distributions import Prior
from stanchion.model.limits import ModelLimits
from stanchion.model.spec import Model
from stanchion.schemas.fits import FitRequest, ModelDescription, Observations, PriorRow, StanProgram
from stanchion.services.context import Context
from stanchion.services.datasets import load_table
from stanchion.services.fitted import Accepted
from stanchion.stan_models.programs.plain import plain_program
from stanchion.tables.table import Table


def build(context: Context, request: FitRequest, table: Table) -> Built:
    settings = context.settings
    limits = ModelLimits(settings.max_coefficients, settings.max_design_cells, settings.max_group_effects)
    return build_model(request, table, limits)


def describe_model(context: Context, request: FitRequest) -> ModelDescription:
    table = load_table(context, request.dataset, request.data)
    built = build(context, request, table)
    model = built.model
    return ModelDescription(
        family=model.family_name,
        links={p.dpar: model.link if model.family.parameter(p.dpar).main else p.link for p in model.predictors},
        observations=observations(built, table.rows),
        parameters=list(model.parameter_names),
        priors=prior_rows(model),
        levels={name: list(levels) for name, levels in model.levels.items()},
        notices=list(built.notices),
        stan=plain_program(model, built.design).code,
    )


def observations(built: Built, rows: int) -> Observations:
    return Observations(used=len(built.rows), dropped=rows - len(built.rows))


def stan_program(fit: Accepted) -> StanProgram:
    program = plain_program(fit.model, fit.design)
    return StanProgram(fit=fit.id, code=program.code, data={name: _json(v) for name, v in program.data.items()})


def prior_rows(model: Model) -> list[PriorRow]:
    """Each parameter's prior, with the fields by which a request would name it."""
    rows, notes = {}, dict(_prior_notes(model))

    def add(name: str, prior: Prior, **target: str) -> None:
        dpar = None if target.get("dpar") == "mu" else target.get("dpar")
        source = "given" if prior.given else "default"
        fields = {"parameter": name, "prior": str(prior), "lb": prior.lower, "ub": prior.upper, "source": source}
        rows[name] = PriorRow.model_validate(
            {"coef": None, "group": None, **target, "dpar": dpar, "note": notes.get(name), **fields}
        )

    for predictor in model.predictors:
        for b in predictor.coefficients:
            is_centred = predictor.means is not None and b.label == "Intercept"
            target = {"class": "Intercept"} if is_centred else {"class": "b", "coef": b.label}
            add(b.name, b.prior, dpar=predictor.dpar, **target)
    for grouping in model.groupings:
        for effect in grouping.effects:
            add(
                effect.sd_name,
                effect.prior,
                group=grouping.name,
                coef=effect.label,
                dpar=effect.dpar,
                **{"class": "sd"},
            )
        for block in grouping.blocks:
            for name in block.names:
                add(name, block.prior, group=grouping.name, **{"class": "cor"})
    for scalar in model.scalars:
        is_threshold = model.family.parameter(scalar.dpar).threshold
        add(scalar.name, scalar.prior, **{"class": "Intercept" if is_threshold else scalar.dpar})
    return [rows[name] for name in model.parameter_names]


def _prior_notes(model: Model) -> Iterator[tuple[str, str]]:
    for predictor in model.predictors:
        for j in predictor.joint.members if predictor.joint else ():
            yield predictor.coefficients[j].name, "the margin of a joint prior"
    for grouping in model.groupings:
        for block in (block for block in grouping.blocks if block.basis):
            moved = [k for k, row in zip(block.members, block.basis, strict=True) if np.count_nonzero(row) > 1]
            for name in (*block.names, *(grouping.effects[k].sd_name for k in moved)):
                yield name, "with the block's columns centred and made orthogonal"


def _json(value: object) -> object:
    """CmdStan reads an infinity as text."""
    array = np.asarray(value)
    finite = np.isfinite(array)
    return (array if finite.all() else np.where(finite, array.astype(object), array.astype(str))).tolist()
