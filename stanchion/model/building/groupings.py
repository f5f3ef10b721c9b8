"""Group terms, from all formulas, gathered by their grouping factor."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.errors import DataError
from stanchion.formula.syntax import Node
from stanchion.formula.terms import GroupTerm
from stanchion.model.building.columns import DesignColumn
from stanchion.model.building.parameters import ParameterBuilder
from stanchion.model.distributions import Prior
from stanchion.model.grouping import Block, Effect, Grouping
from stanchion.model.limits import ModelLimits
from stanchion.model.names import distinct, qualified
from stanchion.model.parameters.block import PriorAddress
from stanchion.model.parameters.correlation import LKJ
from stanchion.model.rows import combinations, group_labels
from stanchion.wording import quote

type Terms = Sequence[tuple[str, GroupTerm]]  # each with its dpar


def build_groupings(parameters: ParameterBuilder, limits: ModelLimits) -> tuple[Grouping, ...]:
    sides = ((own.submodel.dpars[name], side) for own in parameters.observed for name, (side, _) in own.sides.items())
    terms = [(dpar, term) for dpar, side in sides for term in side.terms.groups]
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


def _grouping(terms: Terms, parameters: ParameterBuilder, limits: ModelLimits) -> tuple[Grouping, Indices]:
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
    effects, blocks = _effects(name, terms, parameters, limits)
    grouping = Grouping(
        name=name,
        levels=tuple(levels),
        effects=tuple(effects),
        blocks=tuple(blocks),
        variables=variables,
        keys=tuple(map(tuple, keys.tolist())) if len(variables) > 1 else (),
    )
    has_noise = any(not own.submodel.family.support.discrete and own.response.se is None for own in parameters.observed)
    if len(levels) == len(index) and has_noise:
        message = (
            f"Each level of {quote(name)} has one row, so little but the priors parts its sd from the rows' own noise."
        )
        learner.notice("one_row_a_group", message)
    return grouping, index


@dataclass(frozen=True)
class _Column:
    """An effect before it has a prior."""

    column: DesignColumn
    target: PriorAddress
    dpar: str
    label: str


def _effects(
    group: str, terms: Terms, parameters: ParameterBuilder, limits: ModelLimits
) -> tuple[list[Effect], list[Block]]:
    columns, correlated = _columns(group, terms, parameters)
    for members in correlated:
        limits.check("correlated_effects", len(members), f"effects of {quote(group)} that are correlated", "Use `||`.")
    Z = parameters.learner.matrix(own.column.parts for own in columns)
    bases = [_basis(group, Z[:, members], [columns[k] for k in members], parameters) for members in correlated]
    for members, basis in zip(correlated, bases, strict=True):
        if basis is not None:
            Z = Z.copy()
            Z[:, members] = Z[:, members] @ basis
    defaults: dict[int, Prior] = {}
    variables = {}
    for dpar, own in _by_dpar(columns).items():
        variables[dpar] = parameters.name(f"r_{group}" + f"__{dpar}" * (dpar != "mu"), f"the effects of {quote(group)}")
        defaults |= zip(own, parameters.defaults[dpar].sds(Z[:, own], [columns[k].column for k in own]), strict=True)
    effects = [
        Effect(
            dpar=own.dpar,
            label=own.label,
            sd_name=parameters.name(
                f"sd_{group}__{qualified(own.dpar, own.label)}", f"the sd of {_meaning(group, own.dpar)}"
            ),
            variable=variables[own.dpar],
            prior=parameters.priors.choose(own.target, defaults[k], lower=0.0),
            parts=own.column.parts,
        )
        for k, own in enumerate(columns)
    ]
    return effects, [_block(group, effects, *pair, parameters) for pair in zip(correlated, bases, strict=True)]


def _columns(group: str, terms: Terms, parameters: ParameterBuilder) -> tuple[list[_Column], list[list[int]]]:
    """The effects, and the positions of each set of them that is correlated."""
    columns: list[_Column] = []
    blocks: dict[str | int, list[int]] = {}
    seen = set()
    for position, (dpar, term) in enumerate(terms):
        for column in parameters.layout.columns(term.effects):
            if (key := (dpar, frozenset(column.parts))) in seen:
                raise term.node.place.error(
                    f"{quote(column.label)} varies by {quote(group)} in two terms. Join them, as in `(a + b | g)`, "
                    "or keep each effect in one: `(1 + a | g) + (0 + b | g)`.",
                    code="repeated_effect",
                )
            seen.add(key)
            if term.correlated:
                blocks.setdefault(position if term.id is None else term.id, []).append(len(columns))
            label = parameters.name(column.label, _meaning(group, dpar), scope=(group, dpar))
            columns.append(
                _Column(column, replace(parameters.addresses[dpar], class_="sd", group=group, coef=label), dpar, label)
            )
    return columns, [members for members in blocks.values() if len(members) > 1]


def _meaning(group: str, dpar: str) -> str:
    return f"an effect on {quote(dpar)} that varies by {quote(group)}"


def _by_dpar(columns: Sequence[_Column]) -> dict[str, list[int]]:
    dpars = dict.fromkeys(own.dpar for own in columns)
    return {dpar: [k for k, own in enumerate(columns) if own.dpar == dpar] for dpar in dpars}


def _basis(group: str, Z: Array, columns: Sequence[_Column], parameters: ParameterBuilder) -> Array | None:
    """What makes a block's columns orthogonal, unless they already are or that would change a given prior's meaning."""
    basis = np.eye(len(columns))
    for dpar, own in _by_dpar(columns).items():
        basis[np.ix_(own, own)] = parameters.defaults[dpar].orthogonalising(Z[:, own], [columns[k].column for k in own])
    changed = [own.target for own, row in zip(columns, basis, strict=True) if np.count_nonzero(row) > 1]
    return (
        basis
        if changed and not any(map(parameters.priors.given, [*changed, PriorAddress("cor", group=group)]))
        else None
    )


def _block(
    group: str, effects: Sequence[Effect], members: list[int], basis: Array | None, parameters: ParameterBuilder
) -> Block:
    block = Block(
        members=tuple(members),
        names=(),
        prior=parameters.priors.choose(PriorAddress("cor", group=group), LKJ),
        basis=() if basis is None else tuple(map(tuple, basis.tolist())),
    )
    labels = [qualified(effect.dpar, effect.label) for effect in effects]
    names = (parameters.name(f"cor_{group}__{labels[a]}__{labels[b]}", "a correlation") for a, b in block.pairs)
    return replace(block, names=tuple(names))


def _note_twins(built: Sequence[tuple[Grouping, Indices]], parameters: ParameterBuilder) -> None:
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
