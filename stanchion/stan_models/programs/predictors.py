"""Linear predictors in Stan, from `b_<dpar>` and the group effects `r_<grouping>_<effect>`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.model.design import Design, GroupDesign
from stanchion.model.grouping import Grouping
from stanchion.model.predictor import Predictor
from stanchion.model.spec import Model
from stanchion.model.stan_writer import TRANSFORMED, StanWriter, vector
from stanchion.model.terms.base import Penalty

POPULATION = 0  # a part of a predictor is X b, or the effects of a grouping, by its number from 1
WORTHWHILE = 1 / 8  # the share of rows that are distinct, below which parts are worked out on those alone
LONG_LEVEL = 25  # rows, from which a level is worth a product of its own


@dataclass(frozen=True)
class Linear:
    """A linear predictor in the two parts that Stan's fused likelihoods take: X b, and the rest.

    In the rest, `{0}` follows each datum that has an element for each row.
    """

    X: str | None
    b: str
    rest: list[str]

    def at(self, index: str) -> str:
        """In the rows that an index such as `[3:9]` picks, or in all."""
        parts = [f"{self.X}{{0}} * {self.b}", *self.rest] if self.X else self.rest
        return (" + ".join(parts) or "rep_vector(0, N){0}").format(index)

    @property
    def regression(self) -> str | None:
        return f"{self.X}, {' + '.join(self.rest).format('') or '0'}, {self.b}" if self.X else None


def equal_rows(columns: Sequence[Array]) -> tuple[Indices, Indices]:
    """The first of each set of equal rows, and each row's set."""
    keys = np.ascontiguousarray(np.column_stack([np.zeros(len(columns[0])), *columns]))
    _, first, cell = np.unique(keys.view(f"V{keys[0].nbytes}").ravel(), return_index=True, return_inverse=True)
    return first, cell


def linear_predictor(stan: StanWriter, model: Model, predictor: Predictor, design: Design, *, share: bool) -> Linear:
    """With `share`, parts that many rows have in common are worked out once for them all."""
    name, rest = model.stan_name(predictor.dpar), []
    if predictor.joint:
        centre, root = predictor.from_standard
        b = f"{stan.data(f'prior_root_{name}', root, note='a root of the prior covariance')} * z_{name}"
        b = f"{stan.data(f'prior_mean_{name}', centre)} + {b}" if centre.any() else b
        stan.add(TRANSFORMED, f"vector[{len(root)}] b_{name} = {b};  // the coefficients of {name}")
    columns = {POPULATION: design.X[predictor.dpar][:, : len(predictor.coefficients)]} if predictor.coefficients else {}
    for g, grouping in enumerate(model.groupings, 1):
        group = design.groups[grouping.name]
        if own := [k for k, effect in enumerate(grouping.effects) if effect.dpar == predictor.dpar]:
            columns[g] = np.column_stack([group.index, group.Z[:, own]])
    left = list(columns)
    for n, parts in enumerate(_shared_parts(columns) if share else [], 1):
        first, cell = equal_rows([columns[part] for part in parts])
        tag = f"_{name}_{n}"
        distinct = _sum(stan, model, predictor, design.take(first), parts, tag, share)
        stan.add("model", f"vector[N{tag}] part{tag} = {distinct.at('')};")
        rest.append(f"part{tag}[{stan.data(f'cell{tag}', cell + 1, 'N')}{{0}}]")
        left = [part for part in left if part not in parts]
    direct = _sum(stan, model, predictor, design, left, "", share)
    for n, (piece, span) in enumerate(predictor.pieces, 1):
        value = piece.key if isinstance(piece, Penalty) else piece.stan(*(block.key for block in piece.blocks))
        basis, width = design.X[predictor.dpar][:, span], span.stop - span.start
        note = f"the {'penalised ' * isinstance(piece, Penalty)}columns of a term of {name}"
        rest.append(f"{stan.data(f'X_{name}_term{n}', basis, 'N', width, note=note)}{{0}} * ({value})")
    if predictor.dpar in design.offsets:
        rest.append(stan.data(f"offset_{name}", design.offsets[predictor.dpar], "N", note=f"added to {name}") + "{0}")
    return Linear(direct.X, direct.b, direct.rest + rest)


