"""The reference grid of emmeans: every combination of the factors' levels, with numbers at their means."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np
import polars as pl

from stanchion.arrays import Indices
from stanchion.errors import DataError, InvalidInput, require_within
from stanchion.formula.parse import parse
from stanchion.model.frame import names_in
from stanchion.model.labels import match
from stanchion.model.recipe import Source
from stanchion.model.spec import Model
from stanchion.posterior.effects import require_known
from stanchion.posterior.limits import GRID_ROWS
from stanchion.posterior.parts import Parts, column_values
from stanchion.schemas.common import Notice
from stanchion.schemas.model import Label
from stanchion.schemas.predictions import At
from stanchion.tables.read import from_columns
from stanchion.tables.table import Table, label_of
from stanchion.wording import join, quote, suggest

MOST_VALUES = 12  # of a column of numbers that each get a mean of their own
_OF_NEW_RESPONSES = ("trials", "se", "lb", "ub")


@dataclass(frozen=True)
class Grid:
    axes: dict[str, tuple[pl.Series, Indices]]  # each column's values, and each row's position among them
    rows: int
    notices: tuple[Notice, ...]

    @property
    def table(self) -> Table:
        return from_columns({name: values.gather(codes) for name, (values, codes) in self.axes.items()} or {"": [0]})

    def parts(self, names: Sequence[str]) -> Parts:
        return Parts.of(self.rows, {name: self.axes[name] for name in names})

    def take(self, rows: Indices) -> "Grid":
        axes = {name: (values, codes[rows]) for name, (values, codes) in self.axes.items()}
        return replace(self, axes=axes, rows=len(rows))


def columns_of(model: Model, expressions: Collection[str]) -> set[str]:
    names = {name.name for expression in expressions for name in names_in(parse(expression))}
    return names & {source.name for source in model.sources}


def reference_grid(model: Model, data: Table, by: Sequence[str], at: At, groupings: Collection[str]) -> Grid:
    """The columns of these groupings are factors of the grid too."""
    grouped = columns_of(model, [v for g in model.groupings if g.name in groupings for v in g.variables])
    added = columns_of(model, [text for field, text in model.outcome.additions if field in _OF_NEW_RESPONSES])
    sources = {s.name: s for s in model.sources if {"predictor", "offset"} & {*s.roles} or s.name in grouped | added}
    for name in (*by, *at):
        if name not in sources and any(s.name == name and "group" in s.roles for s in model.sources):
            raise InvalidInput(f"{quote(name)} only matters through group effects, which `groups` leaves out.")
        require_known(name, sources, "predictor")
    values, held, notices = {}, [], []
    for name, source in sources.items():
        is_factor = source.levels is not None or name in grouped
        if name in at:
            wanted = at[name]
            values[name] = _given(source, model, data, wanted if isinstance(wanted, list) else [wanted], is_factor)
        elif is_factor or name in by:
            values[name], _ = column_values(name, model, data)
            if not is_factor and len(values[name]) > MOST_VALUES:
                values[name] = pl.Series(np.unique(np.quantile(data[name].numbers, [0.25, 0.5, 0.75])))
                message = f"{quote(name)} has many values, so it is taken at its quartiles. Choose others with `at`."
                notices.append(Notice(code="at_quartiles", message=message))
        elif {"predictor", "offset"} & {*source.roles}:
            values[name] = pl.Series([source.mean])
            held.append(f"{quote(name)} at {source.mean:.6g}")
        else:  # a limit of truncation may be infinite in some rows, and then has no mean
            values[name] = pl.Series([np.quantile(data[name].numbers, 0.5, method="inverted_cdf")])
    shape = [len(axis) for axis in values.values()]
    require_within(prod(shape), GRID_ROWS, "rows in its grid", "Fix some factors with `at`, or give it fewer values.")
    rows, axes, stride = prod(shape), dict[str, tuple[pl.Series, Indices]](), prod(shape)
    for name, axis in values.items():
        stride //= len(axis)
        axes[name] = axis, np.arange(rows) // stride % len(axis)
    if held:
        notices.append(Notice(code="at_means", message=f"Numbers are held at their means: {join(held)}."))
    return Grid(axes, rows, tuple(notices))


def _given(source: Source, model: Model, data: Table, wanted: list[Label], is_factor: bool) -> pl.Series:
    if not is_factor:
        return pl.Series(wanted, strict=False).unique(maintain_order=True)
    known, _ = column_values(source.name, model, data)
    labels, levels = list(map(label_of, wanted)), list(map(label_of, known))
    found = match(labels, levels, source.type)
    if -1 in found:
        label = labels[found.index(-1)]
        detail = f"{quote(source.name)} has no level {quote(label)}. {suggest(label, levels, 'levels')}"
        raise DataError(detail, code="unseen_level", column=source.name, levels=[label])
    return known.gather(list(dict.fromkeys(found)))
