"""Rows as categories: the order of levels, and which label stands for which."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

import numpy as np

from stanchion.arrays import Indices
from stanchion.schemas.tables import ColumnType
from stanchion.tables.spellings import LEADING_ZERO, NUMBER, TRUTH

_NUMBER = re.compile(NUMBER)
_TRUTH = TRUTH | {"yes": True, "y": True, "no": False, "n": False}


@dataclass(frozen=True)
class Labels:
    levels: tuple[str, ...]
    codes: Indices  # (rows,) each row's position in `levels`
    type: ColumnType  # by which two spellings may mean the same

    @property
    def counts(self) -> Indices:
        return np.bincount(self.codes, minlength=len(self.levels))

    def renamed(self, names: Sequence[str], first: Sequence[str] = ()) -> "Labels":
        """With a new name for each level, which merges those that get the same. The levels in `first` lead."""
        positions = {name: position for position, name in enumerate(dict.fromkeys([*first, *names]))}
        return Labels(tuple(positions), np.array([positions[name] for name in names], dtype=int)[self.codes], self.type)

    def aligned(self, known: Sequence[str]) -> "Labels":
        """With the known levels first, and after them any others."""
        found = match(self.levels, known, self.type)
        unseen = [own for own, k in zip(self.levels, found, strict=True) if k < 0]
        positions = np.array(found, dtype=int)
        positions[positions < 0] = len(known) + np.arange(len(unseen))
        return Labels((*known, *unseen), positions[self.codes], self.type)

    def sorted(self) -> "Labels":
        """Numbers as numbers; text alphabetically, with case and accents only to settle ties."""
        numeric = all(map(_NUMBER.fullmatch, self.levels))
        order = sorted(self.levels, key=(lambda label: (Decimal(label), label)) if numeric else _alphabetical)
        return self.renamed(self.levels, order)

    def observed(self) -> "Labels":
        """Without the levels that have no rows."""
        kept = self.counts > 0
        levels = tuple(level for level, keep in zip(self.levels, kept.tolist(), strict=True) if keep)
        return self if kept.all() else Labels(levels, (np.cumsum(kept) - 1)[self.codes], self.type)


def match(labels: Sequence[str], known: Sequence[str], type_: ColumnType) -> list[int]:
    """The position among the known labels of each label, or else of the only one that means the same, or -1."""
    exact = dict(zip(known, range(len(known)), strict=True))
    if type_ == "text" or all(label in exact for label in labels):
        return [exact.get(label, -1) for label in labels]
    by_meaning: dict[Hashable, int] = {None: -1}
    for position, label in enumerate(known):
        key = meaning(label, type_)
        by_meaning[key] = -1 if key in by_meaning else position
    # Nobody pads a number with zeros by accident: `01` is not another spelling of `1`.
    keys = (None if re.match(LEADING_ZERO, label) else meaning(label, type_) for label in labels)
    return [exact.get(label, by_meaning.get(key, -1)) for label, key in zip(labels, keys, strict=True)]


def meaning(label: str, type_: ColumnType) -> Decimal | bool | datetime | None:
    """The value of this type that a label spells, if any."""
    label = label.strip()
    if type_ == "date":
        try:
            return datetime.fromisoformat(label)
        except ValueError:
            return None
    if _NUMBER.fullmatch(label):
        return Decimal(label) if type_ != "boolean" or Decimal(label) in (0, 1) else None
    return _TRUTH.get(label.lower()) if type_ == "boolean" else None


def _alphabetical(label: str) -> tuple[str, str]:
    letters = label if label.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", label))
    return letters.casefold(), label.swapcase()
