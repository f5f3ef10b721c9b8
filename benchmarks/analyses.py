"""Ordinary analyses, simulated: each has a table, a formula and the true coefficients of the response's formula.

An analysis is a plain regression, with or without groups, in one of the families, changed by the twist that its kind
names. Its seed decides all the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from stanchion.model.families import FAMILIES
from stanchion.model.families.additions.trials import TRIALS
from stanchion.model.families.base import Options, Values
from stanchion.model.response_types.binary import Binary
from stanchion.model.response_types.ordered import Ordered
from stanchion.model.response_types.unordered import Unordered

COMMON = ("gaussian", "gaussian", "bernoulli", "poisson", "binomial", "lognormal", "gamma", "negbinomial", "cumulative")
LOCATIONS = ("gaussian", "student", "exgaussian")  # whose responses have any units and origin
LOGNORMALS = ("lognormal", "shifted_lognormal", "hurdle_lognormal")


@dataclass
class Analysis:
    rng: np.random.Generator
    family: str
    rows: int
    groups: int  # 0 for none
    effect: float = 0.5  # the usual size of a coefficient, on the link's scale or in residual sds
    level: float = 0  # added to the family's usual intercept
    terms: str = "x + z + f"
    group_terms: str = "1"
    group_sd: float = 0.5
    additions: list[str] = field(default_factory=list)
    formulas: list[str] = field(default_factory=list)
    scalars: dict = field(default_factory=dict)  # of the family, where not the usual ones
    columns: dict = field(default_factory=dict)
    fixed: np.ndarray = None  # the population's part of the linear predictor, less any offset
    rest: np.ndarray | float = 0
    finish: Callable[[], None] = lambda: None  # runs once the response has been drawn
    truth: np.ndarray = None  # `fixed` in the response's units, with the intercept

    def lay_out(self):
        rng, n = self.rng, self.rows
        self.g = rng.permutation(np.arange(n) % max(self.groups, 1))
        self.x, self.z, self.f = *rng.normal(size=(2, n)), rng.permutation(np.arange(n) % 3)
        self.b = self.effect * rng.normal(size=5)

    def combine(self):
        b, self.columns = self.b, {"x": self.x, "z": self.z, "f": np.array(list("abc"))[self.f]} | self.columns
        self.fixed = b[0] * self.x + b[1] * self.z + np.array([0, b[2], b[3]])[self.f]
        if self.groups:
            self.columns["g"] = self.g
            self.rest = self.rest + self.rng.normal(0, self.group_sd, self.groups)[self.g]

    def between(self, low, high):
        """Evenly on the log scale."""
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def respond(self):
        name, rng = self.family, self.rng
        categories = {Binary: 2, Unordered: 3, Ordered: 4}.get(type(FAMILIES[name].response_type), 0)
        family = FAMILIES[name](FAMILIES[name].links()[0], Options(tuple("0123"[:categories])))
        unit, origin = 1.0, 0.0
        if name in LOCATIONS:
            unit = self.between(1e-3, 1e4)
            origin = unit * rng.choice([0, 10, -300])
        elif name == "inverse_gaussian":  # whose link, 1 / mu^2, must stay positive
            unit, origin = 0.01, 0.06
        elif name in LOGNORMALS or family.link.name == "log":
            origin = rng.uniform(0.7, 3) if family.support.discrete else rng.uniform(-4, 8)
        self.truth = origin + unit * (self.level + self.fixed)
        shape = self.between(1, 12) if "negbinomial" in name else self.between(0.7, 30 if name == "weibull" else 3000)
        linear = {
            "sigma": 0.5 if name in LOGNORMALS else unit, "beta": unit, "nu": 4, "zi": 0.25, "hu": 0.3, "disc": 1,
            "shape": 100 if name == "inverse_gaussian" else shape,
            "phi": self.between(5, 300), "ndt": np.exp(origin * (name in LOGNORMALS)),
        }  # fmt: skip
        linear |= dict(zip((p.name for p in family.parameters if p.threshold), (-1, 0.2, 1.3), strict=False))
        main = [p.name for p in family.parameters if p.main]
        linear |= {main[0]: self.truth + unit * self.rest} | dict.fromkeys(main[1:], 0.0)
        linear |= {key: value * (unit if key in ("sigma", "se") else 1) for key, value in self.scalars.items()}
        if TRIALS in family.additions:
            linear["trials"] = self.columns["n"] = rng.integers(5, rng.choice([10, 60, 500]), self.rows)
            self.additions.append("trials(n)")
        if "se" in linear:
            self.columns["se"] = linear["se"]
        used = [p.name for p in family.parameters] + ["trials", "se"]
        linear = {key: np.broadcast_to(1.0 * linear[key], self.rows) for key in used if key in linear}
        self.columns["y"] = family.draw(rng, Values(linear, dict.fromkeys(main, family.main_link)))
        if family.support.upper == 1 and not family.support.discrete:
            self.columns["y"] = np.clip(self.columns["y"], 1e-300, 1 - 1e-16)
        self.finish()

    @property
    def request(self):
        left = " | ".join(["y", *filter(None, [" + ".join(self.additions)])])
        groups = f" + ({self.group_terms} | g)" * bool(self.groups)
        return {"formula": [f"{left} ~ {self.terms}{groups}", *self.formulas], "family": self.family}


KINDS: dict[str, tuple[Callable[[Analysis], None], tuple[str, ...]]] = {}


def kind(*families):
    def register(twist):
        KINDS[twist.__name__.replace("_", " ")] = twist, families or COMMON
        return twist

    return register


def simulate(name: str, seed: int) -> Analysis:
    rng = np.random.default_rng([seed, *name.encode()])
    twist, families = KINDS[name]
    groups = int(rng.choice([0, rng.integers(8, 25)]))
    analysis = Analysis(rng, families[seed % len(families)], int(rng.integers(100, 400)), groups)
    twist(analysis)
    analysis.respond()
    return analysis


def plain(a: Analysis):
    a.lay_out()
    a.combine()


KINDS |= {name: (plain, (name,)) for name in FAMILIES}


@kind()
def small(a):
    a.rows, a.groups = (
        int(a.rng.integers(30, 50) if a.family in ("bernoulli", "cumulative") else a.rng.integers(9, 25)),
        0,
    )
    plain(a)


@kind()
def large(a):
    a.rows, a.groups = int(a.rng.integers(2000, 5000)), 4 * a.groups
    plain(a)


@kind()
def tiny_effects(a):
    a.effect, a.group_sd = 0.001, 0.01
    plain(a)


@kind("gaussian", "student", "bernoulli", "binomial", "lognormal", "gamma", "cumulative")
def huge_effects(a):
    a.effect = a.between(30, 3000) if a.family in LOCATIONS else 4
    a.rows *= 2
    plain(a)


@kind()
def skewed_predictor(a):
    """Such as an income or a dose: the effect is of the usual size among the bulk, and huge in the tail."""
    a.lay_out()
    a.x = a.rng.lognormal(
        0, 2 if a.family in ("gaussian", "bernoulli", "binomial", "cumulative", "poisson") else 1, a.rows
    )
    a.b[0] = -abs(a.b[0])
    a.combine()


@kind("gaussian", "student", "lognormal", "poisson")
def skewed_response(a):
    """One small cell lies far above all the rest."""
    a.rows, a.groups = int(a.rng.integers(15, 80)), 0
    a.lay_out()
    a.f = np.r_[[2] * 3, np.arange(a.rows - 3) % 2]
    a.b[3] = a.between(10, 1000) if a.family in LOCATIONS else a.rng.uniform(4, 9)
    a.combine()


@kind()
def collinear(a):
    a.lay_out()
    plain_z, gap = a.z, a.between(0.001, 0.1)
    a.columns["z"] = a.x + gap * plain_z
    a.combine()


def years(a):
    a.lay_out()
    a.columns["x"] = 2011 + a.rng.permutation(np.arange(a.rows) % 9)
    a.x = (a.columns["x"] - 2015) / 2.6
    a.combine()


@kind()
def years_in_an_interaction(a):
    years(a)
    a.terms, a.fixed = "f * x + z", a.fixed + a.b[4] * a.x * (a.f == 1)


@kind()
def years_in_a_polynomial(a):
    years(a)
    a.terms, a.fixed = "x + I(x^2) + z + f" + a.rng.choice(["", " + I(x^3)"]), a.fixed + a.b[4] * (a.x**2 - 1)


@kind()
def years_in_a_group_slope(a):
    a.groups = int(a.rng.integers(8, 25))
    years(a)
    a.group_terms, a.rest = "x", a.rest + a.rng.normal(0, 0.5, a.groups)[a.g] * a.x


@kind()
def few_groups(a):
    a.groups, a.group_sd = int(a.rng.integers(3, 6)), a.between(0.2, 4 if a.family == "gaussian" else 1.2)
    plain(a)


@kind("bernoulli", "poisson")
def rare_events(a):
    a.level, a.groups = -3.5 if a.family == "bernoulli" else -4.5, 0
    plain(a)


@kind("bernoulli", "binomial", "poisson", "cumulative")
def weights(a):
    """A table of counts, in which one row that counts for nothing is wild."""
    a.rows, a.groups = 5 * a.rows, 0
    a.lay_out()
    a.x, a.z = np.round(a.x), 1.0 * (a.z > 1)
    a.combine()
    a.additions.append("weights(w)")

    def tabulate():
        cases = np.column_stack([a.f, *(column for name, column in a.columns.items() if name != "f")])
        _, first, counts = np.unique(cases, axis=0, return_index=True, return_counts=True)
        first, slope = np.r_[first, 0], a.b[0]
        a.columns, a.truth = {name: column[first] for name, column in a.columns.items()}, a.truth[first]
        a.truth[-1] += slope * (9999 - a.columns["x"][-1])
        a.columns["x"][-1], a.columns["w"] = 9999, np.r_[counts, 0]

    a.finish = tabulate


@kind("gaussian")
def standard_errors(a):
    """A meta-analysis, half the time of studies that agree."""
    a.rows = a.groups = int(a.rng.choice([3, 4, 5, 8, 15, 40]))
    a.group_sd = a.rng.choice([0, 0, 0.5, 2])
    plain(a)
    a.terms, a.fixed = ("x", a.b[0] * a.x) if a.rows > 5 else ("1", np.zeros(a.rows))
    a.scalars, a.additions = {"sigma": 0, "se": a.rng.lognormal(0, 0.5, a.rows)}, ["se(se)"]


@kind("gaussian", "lognormal", "weibull", "exponential", "gamma")
def censoring(a):
    """Follow-up ends when between a tenth and four fifths of the cases have had their event."""
    plain(a)
    a.additions.append("cens(late)")
    a.scalars = {"shape": a.between(0.7, 8)}

    def censor():
        end = np.quantile(a.columns["y"], a.rng.uniform(0.1, 0.8))
        a.columns |= {"late": 1 * (a.columns["y"] > end), "y": np.minimum(a.columns["y"], end)}

    a.finish = censor


@kind("poisson", "negbinomial", "lognormal")
def offsets(a):
    a.level = -10
    a.columns["exposure"] = a.rng.lognormal(10, 1.5, a.rows)
    a.terms, a.rest = a.terms + " + offset(log(exposure))", np.log(a.columns["exposure"])
    plain(a)


@kind()
def no_intercept(a):
    years(a)
    a.terms = a.terms if a.family == "cumulative" else "0 + f + x + z"


@kind("gaussian")
def unequal_variances(a):
    plain(a)
    a.formulas, a.scalars = ["sigma ~ f + x"], {"sigma": np.exp(a.rng.normal(0, 1.5, 3)[a.f] + 0.3 * a.x)}
