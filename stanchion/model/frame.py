"""The values of a formula's variables in some rows of a table."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta

import numpy as np

from stanchion.arrays import Array, Indices, Mask
from stanchion.errors import DataError
from stanchion.formula.arithmetic import FUNCTIONS, evaluate, is_logical
from stanchion.formula.syntax import Binary, Call, Name, Node, Text, backticked, unbracketed
from stanchion.model.labels import Labels, match, meaning
from stanchion.model.recipe import Source
from stanchion.model.transforms import TRANSFORMS, split_call
from stanchion.schemas.tables import ColumnType
from stanchion.tables.numbers import respelt
from stanchion.tables.spellings import LIKE_A_NUMBER
from stanchion.tables.table import Column, Table, label_of
from stanchion.wording import join, name_rows, quote, row_numbers, suggest

FACTOR_FUNCTIONS = ("factor", "as.factor")


def names_in(node: Node) -> Iterator[Name]:
    """The names that stand where a column can."""
    if isinstance(node, Name):
        yield node
    for child in split_call(node)[:1] if isinstance(node, Call) and node.function in TRANSFORMS else node.children:
        yield from names_in(child)


def unfactored(node: Node) -> Node:
    """The x of factor(x), or else the node itself."""
    while isinstance(node, Call) and node.function in FACTOR_FUNCTIONS:
        if node.keywords or len(node.arguments) != 1:
            raise node.place.error("`factor()` takes one column. Declare its levels in the request's `factors`.")
        node = unbracketed(node.arguments[0])
    return node


class Frame:
    """Without `constants` these are the fitted rows, from which each transform learns its own on first use."""

    def __init__(
        self,
        table: Table,
        rows: Indices | None,
        sources: Iterable[Source],
        constants: Mapping[str, tuple[float, ...]] | None = None,
    ) -> None:
        self.positions = np.arange(table.rows) if rows is None else rows
        self.sources = {source.name: source for source in sources}
        self.learning = constants is None
        self.constants = dict(constants or {})
        self.contrasts = table.contrasts
        self.read_as_numbers: dict[str, Array] = {}
        self._numbers: dict[tuple[str, bool], Array] = {}
        self._table = table if rows is None else table.select(filter(table.__contains__, self.sources)).take(rows)
        self._values: dict[Node, Array] = {}
        self._labels: dict[Node, Labels] = {}

    @property
    def rows(self) -> int:
        return len(self.positions)

    def refuse(self, wrong: Mask, problem: str, advice: str = "", *, code: str, **fields: object) -> None:
        """Raise an error that names the wrong rows, if there are any."""
        if wrong.any():
            rows = self.positions[wrong]
            detail = f"{problem} in {name_rows(rows)}. {advice}".strip()
            raise DataError(detail, code=code, rows=row_numbers(rows), **fields)

    def column(self, name: str) -> Column:
        return self._table[name]

    def values(self, node: Node) -> Array:
        """(rows,) or, for a basis, (rows, columns). They may be NaN or infinite."""
        if node not in self._values:
            if isinstance(node, Call) and node.function in TRANSFORMS:
                self._values[node] = self._transform(node, slice(None))
            else:
                self._values[node] = evaluate(node, self._resolve) + np.zeros(self.rows)
        return self._values[node]

    def width(self, node: Node) -> int:
        """The number of columns that a variable gives, found without filling them."""
        return self._transform(node, slice(1)).size if isinstance(node, Call) and node.function in TRANSFORMS else 1

    def finite(self, node: Node) -> Array:
        values = self.values(node)
        if not (finite := np.isfinite(values)).all():
            names = [name.name for name in names_in(node) if name.name in self.sources]
            for name in names:
                self.refuse_gaps(name)
            wrong = ~finite.reshape(self.rows, -1).all(axis=1)
            problem = f"{quote(node.label)} is not a finite number"
            self.refuse(wrong, problem, "Change the formula or those rows.", code="not_finite", columns=names)
        return values

    def numbers(self, node: Node) -> Array:
        """(rows,), all finite."""
        self.finite(node)
        return self.single(node)

    def single(self, node: Node) -> Array:
        """(rows,)"""
        if (values := self.values(node)).ndim > 1:
            raise node.place.error(f"{quote(node)} gives a set of columns, and can only be a term of its own.")
        return values

    def labels(self, node: Node) -> Labels:
        """After any merge, in the order that the file declared or else sorted. Only declared levels can be empty."""
        node = unfactored(node)
        if node not in self._labels:
            if isinstance(node, Name) and node.name in self.sources:
                self._labels[node] = self._column_labels(self.sources[node.name])
            else:
                values, codes = np.unique(self.numbers(node), return_inverse=True)
                type_: ColumnType = "boolean" if is_logical(node) else "number"
                cells = (values.astype(bool) if type_ == "boolean" else values).tolist()
                self._labels[node] = Labels(tuple(map(label_of, cells)), codes, type_)
        return self._labels[node]

    def mismatch(self, node: Node) -> str:
        """A sentence that names both types, if this is a column whose type has changed since the fit."""
        if not isinstance(node := unfactored(node), Name) or node.name not in self.sources:
            return ""
        was, now = self.sources[node.name].type, self.column(node.name).type
        return "" if was == now else f"The column's type was {was} in the fit, and is {now} here. "

    def refuse_gaps(self, name: str) -> None:
        if (column := self.column(name)).missing:
            self.refuse(column.gaps, f"{quote(name)} has no value", code="missing_value", column=name)

    def refuse_words(self, name: str, words: Mask, advice: str) -> None:
        """Show the cells of a column that are not numbers; first those that do not even look like one."""
        if not words.any():
            return
        labels, codes = self.column(name).categories
        found, first = np.unique(codes[words], return_index=True)
        cells = sorted(
            (bool(LIKE_A_NUMBER.fullmatch(labels[code])), row, labels[code])
            for code, row in zip(found.tolist(), self.positions[words][first].tolist(), strict=True)
        )
        shown = join((f"{quote(label)} (row {row + 1})" for _, row, label in cells), most=5)
        raise DataError(
            f"{quote(name)} has cells that are not numbers: {shown}. {self.mismatch(Name(name))}{advice}",
            code="not_numeric",
            column=name,
            rows=row_numbers(self.positions[words]),
        )

    def _column_labels(self, source: Source) -> Labels:
        self.refuse_gaps(source.name)
        column = self.column(source.name)
        labels = Labels(*column.categories, column.type if source.type == "text" else source.type)
        if column.declared:
            labels = labels.renamed(labels.levels, column.declared)
        if source.codes and column.type == "number":  # new rows may give a label by its code
            by_code = {label_of(code): label for label, code in source.codes}
            labels = labels.renamed([by_code.get(level, level) for level in labels.levels])
        if source.merge:
            found = match(labels.levels, [old for old, _ in source.merge], labels.type)
            pairs = zip(labels.levels, found, strict=True)
            labels = labels.renamed([source.merge[k][1] if k >= 0 else own for own, k in pairs])
        return labels if column.declared else labels.sorted()

    def _read_numbers(self, name: str, any_spelling: bool = False) -> Array:
        if (name, any_spelling) not in self._numbers:
            self._numbers[name, any_spelling] = self._column_numbers(self.sources[name], any_spelling)
        self.read_as_numbers[name] = self._numbers[name, any_spelling]
        return self.read_as_numbers[name]

    def _column_numbers(self, source: Source, any_spelling: bool) -> Array:
        column = self.column(source.name)
        numbers = column.numbers
        if column.type == "text" and source.type in ("boolean", "date"):
            numbers = _by_label(column, [_number(label, source.type) for label in column.categories[0]])
        elif column.type == "text" and source.codes and not set(source.codes) >= set(column.codes) > set():
            codes = dict(source.codes)
            numbers = _by_label(column, [codes.get(label, np.nan) for label in column.categories[0]], numbers)
        elif column.type == "text" and any_spelling and not column.codes:
            numbers = _by_label(column, respelt(column.categories[0]).tolist())
        elif source.type == "boolean":
            numbers = np.where((numbers == 0) | (numbers == 1), numbers, np.nan)
        elif column.type == "date" and source.type != "date":
            numbers = np.full(self.rows, np.nan)
        if (column.type != "number" or source.type != "number") and (words := np.isnan(numbers) & ~column.gaps).any():
            advice = "Correct those cells, or empty them."
            if self.learning and not np.isnan(respelt(column.categories[0])).any():
                advice = f"Write `as.numeric({backticked(source.name)})` to read them as numbers, or correct them."
            self.refuse_words(source.name, words, advice)
        return numbers

    def _resolve(self, node: Node) -> Array | None:
        match node:
            case Name(name) if name in self.sources:
                return self._read_numbers(name)
            case Call("as.numeric" | "as.integer" as function, (Name(name),)) if (
                name in self.sources and not node.keywords
            ):
                numbers: Array = FUNCTIONS[function][0](self._read_numbers(name, any_spelling=True))
                return numbers
            case Binary("==" | "!=", variable, Text() as text) | Binary("==" | "!=", Text() as text, variable):
                return (self._has_label(variable, text) == (node.operator == "==")).astype(float)
            case Call(function) if function in TRANSFORMS:
                return self.single(node)
            case Call(function) if function in (*FACTOR_FUNCTIONS, "offset", "cbind"):
                raise node.place.error(f"`{function}()` cannot stand here.")
            case Call(function) if function not in FUNCTIONS:
                known = [*FACTOR_FUNCTIONS, "offset", *TRANSFORMS, *FUNCTIONS]
                raise node.place.error(
                    f"There is no function {quote(function)}. {suggest(function, known, 'functions')}"
                )
        return None

    def _has_label(self, variable: Node, text: Text) -> Mask:
        labels = self.labels(variable)
        found = np.array(match(labels.levels, [text.value], labels.type)) == 0
        if self.learning and not found.any():
            hint = suggest(text.value, labels.levels, "labels")
            raise text.place.error(f"{quote(variable.label)} is never {quote(text.value)}. {hint}")
        has: Mask = found[labels.codes]
        return has

    def _transform(self, call: Call, rows: slice) -> Array:
        transform, (variable, options) = TRANSFORMS[call.function], split_call(call)
        x = self.numbers(variable)
        with np.errstate(all="ignore"):
            if self.learning and str(call) not in self.constants:
                self.constants[str(call)] = tuple(transform.learn(x, options))
                options.require(np.isfinite(self.constants[str(call)]).all(), "smaller values. Change their units")
            return transform.apply(x[rows], np.array(self.constants[str(call)]), options)


def _by_label(column: Column, numbers: list[float], otherwise: Array | float = np.nan) -> Array:
    """Each row's number, from one for each of the column's labels."""
    found = np.array([*numbers, np.nan])[column.categories[1]]
    return np.where(np.isnan(found), otherwise, found)


def _number(label: str, type_: ColumnType) -> float:
    value = meaning(label, type_)
    if isinstance(value, datetime):
        return (value.replace(tzinfo=None) - (value.utcoffset() or timedelta()) - datetime(1970, 1, 1)) / timedelta(1)
    return np.nan if value is None else float(value)
