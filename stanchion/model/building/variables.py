"""Learn from the fitted rows what each variable is: numbers, or a factor with which levels."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from stanchion.errors import DataError
from stanchion.formula.arithmetic import is_logical
from stanchion.formula.syntax import Name, Node, backticked
from stanchion.model.coding import Coder
from stanchion.model.frame import Frame, unfactored
from stanchion.model.labels import Labels, meaning
from stanchion.model.recipe import Factor, Source
from stanchion.schemas.common import Notice
from stanchion.schemas.model import FactorRequest
from stanchion.tables.spellings import LIKE_A_DATE, LIKE_A_NUMBER
from stanchion.tables.table import label_of
from stanchion.wording import join, listing, quote, suggest

MAX_POLYNOMIAL_LEVELS = 30  # beyond this the highest contrasts lose their digits


class Learner(Coder):
    def __init__(self, frame: Frame, requests: Mapping[str, FactorRequest], notices: list[Notice]) -> None:
        super().__init__(frame)
        self.notices = notices
        self._requests = requests
        self._predictor_levels: dict[str, tuple[str, ...]] = {}
        self._levels: dict[Node, Labels] = {}

    def notice(self, code: str, message: str) -> None:
        if (notice := Notice(code=code, message=message)) not in self.notices:
            self.notices.append(notice)

    def is_declared(self, node: Node) -> bool:
        """Whether the request or the file gives this variable's levels their order."""
        column = unfactored(node)
        return isinstance(column, Name) and bool(self._request(node).levels or self.frame.column(column.name).declared)

    def labels_of(self, node: Node) -> Labels:
        """In their final order, with any declared levels that have no rows."""
        if (node := unfactored(node)) not in self._levels:
            labels = self.frame.labels(node)
            if levels := self._request(node).levels:
                labels = self._in_declared_order(node, labels, [label_of(level) for level in levels])
            self._note_near_duplicates(node, labels)
            self._levels[node] = labels
        return self._levels[node]

    def observed_labels(self, node: Node) -> Labels:
        labels = self.labels_of(node)
        if empty := [level for level, rows in zip(labels.levels, labels.counts.tolist(), strict=True) if not rows]:
            self.notice("unused_levels", f"{quote(node.label)} has no rows of {listing(empty)}, which is left out.")
        return labels.observed()

    def factor(self, node: Node) -> Factor:
        if (variable := str(node)) not in self.factors:
            labels = self._labels[variable] = self.observed_labels(node)
            self.factors[variable] = Factor(variable, labels.levels, self._request(node).contrasts)
        return self.factors[variable]

    def predictor(self, node: Node) -> Factor | None:
        """The variable as a factor with a choice of levels, or None if it is numbers."""
        column = unfactored(node)
        name = column.name if isinstance(column, Name) else None
        asked = column is not node or name in self._requests
        if not (
            asked or is_logical(node) or (name is not None and self.frame.sources[name].type in ("text", "boolean"))
        ):
            return None
        if name is not None and not asked and name not in self._predictor_levels and not self.is_declared(node):
            self._check_not_numbers(name, self.labels_of(node))
        factor = self.factor(node)
        if len(factor.levels) < 2:
            raise DataError(
                f"{quote(node.label)} is {quote(factor.levels[0])} in every row that is used, so it has no effect to "
                "estimate. Take it out of the formula.",
                code="one_level",
                column=node.label,
            )
        if factor.contrasts == "polynomial" and len(factor.levels) > MAX_POLYNOMIAL_LEVELS:
            detail = (
                f"Polynomial contrasts serve {MAX_POLYNOMIAL_LEVELS} levels at most, and {quote(node.label)} has more."
            )
            raise DataError(detail, code="invalid_factor", column=node.label)
        if name is not None:
            self._predictor_levels[name] = factor.levels
        return factor

    def described(self, source: Source) -> Source:
        """With its levels, or its mean and range. Call it once every variable has been read."""
        numbers = self.frame.read_as_numbers.get(source.name)
        if source.name in self._predictor_levels:
            return replace(source, levels=self._predictor_levels[source.name])
        if numbers is None or source.type == "boolean":
            return replace(source, levels=self.labels_of(Name(source.name)).observed().levels)
        if not (numbers := numbers[np.isfinite(numbers)]).size:
            return source
        mean = float(np.sum(numbers / len(numbers)))
        return replace(source, mean=mean, minimum=float(numbers.min()), maximum=float(numbers.max()))

    def _request(self, node: Node) -> FactorRequest:
        column = unfactored(node)
        return (self._requests.get(column.name) if isinstance(column, Name) else None) or FactorRequest()

    def _in_declared_order(self, node: Node, labels: Labels, levels: list[str]) -> Labels:
        if twice := [level for level, times in Counter(levels).items() if times > 1]:
            detail = f"The levels of {quote(node.label)} list {listing(twice)} twice."
            raise DataError(detail, code="invalid_factor", column=node.label)
        labels = labels.observed().aligned(levels)
        if others := labels.levels[len(levels) :]:
            self.frame.refuse(
                labels.codes >= len(levels),
                f"{quote(node.label)} has {listing(others)}, which its declared `levels` lack,",
                suggest(others[0], levels, "declared levels"),
                code="invalid_factor",
                column=node.label,
            )
        return labels

    def _check_not_numbers(self, name: str, labels: Labels) -> None:
        """A column of measurements with a few words or units in it must not become a factor unasked."""
        numeric = np.array([meaning(level, "number") is not None for level in labels.levels])
        alike = numeric | [bool(LIKE_A_NUMBER.fullmatch(level)) for level in labels.levels]
        share, factor = labels.counts[numeric].sum() / self.frame.rows, f"`factor({backticked(name)})`"
        measured = numeric.sum() > 5 or any("." in level for level in compress(labels.levels, numeric))
        if sum(bool(LIKE_A_DATE.fullmatch(level)) for level in labels.levels) > len(labels.levels) / 2:
            raise DataError(
                f"{quote(name)} has dates such as {quote(labels.levels[0])}, but the order of day and month, or the "
                "century, is not clear. Upload the file with the option `date_order` and years of four digits, or "
                f"write {factor} if they are categories.",
                code="ambiguous_dates",
                column=name,
            )
        if numeric.all() and len(numeric) > 20:
            raise DataError(
                f"{quote(name)} was sent as text, but all of its {len(numeric):,} labels are numbers. Send it as "
                f"numbers, or write {factor} if they are categories.",
                code="not_numeric",
                column=name,
            )
        if numeric.all():
            self.notice("numbers_as_factor", f"{quote(name)} was sent as text, so its numbers are categories.")
        elif (share > 0.5 and measured) or share >= 0.9 or (alike.sum() > 20 and alike.mean() > 0.5):
            advice = f"Correct or empty those cells, or write {factor} if the column holds categories."
            self.frame.refuse_words(name, ~numeric[labels.codes], advice)
        elif alike.all() and not numeric.any() and len(alike) > 5:
            self.notice("numbers_as_factor", f"{quote(name)} is text, such as {quote(labels.levels[0])}, so a factor.")
        elif share > 0.5:
            words = listing(compress(labels.levels, ~numeric))
            self.notice("numbers_as_factor", f"{quote(name)} has {words} among its numbers, so all are categories.")

    def _note_near_duplicates(self, node: Node, labels: Labels) -> None:
        if labels.type != "text":
            return
        alike: dict[str, list[str]] = {}
        for level in labels.levels:
            alike.setdefault("".join(unicodedata.normalize("NFKC", level).casefold().split()), []).append(level)
        if sets := [" / ".join(map(quote, same[:5])) for same in alike.values() if len(same) > 1]:
            self.notice(
                "similar_labels",
                f"{quote(node.label)} has labels that differ only in case or spacing, and they are kept apart: "
                f"{join(sets, most=5)}. If they are the same, correct them or use the factor's `merge`.",
            )
