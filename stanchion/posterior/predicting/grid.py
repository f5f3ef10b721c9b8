"""The reference grid of emmeans: every combination of levels that can occur, with numbers at their means."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from stanchion.arrays import Array, Indices
from stanchion.errors import DataError, InvalidInput
from stanchion.formula.parse import parse
from stanchion.formula.syntax import Name
from stanchion.model.frame import Frame, names_in
from stanchion.model.labels import match
from stanchion.model.recipe import Source
from stanchion.model.rows import combinations
from stanchion.model.spec import Model
from stanchion.posterior.parts import Parts, column_values
from stanchion.posterior.predicting.nesting import NestedFactor, crossed, joined, share_within
from stanchion.posterior.summaries.effects import require_known
from stanchion.posterior.weights import cases_in, quantile, row_weights
from stanchion.schemas.common import Notice
from stanchion.schemas.model import Label
from stanchion.schemas.predictions import At
from stanchion.tables.read import from_columns
from stanchion.tables.table import Table, label_of
from stanchion.wording import join, listing, quote, suggest

MOST_VALUES = 12  # of a column of numbers that each get a mean of their own


@dataclass(frozen=True)
class Grid:
    axes: dict[str, tuple[pl.Series, Indices]]  # each column's values, and each row's position among them
    shares: Array  # how much each row counts in an average
    notices: tuple[Notice, ...]

    @property
    def rows(self) -> int:
        return len(self.shares)

    @property
    def table(self) -> Table:
        return from_columns({name: values.gather(codes) for name, (values, codes) in self.axes.items()} or {"": [0]})

    def parts(self, names: Sequence[str]) -> Parts:
        return Parts.of(self.rows, {name: self.axes[name] for name in names})


def columns_of(model: Model, expressions: Collection[str]) -> set[str]:
    names = {name.name for expression in expressions for name in names_in(parse(expression))}
    return names & {source.name for source in model.sources}


def named_groupings(model: Model, data: Table, named: Collection[str]) -> list[str]:
    """The groupings in which these columns pick a level: those that they name, and any in which those are nested."""
    predictors = {source.name for source in model.sources if "predictor" in source.roles}
    columns = {grouping.name: columns_of(model, grouping.variables) for grouping in model.groupings}
    columns = {name: own for name, own in columns.items() if not own <= predictors}
    every, known = set[str]().union(*columns.values()), set(named)
    keys = [own for own in (*columns.values(), *({name} for name in every - predictors)) if own <= known]
    if keys and not every <= known:
        codes = {name: column_values(name, model, data)[1] for name in every}
        known.update(*(NestedFactor.of(key, codes).fixed(codes) for key in keys))
    return [name for name, own in columns.items() if own <= known]


def reference_grid(
    model: Model, data: Table, by: Sequence[str], at: At, groupings: Collection[str], *, only_named: bool = False
) -> Grid:
    """The columns of these groupings are factors of the grid too. `only_named` keeps it to those of `by` and `at`."""
    keys = [sorted(columns_of(model, g.variables)) for g in model.groupings if g.name in groupings]
    grouped = {name for key in keys for name in key}
    terms = [term for term in model.family.additions if term.needed_for_new_rows]
    added = columns_of(model, [text for term in terms for text in term.written_in(model.outcome).values()])
    sources = {s.name: s for s in model.sources if {"predictor", "offset"} & {*s.roles} or s.name in grouped | added}
    for name in (*by, *at):
        if name not in sources and any(s.name == name and "group" in s.roles for s in model.sources):
            raise InvalidInput(f"{quote(name)} only matters through group effects, which `groups` leaves out.")
        require_known(name, sources, "predictor")
    axes = _Axes(model, data)
    for name, source in sources.items():
        if only_named and name not in by and name not in at:
            continue
        if source.levels is not None or name in grouped:
            axes.add_factor(source, _as_list(at.get(name)))
            keys.append([name])
        else:
            axes.add_number(source, _as_list(at.get(name)), is_named=name in by)
    return axes.grid([NestedFactor.of(key, axes.codes) for key in dict.fromkeys(map(tuple, keys))], {*by, *at})


class _Axes:
    """The values that each column takes in a grid, gathered column by column from the fitted rows."""

    def __init__(self, model: Model, data: Table) -> None:
        self.model, self.data, self.weights = model, data, row_weights(model, data)
        self.frame = Frame(data, None, model.sources, dict(model.constants))
        self.values: dict[str, pl.Series] = {}
        self.codes: dict[str, Indices] = {}  # of a column whose values are the data's own: each fitted row's level
        self.positions: dict[str, Indices] = {}  # and each level's place among the values, or -1
        self.at_means: list[str] = []
        self.notices: list[Notice] = []

    def add_factor(self, source: Source, wanted: list[Label] | None) -> None:
        levels, codes = column_values(source.name, self.model, self.data)
        chosen = np.arange(len(levels)) if wanted is None else _found(source, levels, wanted)
        self._add_levels(source.name, levels, codes, chosen)

    def add_number(self, source: Source, wanted: list[Label] | None, *, is_named: bool) -> None:
        name, weights = source.name, self.weights
        if wanted is not None:
            self.values[name] = pl.Series(wanted, strict=False).unique(maintain_order=True)
        elif is_named:
            levels, codes = column_values(name, self.model, self.data)
            if len(present := np.flatnonzero(np.bincount(codes, weights))) <= MOST_VALUES:
                self._add_levels(name, levels, codes, present)
            else:
                cases = cases_in(np.ones(len(codes)) if weights is None else weights)
                quartiles = [quantile(self._numbers(name), cases, share) for share in (0.25, 0.5, 0.75)]
                self.values[name] = pl.Series(np.unique(quartiles))
                message = f"{quote(name)} has many values, so it is taken at its quartiles. Choose others with `at`."
                self.notices.append(Notice(code="at_quartiles", message=message))
        elif {"predictor", "offset"} & {*source.roles}:
            numbers = None if weights is None else np.ma.masked_invalid(self._numbers(name))
            self.values[name] = pl.Series([source.mean if numbers is None else np.ma.average(numbers, weights=weights)])
            self.at_means.append(name)
        else:  # a limit of truncation may be infinite in some rows, and then has no mean
            median = np.quantile(self._numbers(name), 0.5, method="inverted_cdf", weights=weights)
            self.values[name] = pl.Series([float(median)])

    def grid(self, nests: Sequence[NestedFactor], named: set[str]) -> Grid:
        # Factors whose levels match one to one count as a single factor.
        linked = {tuple(nest.fixed(self.codes)): nest for nest in nests}
        tables = [self._occurring(nest, columns) for columns, nest in linked.items() if len(columns) > 1]
        sizes = {name: len(values) for name, values in self.values.items()}
        rows = joined(tables)
        if not all(map(len, rows.values())):
            raise DataError("The fit has no group with the levels that `at` gives.", code="unseen_level")
        rows = crossed(rows, sizes)
        shares = np.ones(max(map(len, rows.values()), default=1))
        for columns, nest in linked.items():
            if outer := [name for name in columns if len(self.positions[name]) < len(nest.examples)]:
                shares *= share_within([rows[name] for name in nest.columns], [rows[name] for name in outer])
            if others := [name for name in columns if name not in nest.columns]:
                message = f"{quote(':'.join(nest.columns))} is nested in {listing(others)}"
                self.notices.append(Notice(code="nested", message=f"{message}, so only combinations that occur count."))
        axes = {name: (values, rows[name]) for name, values in self.values.items()}
        for nest in nests:
            if {*nest.columns} <= named:
                axes |= self._own_numbers(nest, rows)
        if held := [f"{quote(name)} at {self.values[name][0]:.6g}" for name in self.at_means]:
            self.notices.append(Notice(code="at_means", message=f"Numbers are held at their means: {join(held)}."))
        return Grid(axes, shares, tuple(self.notices))

    def _add_levels(self, name: str, levels: pl.Series, codes: Indices, chosen: Indices) -> None:
        self.values[name], self.codes[name] = levels.gather(chosen), codes
        self.positions[name] = np.full(len(levels), -1)
        self.positions[name][chosen] = np.arange(len(chosen))

    def _numbers(self, name: str) -> Array:
        return self.frame.single(Name(name))

    def _places(self, nest: NestedFactor, columns: Sequence[str]) -> Indices:
        """(columns, levels of the nest), with -1 for a value that the grid leaves out."""
        return np.array([self.positions[name][self.codes[name][nest.examples]] for name in columns])

    def _occurring(self, nest: NestedFactor, columns: Sequence[str]) -> dict[str, Indices]:
        places = self._places(nest, columns)
        return dict(zip(columns, places[:, (places >= 0).all(axis=0)], strict=True))

    def _own_numbers(self, nest: NestedFactor, rows: Mapping[str, Indices]) -> dict[str, tuple[pl.Series, Indices]]:
        """A number that never varies within the nest's levels leaves its mean for each level's own value."""
        # An exposure stays at its mean, so that levels are compared by their rates.
        numbers = (name for name in self.at_means if "offset" not in self.frame.sources[name].roles)
        if not (own := [name for name in numbers if nest.fixes(self._numbers(name))]):
            return {}
        self.at_means = [name for name in self.at_means if name not in own]
        message = f"Each level of {quote(':'.join(nest.columns))} has its own value of {listing(own)}."
        self.notices.append(Notice(code="nested", message=message))
        places = np.hstack([self._places(nest, nest.columns), [rows[name] for name in nest.columns]])
        of_levels, of_rows = np.split(combinations(list(places + 1))[1], [len(nest.examples)])
        examples = np.zeros(len(nest.examples), dtype=int)
        examples[of_levels] = nest.examples
        return {name: (pl.Series(self._numbers(name)[examples]), of_rows) for name in own}


def _as_list(wanted: Label | list[Label] | None) -> list[Label] | None:
    return wanted if wanted is None or isinstance(wanted, list) else [wanted]


def _found(source: Source, known: pl.Series, wanted: list[Label]) -> Indices:
    labels, levels = list(map(label_of, wanted)), list(map(label_of, known))
    found = match(labels, levels, source.type)
    if -1 in found:
        label = labels[found.index(-1)]
        detail = f"{quote(source.name)} has no level {quote(label)}. {suggest(label, levels, 'levels')}"
        raise DataError(detail, code="unseen_level", column=source.name, levels=[label])
    return np.array(list(dict.fromkeys(found)))