def _shared_parts(columns: dict[int, Array]) -> list[list[int]]:
    """Sets of parts that have few distinct rows between them, and more to work out than one level's one effect."""
    sets: list[list[int]] = []

    def few(parts: list[int]) -> bool:
        first, cell = equal_rows([columns[part] for part in parts])
        return len(first) <= WORTHWHILE * len(cell)

    for part in filter(lambda part: few([part]), reversed(columns)):
        if joined := next((parts for parts in sets if few([*parts, part])), None):
            joined.append(part)
        else:
            sets.append([part])
    return [parts for parts in sets if len(parts) > 1 or (parts != [POPULATION] and columns[parts[0]].shape[1] > 2)]


def _sum(
    stan: StanWriter, model: Model, predictor: Predictor, design: Design, parts: list[int], tag: str, share: bool
) -> Linear:
    """With `share`, a column of X that is the same throughout each level is added to the levels' intercepts."""
    name, rows, rest = model.stan_name(predictor.dpar), stan.data(f"N{tag}", design.rows), []
    X = predictor.centred(design.X[predictor.dpar]) if POPULATION in parts else np.empty((design.rows, 0))
    left = np.arange(X.shape[1])
    for g in sorted(set(parts) - {POPULATION}):
        grouping = model.groupings[g - 1]
        group = design.groups[grouping.name]
        effects = [k for k, effect in enumerate(grouping.effects) if effect.dpar == predictor.dpar]
        if share and len(effects) >= 3 and design.rows >= LONG_LEVEL * len(grouping.levels):
            rest.append(_by_level(stan, f"{name}_of_{g}{tag}", g, effects, group))
            continue
        level = (
            stan.data(f"level_{g}{tag}", group.index + 1, rows, note=f"each row's level of grouping factor {g}") + "{0}"
        )
        for k, z in ((k + 1, group.Z[:, k]) for k in effects):
            if (z != 1).any():
                note = f"the column of effect {k}" + ", made orthogonal to the others" * _is_orthogonal(grouping, k - 1)
                rest.append(f"r_{g}_{k}[{level}] .* {stan.data(f'Z_{g}_{k}{tag}', z, rows, note=note)}{{0}}")
                continue
            by_level = np.zeros((len(grouping.levels), len(left)))
            by_level[group.index] = X[:, left]
            steady = (by_level[group.index] == X[:, left]).all(axis=0) & (share and 2 * len(by_level) <= design.rows)
            if not steady.any():
                rest.append(f"r_{g}_{k}[{level}]")
                continue
            own = f"{name}_at_{g}{tag}"
            b = f"b_{name}[{stan.data(f'columns_{own}', left[steady] + 1)}]"
            shift = f"{stan.data(f'X_{own}', by_level[:, steady])} * {b}"
            stan.add("model", f"vector[{len(by_level)}] part_{own} = r_{g}_{k} + {shift};")
            rest.append(f"part_{own}[{level}]")
            left = left[~steady]
    if not len(left):
        return Linear(None, "", rest)
    note = f"the design of {name}" + ", centred: an intercept is that at the means" * (predictor.means is not None)
    b = f"b_{name}" + (f"[{stan.data(f'columns_{name}{tag}', left + 1)}]" if len(left) < X.shape[1] else "")
    return Linear(stan.data(f"X{tag or '_' + name}", X[:, left], rows, len(left), note=note), b, rest)


def _is_orthogonal(grouping: Grouping, effect: int) -> bool:
    return any(block.basis and effect in block.members for block in grouping.blocks)


def _by_level(stan: StanWriter, name: str, g: int, effects: list[int], group: GroupDesign) -> str:
    """Each level's rows of Z times its effects, which takes half the time of looking each effect up for each row."""
    order = np.argsort(group.index, kind="stable")
    present, first = np.unique(group.index[order], return_index=True)
    Z, level = stan.data(f"Z_{name}", group.Z[order][:, effects]), stan.data(f"levels_{name}", present + 1)
    starts = stan.data(f"starts_{name}", np.r_[first, len(order)] + 1)
    span, own = f"{starts}[j]:{starts}[j + 1] - 1", vector([f"r_{g}_{k + 1}[{level}[j]]" for k in effects])
    stan.add(
        "model",
        f"vector[{len(order)}] part_{name};",
        f"for (j in 1:{len(present)}) part_{name}[{span}] = {Z}[{span}] * {own};",
    )
    if (order == np.arange(len(order))).all():
        return f"part_{name}{{0}}"
    return f"part_{name}[{stan.data(f'place_{name}', np.argsort(order) + 1)}{{0}}]"
