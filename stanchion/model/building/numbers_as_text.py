"""A column of measurements must not become a factor unasked, for their spelling or for a few words among them."""

import re
from itertools import compress

import numpy as np

from stanchion.errors import DataError
from stanchion.formula.syntax import backticked
from stanchion.model.frame import Frame
from stanchion.model.labels import Labels, meaning
from stanchion.tables.numbers import respelt
from stanchion.tables.spellings import LIKE_A_DATE, LIKE_A_NUMBER
from stanchion.tables.table import label_of
from stanchion.wording import listing, quote

_WHOLE_WITH_UNIT = re.compile(r"[0-9]+\s*(?:[^\W0-9]|\u00b0).*")
_FRACTION = r"[0-9]*[.,][0-9]+|[0-9]* ?[\u00bc-\u00be\u2150-\u215e]"
# One number, with any sign before it and any unit after it: 2 g, 0.5x, ~3 tablets.
_AMOUNT = re.compile(rf"\W{{0,3}}(?:(?P<fraction>{_FRACTION})|[0-9]+)[^0-9]{{0,20}}")
_BAND_OR_RANK = re.compile(r"[0-9.,]+ ?[-\u2013] ?[0-9].*|[<>\u2264\u2265].*|.*\+|[0-9]+(?:st|nd|rd|th)\b.*")


def check_not_numbers(frame: Frame, name: str, labels: Labels) -> str | None:
    """Refuse a predictor of text that is more likely numbers or dates. If it only may be, give a sentence to say so."""
    levels = labels.levels
    plain = np.array([meaning(level, "number") is not None for level in levels])
    alike = plain | [bool(LIKE_A_NUMBER.fullmatch(level)) for level in levels]
    factor, as_numeric = f"`factor({backticked(name)})`", f"`as.numeric({backticked(name)})`"
    if sum(bool(LIKE_A_DATE.fullmatch(level)) for level in levels) > len(levels) / 2:
        raise DataError(
            f"{quote(name)} has dates such as {quote(levels[0])}, but the order of day and month, or the century, is "
            f"not clear. Upload the file with the option `date_order` and years of four digits, or write {factor} if "
            "they are categories.",
            code="ambiguous_dates",
            column=name,
        )
    if plain.all() and len(levels) > 20:
        raise DataError(
            f"{quote(name)} was sent as text, but all of its {len(levels):,} labels are numbers. Write {as_numeric}, "
            f"or {factor} if they are categories.",
            code="not_numeric",
            column=name,
        )
    if plain.all():
        return f"{quote(name)} was sent as text, so its numbers are categories."
    numbers = respelt(levels)
    numeric = plain | ~np.isnan(numbers)
    # A few whole numbers with one unit, such as `24 h` and `48 h`, are how people name conditions.
    are_conditions = len(levels) <= 20 and all(map(_WHOLE_WITH_UNIT.fullmatch, compress(levels, numeric)))
    if numeric.all() and are_conditions:
        return f"{quote(name)} is text, such as {quote(levels[0])}, so a factor. For a slope, write {as_numeric}."
    if numeric.all():
        first = int(np.argmin(plain))
        reading = f"{quote(levels[first])} as {label_of(float(numbers[first]))}"
        advice = f"Write {as_numeric} to read {reading}, or {factor} if the column holds categories."
        frame.refuse_words(name, ~plain[labels.codes], advice)
    numeric = plain if are_conditions else numeric
    share = labels.counts[numeric].sum() / frame.rows
    measured = numeric.sum() > 5 or any(re.search("[.,]", level) for level in compress(levels, numeric))
    if (share > 0.5 and measured) or share >= 0.9 or (alike.sum() > 20 and alike.mean() > 0.5):
        advice = f"Correct or empty those cells, or write {factor} if the column holds categories."
        frame.refuse_words(name, ~plain[labels.codes], advice)
    names_class = np.array([bool(_BAND_OR_RANK.fullmatch(level)) for level in levels])
    amounts = [None if skip else _AMOUNT.fullmatch(level) for level, skip in zip(levels, names_class, strict=True)]
    are_amounts = np.array([amount is not None for amount in amounts])
    if labels.counts[are_amounts].sum() > frame.rows / 2 and any(amount["fraction"] for amount in amounts if amount):
        advice = f"Write them as plain numbers in one unit, or write {factor} if the column holds categories."
        frame.refuse_words(name, ~plain[labels.codes], advice)
    if share > 0.5:
        return f"{quote(name)} has {listing(compress(levels, ~numeric))} among its numbers, so all are categories."
    if labels.counts[are_amounts | (alike & ~names_class)].sum() > frame.rows / 2 or (alike.all() and len(levels) > 5):
        return f"{quote(name)} is text, such as {quote(levels[int(np.argmin(plain))])}, so a factor."
    return None
