"""The likelihood in Stan, from the linear predictors and the family's scalars."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stanchion.arrays import Array, Mask
from stanchion.model.design import Design
from stanchion.model.families.stan import StanValues
from stanchion.model.likelihood import censored_range, truncation
from stanchion.model.links import LINKS
from stanchion.model.prior_scale import orthogonal_groups
from stanchion.model.response import Censoring
from stanchion.model.spec import Model
from stanchion.model.stan_writer import StanWriter, mentions, scope, stan_name
from stanchion.stan_models.programs.predictors import linear_predictor

type Code = Callable[[StanValues], str]


def add_likelihood(
    stan: StanWriter, model: Model, design: Design, *, share: bool = False, multiply: bool = False
) -> None:
    """With `share`, what rows have in common is worked out once. `multiply` says that no row is so unlikely that a
    product of several would round to 0."""
    _Likelihood(stan, model, orthogonal_groups(model, design), share, multiply).write()


def levels(stan: StanWriter, model: Model, g: int) -> str:
    """The number of levels of grouping g, counted from 1."""
    return stan.data(f"J_{g}", len(model.groupings[g - 1].levels), note=f"levels of grouping factor {g}")


class _Likelihood:
    def __init__(self, stan: StanWriter, model: Model, design: Design, share: bool, multiply: bool) -> None:
        self.stan, self.model, self.design, self.family = stan, model, design, model.family
        self.share, self.multiply = share, multiply
        stan.data("N", design.rows, note="rows")
        self.linear = {p.dpar: linear_predictor(stan, model, p, design, share=share) for p in model.predictors}
        self.statements: list[str] = []
        response = design.response
        self.columns: dict[str, Array] = {}  # what a statement may use of a row; declared if it does
        self._column("y", response.y, whole=self.family.support.discrete)
        self._column("y_real", response.y)
        whole = {name for term in self.family.additions if term.support.discrete for name in term.columns}
        for name, column in response.known.items():
            self._column(name, column, whole=name in whole)
            self._column(f"{name}_real", column)
        self._column("weights", response.weights)

    def write(self) -> None:
        for file in self.family.stan_functions:
            self.stan.function(file)
        response = self.design.response
        counted: Mask = np.full(self.design.rows, True) if response.weights is None else response.weights > 0
        exact: Mask = counted if response.censoring is None else counted & (response.censoring == Censoring.NONE)
        for term in self.family.stan_density(self._values("")):
            rows = exact & term.rows.test(response) if term.rows else exact
            name = term.rows.name if term.rows else "observed"
            self._term(term.code, name, rows, vectorised=term.vectorised, chance=term.chance)
        if response.censoring is not None:
            self._between("censored", counted & ~exact, *censored_range(self.family, response), sign="")
        self._between("truncated", counted, *truncation(self.family, response), sign="-")
        code = "\n".join(self.statements)
        for name, column in self.columns.items():
            if mentions(code, name):
                self.stan.data(name, column, "N")
        self.stan.add("model", "// likelihood")
        for dpar, linear in self.linear.items():
            if mentions(code, eta := f"eta_{stan_name(self.model, dpar)}"):
                self.stan.add("model", f"vector[N] {eta} = {linear.at('')};")
        self.stan.add("model", *self.statements)

    def _column(self, name: str, values: Array | None, *, whole: bool = False) -> None:
        if values is not None:
            self.columns[name] = values.astype(int if whole else float)

    def _values(self, index: str) -> StanValues:
        linear = {name: name + index for name in self.columns}
        linear |= {dpar: f"eta_{stan_name(self.model, dpar)}{index}" for dpar in self.linear}
        linear |= {scalar.dpar: scalar.dpar for scalar in self.model.scalars}
        links = {predictor.dpar: LINKS[predictor.link] for predictor in self.model.predictors}
        regression = self.linear["mu"].regression if "mu" in self.linear and not index else None
        return StanValues(linear, links, self.stan.suffix(discrete=self.family.support.discrete), regression)

    def _term(self, code: Code, name: str, rows: Mask, *, vectorised: bool = True, chance: Code | None = None) -> None:
        """Add an expression to the target for each of these rows."""
        if not rows.any():
            return
        count, positions = "N", ""
        if not rows.all():
            count = self.stan.data(f"N_{name}", int(rows.sum()))
            positions = self.stan.data(f"rows_{name}", np.flatnonzero(rows) + 1, count)
        weighted = "weights" in self.columns
        if weighted or not vectorised:
            row = code(self._values("[n]"))
            addend = f"weights[n] * ({row})" if weighted else row
            self.statements.append(f"for (n in {positions or '1:N'}) target += {addend};")
            return
        values, row = self._values(positions and f"[{positions}]"), code(self._values("[n]"))
        if not mentions(row, "n"):
            self.statements.append(f"target += {count} * ({row});")
        elif chance and self.multiply and rows.sum() > 8:
            self._product(chance, count, positions)
        elif self.share and self.family.support.discrete and not mentions(row.replace("y_real[n]", ""), "n"):
            counts, repeats = np.unique(self.design.response.y[rows], return_counts=True)
            each = code(replace(values, linear={**values.linear, "y_real": self.stan.data(f"counts_{name}", counts)}))
            self.statements.append(
                f"target += dot_product({self.stan.data(f'repeats_{name}', 1.0 * repeats)}, {each});"
            )
        else:
            self.statements.append(f"target += {code(values)};")

    def _product(self, chance: Code, count: str, positions: str) -> None:
        """Multiply eight blocks of rows together. Each has its own predictors, which then stay in the cache."""

        def block(first: str, last: str, size: str, statement: str) -> list[str]:
            index = f"[{positions}[{first}:{last}]]" if positions else f"[{first}:{last}]"
            values, names = self._values(index), {dpar: f"own_{stan_name(self.model, dpar)}" for dpar in self.linear}
            own = [f"vector[{size}] {names[dpar]} = {linear.at(index)};" for dpar, linear in self.linear.items()]
            return [*own, statement.format(chance(replace(values, linear={**values.linear, **names})))]

        lines = [
            f"int K = ({count} - 1) %/% 8;",  # which leaves some rows over: stanli refuses an empty range of indices
            "vector[K] product = rep_vector(1, K);",
            f"for (k in 0:7) {scope(block('k * K + 1', 'k * K + K', 'K', 'product = product .* {};'))}",
            *block("8 * K + 1", count, f"{count} - 8 * K", "target += log(append_row(product, {}));"),
        ]
        self.statements.append(scope(lines))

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
