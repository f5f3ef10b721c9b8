"""A model and its figures in plain words."""

from collections.abc import Iterator
from math import floor, isfinite, log10

from stanchion.model.grouping import Grouping
from stanchion.model.predictor import Predictor
from stanchion.model.recipe import Part
from stanchion.model.spec import Model
from stanchion.model.submodel import Submodel
from stanchion.wording import join, quote


def describe(model: Model) -> list[str]:
    """Describe the model in sentences, with the user's names in backticks."""
    sentences = [sentence for response in model.responses for sentence in _response(response)]
    sentences += [model.residuals.sentence] * bool(model.residuals.sentence)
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


def _response(response: Submodel) -> Iterator[str]:
    outcome, family = response.outcome, response.family
    which = "One response" if response.name else "The response"
    yield f"{which} is {_code(outcome.label)}, in the {_code(family.name)} family: {family.meaning}."
    yield from family.response_type.describe(_code)
    for column, expression in outcome.additions:
        yield from (sentence for term in family.additions for sentence in term.describe(column, _code(expression)))


def _parts(model: Model) -> Iterator[Part]:
    return (part for predictor in model.predictors for b in predictor.coefficients for part in b.parts)


def _predictor(model: Model, predictor: Predictor) -> str:
    terms = dict.fromkeys(tuple(part.variable for part in b.parts) for b in predictor.coefficients if b.parts)
    named = [" by ".join(map(_code, term)) for term in terms] + [term.describe() for term in predictor.terms]
    named += [f"the offset {_code(offset)}" for offset in predictor.offsets]
    link = model.link(predictor)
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
