"""Group terms, from all formulas, gathered by their grouping factor."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stanchion.arrays import Indices
from stanchion.errors import DataError
from stanchion.formula.syntax import Node
from stanchion.formula.terms import GroupTerm
from stanchion.model.building.columns import DesignColumn
from stanchion.model.building.default_priors import LKJ, tidied
from stanchion.model.building.given_priors import Target
from stanchion.model.building.parameters import Parameters
from stanchion.model.limits import ModelLimits
from stanchion.model.names import distinct, qualified
from stanchion.model.rows import combinations, group_labels
from stanchion.model.spec import Block, Effect, Grouping
from stanchion.wording import quote

type Terms = Sequence[tuple[str, GroupTerm]]  # each with its dpar


def build_groupings(terms: Terms, parameters: Parameters, limits: ModelLimits) -> tuple[Grouping, ...]:
    gathered: dict[frozenset[Node], list[tuple[str, GroupTerm]]] = {}
    owners: dict[str, frozenset[Node]] = {}
    for dpar, term in terms:
        factor = frozenset(term.factor)
        if term.id is not None and owners.setdefault(term.id, factor) != factor:
            raise term.node.place.error(f"Terms that share the ID {quote(term.id)} must have one and the same group.")
        gathered.setdefault(factor, []).append((dpar, term))
    built = [_grouping(own, parameters, limits) for own in gathered.values()]
    effects = sum(len(grouping.levels) * len(grouping.effects) for grouping, _ in built)
    limits.check("group_effects", effects, "group effects")
    _note_twins(built, parameters)
    return tuple(grouping for grouping, _ in built)


def _grouping(terms: Terms, parameters: Parameters, limits: ModelLimits) -> tuple[Grouping, Indices]:
    """With each row's level."""
    learner, nodes = parameters.learner, terms[0][1].factor
    name = parameters.name(":".join(node.label for node in nodes), "a grouping factor", scope=Grouping)
    variables = tuple(learner.factor(node).variable for node in nodes)
    keys, index = combinations([learner.codes(variable) for variable in variables])
    labels = group_labels(learner, variables, keys)
    if len(labels) < 2:
        raise DataError(
            f"The grouping factor {quote(name)} has one level, {quote(labels[0])}, in the rows that are used, and "
            "needs two or more. Take its terms out of the formula.",
            code="one_level",
            column=name,
        )
    if (levels := distinct(labels)) != labels:
        renamed = next(level for level, label in zip(levels, labels, strict=True) if level != label)
        learner.notice(
            "name_collision", f"Some levels of {quote(name)} read alike, and are numbered: {quote(renamed)}."
        )
    effects, blocks = _effects(name, terms, parameters)
    grouping = Grouping(
        name=name,
        levels=tuple(levels),
        effects=tuple(effects),
        blocks=tuple(_block(name, effects, members, parameters, limits) for members in blocks if len(members) > 1),
        variables=variables,
        keys=tuple(map(tuple, keys.tolist())) if len(variables) > 1 else (),
    )
    family = parameters.family
    if (
        len(levels) == len(index)
        and family.kind == "number"
        and not family.support.discrete
        and parameters.response.se is None
    ):
        message = (
            f"Each level of {quote(name)} has one row, so little but the priors parts its sd from the rows' own noise."
        )
        learner.notice("one_row_a_group", message)
    return grouping, index


def _effects(group: str, terms: Terms, parameters: Parameters) -> tuple[list[Effect], list[list[int]]]:
    """The effects, and the positions of each set of them that is correlated."""
    effects: list[Effect] = []
    blocks: dict[str | int, list[int]] = {}
    variables: dict[str, str] = {}
    seen = set()
    for position, (dpar, term) in enumerate(terms):
        if dpar not in variables:
            variables[dpar] = parameters.name(
                f"r_{group}" + f"__{dpar}" * (dpar != "mu"), f"the effects of {quote(group)}"
            )
        for column in parameters.layout.columns(term.effects):
            if (key := (dpar, frozenset(column.parts))) in seen:
                raise term.node.place.error(
                    f"{quote(column.label)} varies by {quote(group)} in two terms. Join them, as in `(a + b | g)`, "
                    "or keep each effect in one: `(1 + a | g) + (0 + b | g)`.",
                    code="repeated_effect",
                )
            seen.add(key)
            if term.correlated:
                blocks.setdefault(position if term.id is None else term.id, []).append(len(effects))
            effects.append(_effect(group, dpar, variables[dpar], column, parameters))
    return effects, list(blocks.values())


def _effect(group: str, dpar: str, variable: str, column: DesignColumn, parameters: Parameters) -> Effect:
    meaning = f"an effect on {quote(dpar)} that varies by {quote(group)}"
    label = parameters.name(column.label, meaning, scope=(group, dpar))
    default = parameters.defaults[dpar].sd(column, parameters.learner.column(column.parts))
    return Effect(
        dpar=dpar,
        label=label,
        sd_name=parameters.name(f"sd_{group}__{qualified(dpar, label)}", f"the sd of {meaning}"),
        variable=variable,
        prior=parameters.priors.choose(Target("sd", dpar, group, label), tidied(default), lower=0.0),
        parts=column.parts,
    )


def _block(
    group: str, effects: Sequence[Effect], members: list[int], parameters: Parameters, limits: ModelLimits
) -> Block:
    limits.check("correlated_effects", len(members), f"effects of {quote(group)} that are correlated", "Use `||`.")
    block = Block(members=tuple(members), names=(), prior=parameters.priors.choose(Target("cor", group=group), LKJ))
    labels = [qualified(effect.dpar, effect.label) for effect in effects]
    names = (parameters.name(f"cor_{group}__{labels[a]}__{labels[b]}", "a correlation") for a, b in block.pairs)
    return replace(block, names=tuple(names))


def _note_twins(built: Sequence[tuple[Grouping, Indices]], parameters: Parameters) -> None:
    sizes = Counter(len(grouping.levels) for grouping, _ in built)
    partitions: dict[bytes, Grouping] = {}
    for grouping, index in built:
        if sizes[len(grouping.levels)] > 1:
            first_rows = np.unique(index, return_index=True)[1]
            twin = partitions.setdefault(hashlib.sha256(first_rows[index].tobytes()).digest(), grouping)
            if twin is not grouping and {(e.dpar, e.parts) for e in twin.effects} & {
                (e.dpar, e.parts) for e in grouping.effects
            }:
                message = f"{quote(twin.name)} and {quote(grouping.name)} split the rows alike"
                parameters.learner.notice("same_groups", f"{message}, so only the priors part their sds.")
                return
