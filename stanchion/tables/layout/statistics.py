"""Whether a row's numbers are statistics of other rows, and which statistics its label names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array

type Statistic = Callable[[Array], float | np.floating]  # of a column with its gaps, which are NaN


def _count(x: Array) -> float:
    return float(np.isfinite(x).sum())


def _variance(x: Array) -> float:
    return float(np.nanvar(x, ddof=1)) if _count(x) > 1 else np.nan


def _sd(x: Array) -> float:
    return float(np.sqrt(_variance(x)))


def _se(x: Array) -> float:
    return float(_sd(x) / np.sqrt(_count(x)))


SUM: tuple[Statistic, ...] = (np.nansum,)
MEAN: tuple[Statistic, ...] = (np.nanmean,)
_EXTREMES: tuple[Statistic, ...] = (np.nanmin, np.nanmax, lambda x: np.nanmax(x) - np.nanmin(x))
_ANY_TOTAL = (*SUM, *MEAN, _count, len)
SPREAD: tuple[Statistic, ...] = (_sd, np.nanstd, _se, _variance)
ANY: tuple[Statistic, ...] = (*_ANY_TOTAL, *SPREAD, *_EXTREMES, np.nanmedian)

# These words name nothing else.
_PLAIN: dict[str, tuple[Statistic, ...]] = {
    r"(?:sub-? ?)?total(?:s|e|es|t)?|totaal|sum|summe|somme|suma|somma|gesamt|insgesamt": _ANY_TOTAL,
    r"means?|averages?|avg|mittelwert|durchschnitt|moyenne|promedio|gemiddelde": MEAN,
    r"m[eé]dian[ae]?": (np.nanmedian,),
    r"(?:st|std|standard)[._ ]*dev(?:iation)?|standardabweichung|[eé]cart[- ]type": (_sd, np.nanstd),
    r"(?:st|std|standard)[._ ]*err(?:or)?": (_se,),
    r"variance": (_variance, np.nanvar),
}
# These may also be a state, a treatment or somebody's name.
_SHORT: dict[str, tuple[Statistic, ...]] = {
    r"all|overall": _ANY_TOTAL,
    r"m|m[eé]dia": MEAN,
    r"mdn|50%": (np.nanmedian,),
    r"s\.?d|std": (_sd, np.nanstd),
    r"s\.?e(?:\.?m)?": (_se,),
    r"var": (_variance, np.nanvar),
    r"cv": (lambda x: _sd(x) / np.nanmean(x), lambda x: 100 * _sd(x) / np.nanmean(x)),
    r"n|count|anzahl": (_count, len),
    r"q1|25%": (lambda x: np.nanquantile(x, 0.25),),
    r"q3|75%": (lambda x: np.nanquantile(x, 0.75),),
    r"min(?:imum)?|max(?:imum)?|range": _EXTREMES,
}
_WORDS = _PLAIN | _SHORT
# A word, alone or among a few others, as in `Site A Total` or `Mean (n = 60)`.
LABEL = rf"(?i)^(?:.{{1,40}} )?(?:{'|'.join(_WORDS)})\.?(?:[ :(\[].{{0,40}})?$"
_LABEL = re.compile(LABEL)


@dataclass(frozen=True)
class Label:
    statistics: tuple[Statistic, ...]
    is_plain: bool  # it could hardly be the label of a case
    names_group: bool  # as `Subtotal` and `Site A Total` do

    @property
    def is_total(self) -> bool:
        return SUM[0] in self.statistics

    @property
    def is_extreme(self) -> bool:
        """A case may well equal the least or the greatest of the others."""
        return self.statistics == _EXTREMES


def read_label(cell: str) -> Label | None:
    if not _LABEL.match(cell):
        return None
    statistics = [
        own for words, found in _WORDS.items() if re.search(rf"(?i)(?:^| )(?:{words})(?!\w)", cell) for own in found
    ]
    plain = rf"(?i)(?:grand |overall |column )?(?:{'|'.join(_PLAIN)})(?: general| général)?\W*(?:[(\[\u00b1].*)?"
    return Label(
        tuple(statistics),
        bool(re.fullmatch(plain, cell)),
        bool(re.search(r"(?i)sub-? ?total|. total$|^total \w", cell)),
    )


@np.errstate(all="ignore")
def digits_borne_out(cell: str, mark: str, number: float, others: Array, statistics: Sequence[Statistic]) -> int:
    """All of a cell's digits if its number is one of these statistics of the other rows, and else none."""
    if not _count(others):
        return 0
    decimals = len(re.sub("[^0-9].*", "", cell.partition(mark)[2]))
    # The figure was rounded, and may have been worked out before the others were.
    tolerance = 0.5001 * 10.0**-decimals + (1e-3 * abs(number) if np.nansum(others % 1) else 0)
    if not any(abs(float(statistic(others)) - number) <= tolerance for statistic in statistics):
        return 0
    return max(1, len(re.sub("[^0-9]", "", cell).lstrip("0")))
