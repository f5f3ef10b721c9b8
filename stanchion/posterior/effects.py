"""The table of group effects, alone or added to the population effects that they vary around."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from stanchion.arrays import Array
from stanchion.errors import InvalidInput
from stanchion.model.draws import Draws
from stanchion.model.spec import Effect, Grouping, Model
from stanchion.posterior.blocks import blocks
from stanchion.posterior.rows import figure_rows, posterior_rows
from stanchion.schemas.posterior import EffectsQuery, IntervalOptions
from stanchion.wording import quote, suggest

USUAL = IntervalOptions()


def usual_figures(draws: Draws) -> Array:
    """Of every group effect in order, with the default interval. They are stored with the draws."""
    values = (part for grouping in draws.model.groupings for part in draws.effects[grouping.name])
    return posterior_rows(values, USUAL, {}).to_numpy()


def effect_rows(
    draws: Draws, query: EffectsQuery, *, with_population: bool, usual: Array | None = None
) -> pl.DataFrame:
    """`usual` has the `usual_figures` of what is asked for, if they are known."""
    chosen = _chosen(draws.model, query)

    def values() -> Iterator[Array]:
        for grouping, k in chosen:
            effects = draws.effects[grouping.name][k]
            centre = _population_effect(draws, grouping.effects[k]) if with_population else None
            for levels in blocks(*effects.shape):
                yield effects[levels] if centre is None else effects[levels] + centre

    def each(labels: Iterable[str]) -> pl.Series:
        sizes = np.array([len(grouping.levels) for grouping, _ in chosen], dtype=int)
        return pl.Series(list(labels), dtype=pl.String).gather(np.repeat(np.arange(len(chosen)), sizes))

    names = [grouping.effect_name(k, level) for grouping, k in chosen for level in range(len(grouping.levels))]
    labels = {
        "parameter": pl.Series(names, dtype=pl.String),
        "group": each(grouping.name for grouping, _ in chosen),
        "level": pl.Series([level for grouping, _ in chosen for level in grouping.levels], dtype=pl.String),
        "term": each(grouping.effects[k].label for grouping, k in chosen),
        "dpar": each(grouping.effects[k].dpar for grouping, k in chosen),
    }
    if usual is None or (query.probs, query.interval) != (USUAL.probs, USUAL.interval):
        return posterior_rows(values(), query, labels)
    every = _chosen(draws.model, EffectsQuery())
    parts = np.split(usual, np.cumsum([len(grouping.levels) for grouping, _ in every]))
    known = {(grouping.name, k): part for (grouping, k), part in zip(every, parts, strict=False)}
    return figure_rows([known[grouping.name, k] for grouping, k in chosen], query, labels, {})


def require_known(name: str, known: Iterable[str], noun: str) -> None:
    if name not in (names := list(dict.fromkeys(known))):
        raise InvalidInput(
            f"The fit has no {noun} {quote(name)}. {suggest(name, names, f'{noun}s')}", code="unknown_name", name=name
        )


def _chosen(model: Model, query: EffectsQuery) -> list[tuple[Grouping, int]]:
    chosen = [(grouping, k) for grouping in model.groupings for k in range(len(grouping.effects))]
    for wanted, noun, of in (
        (query.group, "grouping factor", {(g.name, k): g.name for g, k in chosen}),
        (query.dpar, "varying parameter", {(g.name, k): g.effects[k].dpar for g, k in chosen}),
        (query.term, "varying term", {(g.name, k): g.effects[k].label for g, k in chosen}),
    ):
        if wanted is not None:
            require_known(wanted, (of[g.name, k] for g, k in chosen), noun)
            chosen = [(g, k) for g, k in chosen if of[g.name, k] == wanted]
    return chosen


def _population_effect(draws: Draws, effect: Effect) -> Array | None:
    """None for a term that has none, such as the intercept of an ordinal model."""
    names = [
        coefficient.name
        for predictor in draws.model.predictors
        for coefficient in predictor.coefficients
        if (predictor.dpar, coefficient.label) == (effect.dpar, effect.label)
    ]
    return draws.named(names)[0] if names else None
