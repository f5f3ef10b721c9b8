"""A model and its figures in plain words."""

from collections.abc import Iterator
from math import floor, isfinite, log10

from stanchion.model.recipe import Part
from stanchion.model.spec import Grouping, Model, Predictor
from stanchion.wording import join, quote


def describe(model: Model) -> list[str]:
    """Describe the model in sentences, with the user's names in backticks."""
    outcome, family = model.outcome, model.family
    sentences = [f"The response is {_code(outcome.label)}, in the {_code(model.family_name)} family: {family.meaning}."]
    sentences += family.response_type.describe(_code)
    for column, expression in outcome.additions:
        sentences += [sentence for term in family.additions for sentence in term.describe(column, _code(expression))]
    sentences += [_predictor(model, predictor) for predictor in model.predictors]
    sentences += [
        f"Each level of {_code(factor.variable)} is compared with {_code(factor.levels[0])}."
        if factor.contrasts == "treatment"
        else f"{_code(factor.variable)} is coded by {factor.contrasts} contrasts."
        for factor in model.factors
        if any(part.variable == factor.variable for part in _parts(model))
        and not any(part == Part(factor.variable, "level", 0) for part in _parts(model))
    ]
    return sentences + [_grouping(grouping) for grouping in model.groupings]


def figures(value: float | None, error: float | None = None) -> str:
    """Round a number to the second significant digit of its error, or without one to three digits of its own."""
    if value is None or not isfinite(value):
        return "\N{EN DASH}"
    size = error if error and isfinite(error) else abs(value) / 10
    decimals = 1 - floor(log10(size)) if size else 0
    digits = max(decimals + floor(log10(abs(value) or 1)) + 1, 1)
    text = f"{value:,.{max(decimals, 0)}f}" if -8 < decimals < 7 else f"{value:.{digits}g}"
    return "\N{MINUS SIGN}" * (value < 0 and bool(text.strip("-0."))) + text.lstrip("-")


def _code(text: str) -> str:
    """An expression may have backticks of its own, around a column's name."""
    return quote(text.replace("`", ""))


def _parts(model: Model) -> Iterator[Part]:
    return (part for predictor in model.predictors for b in predictor.coefficients for part in b.parts)


def _predictor(model: Model, predictor: Predictor) -> str:
    terms = dict.fromkeys(tuple(part.variable for part in b.parts) for b in predictor.coefficients if b.parts)
    named = [" by ".join(map(_code, term)) for term in terms] + [f"the offset {_code(o)}" for o in predictor.offsets]
    link = model.link if model.family.parameter(predictor.dpar).main else predictor.link
    scale = "" if link == "identity" else f", on the {link} scale,"
    return f"{_code(predictor.dpar)}{scale} {f'depends on {join(named, most=20)}' if named else 'has no predictor'}."


def _grouping(grouping: Grouping) -> str:
    effects = [
        ("intercept" if not effect.parts else f"effect of {_code(effect.label)}")
        + ("" if effect.dpar == "mu" else f" for {_code(effect.dpar)}")
        for effect in grouping.effects
    ]
    sentence = f"Each of the {len(grouping.levels):,} levels of {_code(grouping.name)} has its own {join(effects)}"
    sentence += ", drawn from a normal population whose spread is estimated."
    if len(effects) == 1:
        return sentence
    whole = any(len(block.members) == len(effects) for block in grouping.blocks)
    return (
        f"{sentence} {'These may be' if whole else 'Some may be' if grouping.blocks else 'These are not'} correlated."
    )
