"""The table of group effects, alone or added to the population effects that they vary around."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from stanchion.arrays import Array
from stanchion.errors import InvalidInput
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.model.group_coefficients import GroupCoefficient, group_coefficients
from stanchion.model.grouping import Effect, Grouping
from stanchion.model.spec import Model
from stanchion.posterior.blocks import blocks
from stanchion.posterior.summaries.rows import Answer, figure_rows, posterior_rows
from stanchion.schemas.common import Notice
from stanchion.schemas.posterior import EffectsQuery, IntervalOptions
from stanchion.wording import listing, quote, suggest

type VaryingCoefficient = tuple[Grouping, GroupCoefficient]

DEFAULT_INTERVAL = IntervalOptions()


def default_effect_summaries(draws: Draws) -> Array:
    """Summarise every group effect in order, with the default interval. The result is stored with the draws."""
    values = (part for grouping in draws.model.groupings for part in draws.effects[grouping.name])
    return posterior_rows(values, DEFAULT_INTERVAL, {}).to_numpy()


def effect_rows(draws: Draws, query: EffectsQuery, stored: Array | None = None) -> pl.DataFrame:
    """The table of group effects. `stored` holds the `default_effect_summaries`, if they are known."""
    every = [(grouping, k) for grouping in draws.model.groupings for k in range(len(grouping.effects))]
    chosen = _chosen([(g, GroupCoefficient(k, g.effects[k].label, {}, {k: 1})) for g, k in every], query)
    if stored is None or (query.probs, query.interval) != (DEFAULT_INTERVAL.probs, DEFAULT_INTERVAL.interval):
        return coefficient_rows(draws, chosen, query)
    parts = np.split(stored, np.cumsum([len(grouping.levels) for grouping, _ in every]))
    known = {(grouping.name, k): part for (grouping, k), part in zip(every, parts, strict=False)}
    return figure_rows([known[grouping.name, term.effect] for grouping, term in chosen], query, _labels(chosen), {})


def coefficient_table(draws: Draws, design: Callable[[], Design], query: EffectsQuery) -> Answer:
    """Each group's own coefficients. An effect that has none is left out, and is refused if nothing else is asked."""
    model, terms, lacking = draws.model, list[VaryingCoefficient](), list[VaryingCoefficient]()
    for grouping in model.groupings:
        found = group_coefficients(model, grouping, design)
        terms += ((grouping, shown) for each in found for shown in _with_thresholds(model, grouping, each))
        used = {k for each in found for k in each.effects}
        lacking += (
            (grouping, GroupCoefficient(k, effect.label, {}, {}))
            for k, effect in enumerate(grouping.effects)
            if k not in used
        )
    chosen = _chosen(terms + lacking, query)
    shown = [(grouping, term) for grouping, term in chosen if term.effects]
    notices = no_own_coefficient([grouping.effects[term.effect] for grouping, term in chosen if not term.effects])
    if notices and not shown:
        raise InvalidInput(notices[0].message, code=notices[0].code)
    return Answer(coefficient_rows(draws, shown, query), notices)


def no_own_coefficient(effects: Sequence[Effect]) -> tuple[Notice, ...]:
    names = listing(f"{effect.variable}[,{effect.label}]" for effect in effects)
    message = (
        f"No one population effect matches {names}, so a group has no coefficient of its own there. `ranef` gives its "
        "distance from the population, and `predictions` its values."
    )
    return (Notice(code="no_own_coefficient", message=message),) if effects else ()


def coefficient_rows(draws: Draws, terms: Sequence[VaryingCoefficient], options: IntervalOptions) -> pl.DataFrame:
    def values() -> Iterator[Array]:
        for grouping, term in terms:
            effects = draws.effects[grouping.name]
            centre = np.fromiter(term.population.values(), float) @ draws.named(term.population)
            for levels in blocks(*effects.shape[1:]):
                parts = (effects[k, levels] * m if m != 1 else effects[k, levels] for k, m in term.effects.items())
                yield sum(parts, centre) if term.population else next(parts)

    return posterior_rows(values(), options, _labels(terms))


def require_known(name: str, known: Iterable[str], noun: str) -> None:
    if name not in (names := list(dict.fromkeys(known))):
        raise InvalidInput(
            f"The fit has no {noun} {quote(name)}. {suggest(name, names, f'{noun}s')}", code="unknown_name", name=name
        )


def _chosen(terms: list[VaryingCoefficient], query: EffectsQuery) -> list[VaryingCoefficient]:
    """A term that stands in for an effect, as thresholds do for an intercept, goes by that effect's label too."""
    names: Callable[[Grouping, GroupCoefficient], Sequence[str]]
    for wanted, noun, names in (
        (query.group, "grouping factor", lambda g, _: [g.name]),
        (query.dpar, "varying parameter", lambda g, term: [g.effects[term.effect].dpar]),
        (query.term, "varying term", lambda g, term: [term.label, g.effects[term.effect].label]),
    ):
        if wanted is not None:
            require_known(wanted, (name for term in terms for name in names(*term)), noun)
            terms = [term for term in terms if wanted in names(*term)]
    return terms


def _with_thresholds(model: Model, grouping: Grouping, term: GroupCoefficient) -> list[GroupCoefficient]:
    """A group's intercept in an ordinal model lowers each of its thresholds."""
    effect = grouping.effects[term.effect]
    thresholds = model.thresholds(effect.dpar)
    if not (thresholds and term.is_own and not effect.parts):
        return [term]
    population = {name: -multiplier for name, multiplier in term.population.items()}
    return [
        GroupCoefficient(term.effect, name.removeprefix("b_"), {name: 1, **population}, {term.effect: -1}, is_own=False)
        for name in thresholds
    ]


def _labels(terms: Sequence[VaryingCoefficient]) -> dict[str, pl.Series]:
    def each(labels: Iterable[str]) -> pl.Series:
        sizes = np.array([len(grouping.levels) for grouping, _ in terms], dtype=int)
        return pl.Series(list(labels), dtype=pl.String).gather(np.repeat(np.arange(len(terms)), sizes))

    renamed = (replace(g, effects=(replace(g.effects[term.effect], label=term.label),)) for g, term in terms)
    names = [grouping.effect_name(0, level) for grouping in renamed for level in range(len(grouping.levels))]
    return {
        "parameter": pl.Series(names, dtype=pl.String),
        "group": each(grouping.name for grouping, _ in terms),
        "level": pl.Series([level for grouping, _ in terms for level in grouping.levels], dtype=pl.String),
        "term": each(term.label for _, term in terms),
        "dpar": each(grouping.effects[term.effect].dpar for grouping, term in terms),
    }
