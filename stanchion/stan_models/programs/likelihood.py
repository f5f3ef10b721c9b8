"""The likelihood in Stan, from the linear predictors and the family's scalars."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from stanchion.arrays import Array, Mask
from stanchion.model.design import Design
from stanchion.model.families.stan import StanValues
from stanchion.model.likelihood import censored_range, truncation
from stanchion.model.links import LINKS
from stanchion.model.prior_scale import orthogonal_groups
from stanchion.model.response import Censoring, Response
from stanchion.model.spec import Model
from stanchion.model.stan_writer import StanWriter, mentions, scope
from stanchion.model.submodel import Submodel
from stanchion.stan_models.programs.predictors import Linear, linear_predictor

type Code = Callable[[StanValues], str]

_NOTES = {"y": "the response", "trials": "the numbers of trials", "se": "known standard errors", "weights": "weights"}


def add_likelihood(
    stan: StanWriter, model: Model, design: Design, *, share: bool = False, multiply: bool = False
) -> None:
    """With `share`, what rows have in common is worked out once. `multiply` says that no row is so unlikely that a
    product of several would round to 0."""
    design = orthogonal_groups(model, design)
    stan.data("N", design.rows, note="the number of rows")
    linear = {p.dpar: linear_predictor(stan, model, p, design, share=share) for p in model.predictors}
    pairs = zip(model.responses, design.response.each, strict=True)
    parts = [_Observations(stan, model, *pair, linear, share, multiply) for pair in pairs]
    own = next((block.key for block, dpars in model.scalar_blocks if model.owner(dpars[0]) is None), "")
    statements = model.residuals.stan(parts, own, normalised=stan.normalised)
    code = "\n".join(statements)
    for part in parts:
        part.declare_columns(code)
    stan.add("model", "// likelihood")
    for dpar, predictor in linear.items():
        if mentions(code, eta := f"eta_{model.stan_name(dpar)}"):
            stan.add("model", f"vector[N] {eta} = {predictor.at('')};")
    stan.add("model", *statements)


def levels(stan: StanWriter, model: Model, g: int) -> str:
    """The number of levels of grouping g, counted from 1."""
    return stan.data(
        f"J_{g}", len(model.normal_effects[g - 1].grouping.levels), note=f"the number of levels of grouping factor {g}"
    )


class _Observations:
    """One response. Its data's names end in its suffix, and its dpars are called as its family calls them."""

    def __init__(
        self,
        stan: StanWriter,
        model: Model,
        submodel: Submodel,
        response: Response,
        linear: Mapping[str, Linear],
        share: bool,
        multiply: bool,
    ) -> None:
        self.stan, self.family, self.response = stan, submodel.family, response
        self.share, self.multiply = share, multiply
        self.suffix, own = model.stan_suffix(submodel), {dpar: name for name, dpar in submodel.dpars.items()}
        self.linear = {own[dpar]: predictor for dpar, predictor in linear.items() if dpar in own}
        self.names = {name: model.stan_name(dpar) for dpar, name in own.items()}
        self.links = {own[p.dpar]: LINKS[p.link] for p in model.predictors if p.dpar in own}
        self.scalars = {
            own[dpar]: block.element(k)
            for block, dpars in model.scalar_blocks
            for k, dpar in enumerate(dpars)
            if dpar in own
        }
        self._statements: list[str] = []
        self.columns: dict[str, Array] = {}  # what a statement may use of a row; declared if it does
        self._column("y", response.y, whole=self.family.support.discrete)
        self._column("y_real", response.y)
        whole = {name for term in self.family.additions if term.support.discrete for name in term.columns}
        for name, column in response.known.items():
            self._column(name, column, whole=name in whole)
            self._column(f"{name}_real", column)
        self._column("weights", response.weights)

    def statements(self) -> list[str]:
        for file in self.family.stan_functions:
            self.stan.function(file)
        response = self.response
        counted: Mask = np.full(len(response.y), True) if response.weights is None else response.weights > 0
        exact: Mask = counted if response.censoring is None else counted & (response.censoring == Censoring.NONE)
        for term in self.family.stan_density(self._values("")):
            rows = exact & term.rows.test(response) if term.rows else exact
            name = term.rows.name if term.rows else "observed"
            self._term(term.code, name, rows, vectorised=term.vectorised, chance=term.chance)
        if response.censoring is not None:
            self._between("censored", counted & ~exact, *censored_range(self.family, response), sign="")
        self._between("truncated", counted, *truncation(self.family, response), sign="-")
        return self._statements

    @property
    def values(self) -> StanValues:
        return self._values("")

    def declare_columns(self, code: str) -> None:
        for name, column in self.columns.items():
            if mentions(code, name + self.suffix):
                self._data(name, column, "N", note=_NOTES.get(name.removesuffix("_real"), ""))

    def _data(self, name: str, value: ArrayLike, *sizes: str, note: str = "") -> str:
        return self.stan.data(name + self.suffix, value, *sizes, note=note)

    def _column(self, name: str, values: Array | None, *, whole: bool = False) -> None:
        if values is not None:
            self.columns[name] = values.astype(int if whole else float)

    def _values(self, index: str) -> StanValues:
        linear = {name: name + self.suffix + index for name in self.columns} | self.scalars
        linear |= {dpar: f"eta_{self.names[dpar]}{index}" for dpar in self.linear}
        regression = self.linear["mu"].regression if "mu" in self.linear and not index else None
        return StanValues(linear, self.links, self.stan.suffix(discrete=self.family.support.discrete), regression)

    def _term(self, code: Code, name: str, rows: Mask, *, vectorised: bool = True, chance: Code | None = None) -> None:
        """Add an expression to the target for each of these rows."""
        if not rows.any():
            return
        count, positions = "N", ""
        if not rows.all():
            count = self._data(f"N_{name}", int(rows.sum()), note=f"the number of {name.replace('_', ' ')} rows")
            positions = self._data(f"rows_{name}", np.flatnonzero(rows) + 1, count, note="and which they are")
        weighted = "weights" in self.columns
        if weighted or not vectorised:
            row = code(self._values("[n]"))
            addend = f"weights{self.suffix}[n] * ({row})" if weighted else row
            self._statements.append(f"for (n in {positions or '1:N'}) target += {addend};")
            return
        values, row = self._values(positions and f"[{positions}]"), code(self._values("[n]"))
        if not mentions(row, "n"):
            self._statements.append(f"target += {count} * ({row});")
        elif chance and self.multiply and rows.sum() > 8:
            self._product(chance, count, positions)
        elif (
            self.share
            and self.family.support.discrete
            and not mentions(row.replace(f"y_real{self.suffix}[n]", ""), "n")
        ):
            counts, repeats = np.unique(self.response.y[rows], return_counts=True)
            each = code(replace(values, linear={**values.linear, "y_real": self._data(f"counts_{name}", counts)}))
            self._statements.append(f"target += dot_product({self._data(f'repeats_{name}', 1.0 * repeats)}, {each});")
        else:
            self._statements.append(f"target += {code(values)};")

    def _product(self, chance: Code, count: str, positions: str) -> None:
        """Multiply eight blocks of rows together. Each has its own predictors, which then stay in the cache."""

        def block(first: str, last: str, size: str, statement: str) -> list[str]:
            index = f"[{positions}[{first}:{last}]]" if positions else f"[{first}:{last}]"
            values, names = self._values(index), {dpar: f"own_{self.names[dpar]}" for dpar in self.linear}
            own = [f"vector[{size}] {names[dpar]} = {linear.at(index)};" for dpar, linear in self.linear.items()]
            return [*own, statement.format(chance(replace(values, linear={**values.linear, **names})))]

        lines = [
            f"int K = ({count} - 1) %/% 8;",  # which leaves some rows over: stanli refuses an empty range of indices
            "vector[K] product = rep_vector(1, K);",
            f"for (k in 0:7) {scope(block('k * K + 1', 'k * K + K', 'K', 'product = product .* {};'))}",
            *block("8 * K + 1", count, f"{count} - 8 * K", "target += log(append_row(product, {}));"),
        ]
        self._statements.append(scope(lines))

    def _between(self, name: str, rows: Mask, start: Array, end: Array, sign: str) -> None:
        """Add or subtract log P(start < Y <= end). A limit that cuts nothing off is infinite."""
        family, support = self.family, self.family.support
        start, end = np.broadcast_to(start, rows.shape), np.broadcast_to(end, rows.shape)
        has_start, has_end = rows & np.isfinite(start), rows & np.isfinite(end)
        self._column(f"{name}_from", np.where(has_start, start, 0), whole=support.discrete)
        self._column(f"{name}_to", np.where(has_end, end, 0), whole=support.discrete)

        def below(p: StanValues) -> str:
            return f"{sign}({family.stan_cdf(p[f'{name}_to'], p)})"

        def above(p: StanValues) -> str:
            return f"{sign}({family.stan_survival(p[f'{name}_from'], p)})"

        def within(p: StanValues) -> str:
            cdfs = (family.stan_cdf(p[f"{name}_{side}"], p) for side in ("to", "from"))
            return f"{sign}log_diff_exp({', '.join(cdfs)})"

        self._term(below, f"{name}_below", has_end & ~has_start, vectorised=family.vectorised_tails)
        self._term(above, f"{name}_above", has_start & ~has_end, vectorised=family.vectorised_tails)
        self._term(within, f"{name}_within", has_start & has_end, vectorised=False)
