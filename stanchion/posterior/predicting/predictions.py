"""What a fit predicts for rows, in every draw: one by one, or as totals."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.errors import InvalidInput
from stanchion.formula.algebra import as_node, expand
from stanchion.formula.parse import parse
from stanchion.model.design import Design, GroupDesign
from stanchion.model.draws import Draws
from stanchion.model.families.additions.truncation import TRUNC
from stanchion.model.families.base import Values
from stanchion.model.frame import names_in
from stanchion.model.likelihood import expected, in_range, simulate
from stanchion.model.rows import NewLevels, make_design
from stanchion.model.spec import Model
from stanchion.posterior.blocks import as_columns, blocks
from stanchion.posterior.predicting.new_groups import EffectDistribution, with_new_levels
from stanchion.posterior.streams import stream
from stanchion.posterior.summaries.effects import require_known
from stanchion.posterior.weights import equal_cases
from stanchion.schemas.common import Notice
from stanchion.schemas.predictions import Groups, Kind
from stanchion.tables.table import Table
from stanchion.wording import count


def scale_notices(model: Model) -> list[Notice]:
    """What the numbers that stand for responses mean, where they are not the user's own."""
    note = model.family.response_type.scale_note(parse(model.outcome.expression), model.outcome.label)
    return [Notice(code="response_scale", message=note)] if note else []


def own_groupings(model: Model, groups: Groups) -> list[str]:
    """The groupings in which a row takes the effects of its own level."""
    names = [grouping.name for grouping in model.groupings]
    if isinstance(groups, str):
        return names if groups == "all" else []
    for name in groups:
        require_known(name, names, "grouping factor")
    return groups


def trials_of(model: Model) -> str | None:
    """The expression for the trials, without a column that cancels, as `cases` does in `cbind(cases, size - cases)`."""
    if (text := dict(model.outcome.additions).get("trials")) is None:
        return None
    given = parse(text)
    shorter = as_node(expand(given))
    return str(shorter) if {*names_in(shorter)} < {*names_in(given)} else text


def with_trials(model: Model, trials: str) -> Model:
    additions = dict(model.outcome.additions) | {"trials": trials}
    outcome = replace(model.outcome, additions=tuple(additions.items()))
    return replace(model, responses=(replace(model.response, outcome=outcome),))


@dataclass(frozen=True)
class Quantity:
    """What is asked of each row."""

    model: Model
    kind: Kind = "mean"
    dpar: str | None = None

    def __post_init__(self) -> None:
        if self.dpar is not None:
            require_known(self.dpar, (parameter.name for parameter in self.model.family.parameters), "parameter")
            if self.kind == "response":
                raise InvalidInput("A new response belongs to no one `dpar`. Ask for the kind `mean` or `linear`.")

    @property
    def is_of_response(self) -> bool:
        """Whether it is on the response's scale, and so depends on any trials, standard errors and truncation."""
        return self.kind != "linear" and self.dpar is None

    @property
    def dpars(self) -> list[str]:
        """The parameters of the family that it depends on."""
        parameters = self.model.family.parameters
        return [self.dpar] if self.dpar else [p.name for p in parameters if p.main or self.is_of_response]

    @property
    def additions(self) -> list[str]:
        """The addition terms that it depends on. Under truncation, all that shapes the distribution moves its mean."""
        terms = self.model.family.additions if self.is_of_response else ()
        whole_distribution = self.kind == "response" or TRUNC.written_in(self.model.outcome)
        return [term.name for term in terms if term.moves_mean or whole_distribution]

    @property
    def categories(self) -> tuple[str, ...]:
        """The categories that get a value each, if a row has more than one value."""
        if self.dpar is None and self.kind == "mean":
            return self.model.family.response_type.mean_categories
        return self.model.categories[1:] if self.kind == "linear" and len(self.dpars) > 1 else ()


