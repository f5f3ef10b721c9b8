"""Models: building one from a request, and describing it."""

from collections.abc import Iterator

import numpy as np

from stanchion.model.build import Built, build_model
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
        family=model.family_names,
        links={p.dpar: model.link(p) for p in model.predictors},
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
    notes = dict(_prior_notes(model))
    return [
        PriorRow.model_validate(
            {
                "parameter": name,
                "class": address.class_,
                "coef": address.coef,
                "group": address.group,
                "dpar": None if address.dpar == "mu" else address.dpar,
                "resp": address.resp,
                "prior": str(prior := model.priors[name]),
                "lb": prior.lower,
                "ub": prior.upper,
                "source": "given" if prior.given else "default",
                "note": notes.get(name),
            }
        )
        for block in model.blocks
        for name, address in zip(block.names, block.addresses, strict=True)
    ]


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
