"""Learn from the fitted rows what each variable is: numbers, or a factor with which levels."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from stanchion.errors import DataError
from stanchion.formula.arithmetic import is_logical
from stanchion.formula.syntax import Name, Node
from stanchion.model.building.numbers_as_text import check_not_numbers
from stanchion.model.coding import Coder
from stanchion.model.frame import Frame, unfactored
from stanchion.model.labels import Labels
from stanchion.model.recipe import Factor, Source
from stanchion.schemas.common import Notice
from stanchion.schemas.model import FactorRequest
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
        if name is not None and not asked:
            factor = self.factors[factor.variable] = self._with_declared_contrasts(name, factor)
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
        if numbers is not None and source.codes:
            codes = join(f"{label_of(code)} for {quote(label)}" for label, code in source.codes)
            self.notice("codes_as_numbers", f"The numbers of {quote(source.name)} are its file's codes: {codes}.")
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
        if message := check_not_numbers(self.frame, name, labels):
            self.notice("numbers_as_factor", message)

    def _with_declared_contrasts(self, name: str, factor: Factor) -> Factor:
        """Those that the file set, if any. As in R, a matrix no longer applies once a level is lost."""
        declared = self.frame.contrasts.get(name, factor.contrasts)
        if isinstance(declared, str):
            return replace(factor, contrasts=declared)
        if factor.levels == self.frame.column(name).declared:
            return replace(factor, contrasts="custom", matrix=declared)
        self.notice(
            "contrasts_dropped",
            f"The contrasts that the file set on {quote(name)} need rows of every level, so each level is compared "
            f"with {quote(factor.levels[0])} instead. Set others in `factors`.",
        )
        return factor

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
