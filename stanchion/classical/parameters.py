"""The vector x over which a likelihood is maximised, and the model's parameters that it stands for.

x holds the system's b, then every effect's sd, then each block's angles. An sd may take either sign, so that 0 is an
ordinary point and no bound is needed.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import linalg

from stanchion.arrays import Array
from stanchion.classical import angles
from stanchion.model.design import Design
from stanchion.model.prior_scale import independent
from stanchion.model.spec import Model
from stanchion.model.submodel import Scalar
from stanchion.model.system import System


def without_bounds(model: Model, design: Design) -> Model:
    """The model without the bounds of its priors, which are no part of a likelihood.

    The family's own ranges and any constants stay. The parameters are those that are reported, whatever scale their
    priors are on.
    """

    def widened(scalar: Scalar) -> Scalar:
        if scalar.prior.is_constant:
            return scalar
        parameter, default = (
            model.family.parameter(scalar.dpar),
            model.family.default_prior(scalar.dpar, design.response),
        )
        upper = parameter.upper if default.upper is None else default.upper
        return replace(scalar, prior=replace(default, lower=parameter.lower, upper=upper))

    return replace(independent(model), scalars=tuple(map(widened, model.scalars)))


class ParameterVector:
    """The layout of x. `leading` names a correlation that is to be the cosine of its block's first angle.

    With a `transform`, the sds and angles are those of orthogonalised effects, which it turns into the model's.
    """

    def __init__(self, system: System, leading: str | None = None, transform: Array | None = None) -> None:
        self.system, self.model = system, system.model
        self.effects = [effect for grouping in self.model.groupings for effect in grouping.effects]
        self.transform = np.eye(len(self.effects)) if transform is None else transform
        self.b = slice(0, len(system.free))
        self.sds = slice(self.b.stop, self.b.stop + len(self.effects))
        self.size = self.sds.stop
        self.blocks: list[tuple[list[int], slice]] = []  # the members, by their places among all effects; the angles
        self.pairs: dict[str, tuple[int, int]] = {}  # each correlation's effects
        first = 0
        for grouping in self.model.groupings:
            for block in grouping.blocks:
                pairs = {name: (first + a, first + b) for name, (a, b) in zip(block.names, block.pairs, strict=True)}
                members = dict.fromkeys([*pairs.get(leading or "", ()), *(first + m for m in block.members)])
                self.blocks.append((list(members), slice(self.size, self.size + len(pairs))))
                self.size += len(pairs)
                self.pairs |= pairs
            first += len(grouping.effects)

    def correlation_root(self, x: Array) -> tuple[Array, Array]:
        """L, where L L' holds the correlations of all effects; and its derivative by each angle."""
        root = np.eye(len(self.effects))
        derivatives = np.zeros((self.size - self.sds.stop, *root.shape))
        for members, span in self.blocks:
            rows, own = np.array(members)[:, None], derivatives[span.start - self.sds.stop : span.stop - self.sds.stop]
            root[rows, members], own[:, rows, members] = angles.factor(x[span], len(members))
        return root, derivatives

    def own_root(self, x: Array) -> Array:
        """A root of the covariance of the effects, before any transform."""
        return x[self.sds, None] * self.correlation_root(x)[0]

    def root(self, x: Array) -> Array:
        """A root of the covariance of the model's effects."""
        result: Array = self.transform @ self.own_root(x)
        return result

    def is_transformed(self, members: Sequence[int]) -> bool:
        return not np.array_equal(self.transform[list(members)], np.eye(len(self.effects))[list(members)])

    def point(self, b: Array, root: Array) -> Array:
        """The x with this b and, before any transform, the covariance `root @ root.T`."""
        blocks = [angles.of_factor(root[members]) for members, _ in self.blocks]
        return np.concatenate([b, np.linalg.norm(root, axis=1), *blocks])

    def values(self, x: Array) -> Array:
        """The model's parameters at x, in the order of its `parameter_names`."""
        model, system = self.model, self.system
        named = {name: prior.arguments[0] for name, prior in model.priors.items() if prior.is_constant}
        named |= {part.name: value for part, value in zip(system.free, x[self.b], strict=True)}
        scalars = system.values(np.array([[x[span].sum()] for span in system.spans])).linear
        named |= {scalar.name: scalars[scalar.dpar].item() for scalar in system.scalars}
        named = {
            name: value.item() for name, value in model.uncentred({n: np.array(v) for n, v in named.items()}).items()
        }
        sds = np.linalg.norm(root := self.root(x), axis=1)
        named |= {effect.sd_name: sd for effect, sd in zip(self.effects, sds, strict=True)}
        root = root / np.where(sds > 0, sds, 1)[:, None]
        named |= {name: np.clip(root[a] @ root[b], -1, 1) for name, (a, b) in self.pairs.items()}
        return np.array([named[name] for name in model.parameter_names], dtype=float)

    @cached_property
    def population_units(self) -> Array:
        """Steps in b, as columns, each of which moves a linear predictor by about its typical spread."""
        blocks = []
        for X, spread in zip(self.system.X, self.system.typical[1], strict=True):
            norms = np.linalg.norm(X, axis=0)
            blocks.append(np.linalg.inv(np.linalg.qr(X / norms, mode="r")) / norms[:, None] * spread * np.sqrt(len(X)))
        units: Array = linalg.block_diag(*blocks)
        return units

    def units(self, start: Array) -> Array:
        """Columns of large steps in x, one for each coordinate that is not constant."""
        sizes = np.concatenate([start[self.sds], np.ones(self.size - self.sds.stop)])
        constant = [self.sds.start + k for k, effect in enumerate(self.effects) if effect.prior.is_constant]
        units: Array = linalg.block_diag(self.population_units, np.diag(sizes))
        return np.delete(units, constant, axis=1)
