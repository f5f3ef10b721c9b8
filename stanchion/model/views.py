"""One response of a model that has several, as a model of its own. Its parameters keep their names and their draws."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from stanchion.errors import InvalidInput
from stanchion.formula.parse import parse
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.model.frame import names_in
from stanchion.model.grouping import Block, Grouping
from stanchion.model.names import response_name
from stanchion.model.spec import Model
from stanchion.model.submodel import Submodel
from stanchion.wording import quote, suggest


def find_response(model: Model, name: str) -> Submodel:
    """By its label, or as brms spells that."""
    for response in model.responses:
        if response_name(response.outcome.label) == response_name(name):
            return response
    hint = suggest(name, [response.outcome.label for response in model.responses], "responses")
    raise InvalidInput(f"The fit has no response {quote(name)}. {hint}", code="unknown_name", name=name)


def model_of(model: Model, response: Submodel) -> Model:
    if not response.name:
        return model
    own = {dpar: name for name, dpar in response.dpars.items()}
    predictors = tuple(replace(p, dpar=own[p.dpar]) for p in model.predictors if p.dpar in own)
    groupings = tuple(_grouping(g, own) for g in model.groupings if _kept(g, own))
    read = [response.outcome.expression, *(text for _, text in response.outcome.additions)]
    predicting = [text for predictor in predictors for text in (*predictor.variables, *predictor.offsets)]
    predicting += [part.variable for g in groupings for effect in g.effects for part in effect.parts]
    predicting += [variable for grouping in groupings for variable in grouping.variables]
    left, right = ({name.name for text in texts for name in names_in(parse(text))} for texts in (read, predicting))
    sources = tuple(
        source if source.name in right else replace(source, roles=tuple({*source.roles} & {"response", "addition"}))
        for source in model.sources
        if source.name in left | right
    )
    return replace(
        model,
        responses=(replace(response, name=""),),
        residuals_name="independent",
        predictors=predictors,
        scalars=tuple(replace(scalar, dpar=own[scalar.dpar]) for scalar in model.scalars if scalar.dpar in own),
        groupings=groupings,
        sources=sources,
    )


def draws_of(draws: Draws, response: Submodel) -> Draws:
    model = model_of(draws.model, response)
    if model is draws.model:
        return draws
    effects = {
        each.grouping.name: draws.effects[each.grouping.name][kept[0] : kept[-1] + 1]  # they are neighbours
        for each in draws.model.normal_effects
        if (kept := _kept(each.grouping, response.dpars.values()))
    }
    return replace(draws, model=model, population=draws.named(model.parameter_names), effects=effects)


def design_of(model: Model, design: Design, response: Submodel) -> Design:
    if not response.name:
        return design
    own = {dpar: name for name, dpar in response.dpars.items()}
    kept = {grouping.name: _kept(grouping, own) for grouping in model.groupings}
    return Design(
        design.response.each[model.responses.index(response)],
        {own[dpar]: X for dpar, X in design.X.items() if dpar in own},
        {own[dpar]: offset for dpar, offset in design.offsets.items() if dpar in own},
        {name: replace(group, Z=group.Z[:, kept[name]]) for name, group in design.groups.items() if kept[name]},
    )


def _kept(grouping: Grouping, own: Collection[str]) -> list[int]:
    return [k for k, effect in enumerate(grouping.effects) if effect.dpar in own]


def _grouping(grouping: Grouping, own: dict[str, str]) -> Grouping:
    kept = _kept(grouping, own)
    blocks = (_block(block, kept) for block in grouping.blocks if len({*block.members} & {*kept}) > 1)
    effects = (replace(grouping.effects[k], dpar=own[grouping.effects[k].dpar]) for k in kept)
    return replace(grouping, effects=tuple(effects), blocks=tuple(blocks))


def _block(block: Block, kept: list[int]) -> Block:
    """Leaving an effect out of lkj(eta) leaves lkj(eta + 1/2)."""
    places = [n for n, k in enumerate(block.members) if k in kept]
    shape = block.prior.arguments[0] + (len(block.members) - len(places)) / 2
    return Block(
        members=tuple(kept.index(block.members[n]) for n in places),
        names=tuple(name for name, pair in zip(block.names, block.pairs, strict=True) if {*pair} <= {*kept}),
        prior=replace(block.prior, arguments=(shape,)),
        basis=block.basis and tuple(map(tuple, np.array(block.basis)[np.ix_(places, places)].tolist())),
    )