@dataclass
class Predictions:
    """`design` has the groupings whose own effects count, and `averaged` those to average over.

    `weights` say how often each row counts in a total.
    """

    draws: Draws
    quantity: Quantity
    design: Design
    averaged: Mapping[str, GroupDesign]
    seed: int
    rng: np.random.Generator
    weights: Array | None = None
    out_of_range: float = field(default=0, init=False)  # in an average over groups, a draw counts by their share

    @staticmethod
    def of_table(
        draws: Draws, quantity: Quantity, table: Table, groups: Groups, *, new_levels: NewLevels, seed: int
    ) -> "Predictions":
        """The table needs only the columns on which the quantity depends."""
        marginal = groups == "marginal" and quantity.kind != "linear"
        trials = trials_of(draws.model)
        design = make_design(
            draws.model if trials is None else with_trials(draws.model, trials),
            table,
            response=False,
            additions=quantity.additions,
            dpars=quantity.dpars,
            groups=None if marginal else own_groupings(draws.model, groups),
            new_levels="all" if marginal else new_levels,
        )
        own, averaged = (replace(design, groups={}), design.groups) if marginal else (design, {})
        return Predictions(draws, quantity, own, averaged, seed, stream(seed, "responses"))

    def take(self, rows: Indices | slice) -> "Predictions":
        averaged = {name: replace(group, Z=group.Z[rows]) for name, group in self.averaged.items()}
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, design=self.design.take(rows), averaged=averaged, weights=weights)

    @property
    def width(self) -> int:
        return self.draws.count * max(1, len(self.quantity.categories))

    @property
    def work(self) -> int:
        """The cost, as a number of values computed. An average over groups counts as about ten."""
        return int(self._copies()[0].sum()) * self.width * (10 if self.averaged and self.quantity.kind == "mean" else 1)

    def parameters(self, rows: Indices | slice) -> tuple[Design, Values, EffectDistribution]:
        part = self.take(rows)
        draws, design = with_new_levels(self.draws, part.design, self.seed)
        values = draws.values(design, self.quantity.dpars)
        return design, values, EffectDistribution.of(draws, part.averaged, values)

    @np.errstate(all="ignore")
    def of(self, rows: Indices | slice) -> Array:
        """The predictions for some rows: (rows, categories or 1, draws)."""
        model, quantity = self.draws.model, self.quantity
        design, values, over_groups = self.parameters(rows)
        response = as_columns(design.response)

        def outside(at: Values) -> Array:
            return np.broadcast_to(~in_range(model.family, at), at.shape)

        def mean(at: Values) -> Array:
            result = at[quantity.dpar] if quantity.dpar else expected(model.family, response, at)
            return result.swapaxes(-1, -2) if quantity.categories else result[..., None, :]

        can_escape = any(model.family.parameter(name).can_escape(link) for name, link in values.links.items())
        if quantity.kind == "linear":
            result = np.stack([values.linear[dpar] for dpar in quantity.dpars], axis=1)
        elif quantity.kind == "response":
            y = simulate(model.family, response, over_groups.draw(values, self.rng), self.rng)
            result = model.family.response_type.as_numbers(y)[:, None]
            self.out_of_range += float(np.isnan(result).sum())
        else:
            result = over_groups.average(mean, values)
            self.out_of_range += float(over_groups.average(outside, values).sum()) if can_escape else 0
        return np.broadcast_to(result, (design.rows, *result.shape[1:]))

    def each(self) -> Iterator[Array]:
        return (self.of(rows) for rows in blocks(self.design.rows, self.width))

    def totals(self, parts: Indices, *, mean: bool, of: Callable[[Array], Array] = np.asarray) -> Iterator[Array]:
        """Sum a function of the rows within each part, in order. `parts` numbers them from 0, with none left out."""
        order, (copies, weights), carried = np.argsort(parts, kind="stable"), self._copies(), np.zeros(())
        ends, sizes = np.cumsum(copies[order]), np.bincount(parts, self.weights)
        for block in blocks(int(ends[-1]), self.width):
            rows = order[np.searchsorted(ends, np.arange(block.start, block.stop), side="right")]
            present, starts = np.unique(parts[rows], return_index=True)
            values = of(self.of(rows))
            if self.weights is not None:
                values = np.where(weights[rows, None, None] > 0, values, 0) * weights[rows, None, None]
            sums = np.array([piece.sum(axis=0) for piece in np.split(values, starts[1:])])
            sums[0] += carried
            if block.stop < ends[-1] and parts[order[np.searchsorted(ends, block.stop, side="right")]] == present[-1]:
                carried, sums, present = sums[-1], sums[:-1], present[:-1]
            else:
                carried = np.zeros(())
            yield sums / np.where(sizes[present] > 0, sizes[present], np.nan)[:, None, None] if mean else sums

    def _copies(self) -> tuple[Indices, Array]:
        """How often each row is predicted for a total, and the weight of each copy. Each case has its own response."""
        once = np.ones(self.design.rows, dtype=int)
        if self.weights is None or self.quantity.kind != "response":
            return once, np.ones(len(once)) if self.weights is None else self.weights
        cases, weights = equal_cases(self.weights)
        return np.maximum(cases, once), weights

    def notices(self) -> list[Notice]:
        quantity = self.quantity
        scale = scale_notices(quantity.model) if quantity.is_of_response and not quantity.categories else []
        if not (outside := round(self.out_of_range)):
            return scale
        fate = "are left out" if quantity.kind == "response" else "are kept wherever they give a number"
        message = (
            f"In {count(outside, 'draw')} of {self._copies()[0].sum() * self.draws.count:,} over all rows, a "
            f"parameter is outside the range that the {self.draws.model.family.name} family allows. They {fate}. A "
            "log or logit link cannot leave the range."
        )
        return [Notice(code="out_of_range", message=message), *scale]
