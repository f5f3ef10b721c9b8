"""What a model remembers of its data, so that any rows can be coded as the fitted ones were.

Expressions are kept as the text of a formula.
"""

from dataclasses import dataclass
from typing import Literal

from stanchion.schemas.model import Contrasts
from stanchion.schemas.tables import ColumnType
from stanchion.tables.table import ContrastColumn

type Role = Literal["response", "addition", "predictor", "offset", "group"]


@dataclass(frozen=True, kw_only=True)
class Source:
    """A column that the model uses, as it is in the used rows.

    It has `levels` if it holds truth values, is a factor among the predictors or is never read as numbers, and else a
    mean and a range. Those of a date are in days since 1970.
    """

    name: str
    type: ColumnType
    roles: tuple[Role, ...]
    merge: tuple[tuple[str, str], ...] = ()  # a label of the data, and the one that replaces it
    codes: tuple[tuple[str, float], ...] = ()  # a label, and the number that its file gave it
    levels: tuple[str, ...] | None = None
    mean: float | None = None
    minimum: float | None = None
    maximum: float | None = None


@dataclass(frozen=True)
class Factor:
    """A variable that is read as categories."""

    variable: str
    levels: tuple[str, ...]
    contrasts: Contrasts | Literal["custom"] = "treatment"
    matrix: tuple[ContrastColumn, ...] = ()  # of custom contrasts


@dataclass(frozen=True)
class Part:
    """One of the columns that a variable gives. A design column is a product of parts, and the intercept of none."""

    variable: str
    coding: Literal["number", "level", "contrast"]
    position: int  # of the transform's column, of the level that is 1, or of the contrast


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The left side of the response's formula."""

    expression: str = "y"
    label: str = "y"  # for an axis or a heading: log(Reaction Time)
    # The column that the response is, or is a smooth and monotone function of; `log_jacobian` leads to its scale.
    column: str | None = None
    additions: tuple[tuple[str, str], ...] = ()  # each column of an addition term, and the expression for it
