"""The models that the speed benchmarks fit, all with default priors: classic data sets, and simulated shapes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

SHARED = Path(__file__).resolve().parents[2] / "shared"


@dataclass(frozen=True)
class Case:
    table: Callable[[], pl.DataFrame]
    formulas: list[str]
    family: str = "gaussian"
    link: str | None = None

    @property
    def request(self) -> dict[str, object]:
        return {"formula": self.formulas, "family": self.family} | ({"link": self.link} if self.link else {})


def shared(name: str) -> Callable[[], pl.DataFrame]:
    return partial(pl.read_csv, SHARED / "data" / f"{name}.csv", infer_schema_length=None)


def simulated(
    family: str, rows: int, sds: dict[str, tuple[int, float]], intercept: float = 0, slopes: int = 1
) -> pl.DataFrame:
    """Unbalanced groups, given as name: (levels, sd). `inner`, `middle` and `outer` are nested, and `b` mostly follows
    `a`, so that the two are only partly crossed."""
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, slopes)) + 0.5 * rng.normal(size=(rows, 1))
    eta = intercept + X @ rng.normal(0, 0.4 / np.sqrt(slopes), slopes)
    columns = {f"x{p + 1}": X[:, p].round(3) for p in range(slopes)}
    place = rng.beta(1, 1.5, rows)
    for name, (levels, sd) in sds.items():
        position = (place + rng.normal(0, 0.1, rows)) % 1 if name == "b" else place
        index = (position * levels).astype(int)
        eta, columns[name] = eta + rng.normal(0, sd, levels)[index], np.char.add(name, index.astype(str))
    draw = {
        "gaussian": lambda: (eta + rng.normal(size=rows)).round(4),
        "student": lambda: (eta + rng.standard_t(4, rows)).round(4),
        "bernoulli": lambda: rng.binomial(1, expit(eta)),
        "poisson": lambda: rng.poisson(np.exp(eta)),
        "negbinomial": lambda: rng.poisson(np.exp(eta) * rng.gamma(2, 0.5, rows)),
        "cumulative": lambda: 1 + np.digitize(eta + rng.logistic(size=rows), [-1.5, -0.5, 0.5, 1.5]),
    }
    return pl.DataFrame({"y": draw[family](), **columns})


def shape(family: str, rows: int, sds: dict[str, tuple[int, float]], intercept: float = 0, slopes: int = 1) -> Case:
    terms = [f"x{p + 1}" for p in range(slopes)] + [f"(1 | {name})" for name in sds]
    return Case(partial(simulated, family, rows, sds, intercept, slopes), [f"y ~ {' + '.join(terms)}"], family)


RT = "cong * pred + (cong * pred | subj) + (cong | image) + (1 | word)"
FHCH = "stimulus * frequency + (stimulus | id) + (1 | item)"

CLASSIC = {
    "absence-3": Case(shared("absence"), ["presence | trials(total) ~ reminder + (reminder | researcher)"], "binomial"),
    "pastes": Case(shared("pastes"), ["strength ~ 1 + (1 | batch) + (1 | sample)"]),
    "sleepstudy": Case(shared("sleepstudy"), ["Reaction ~ Days + (Days | Subject)"]),
    "epilepsy": Case(shared("epilepsy"), ["count ~ zAge + zBase * Trt + (1 | patient)"], "poisson"),
    "mood": Case(shared("mood"), ["Mood ~ Time + (Time | id)"], "bernoulli"),
    "lexdec-shifted": Case(
        shared("lexdec"),
        [
            "rt ~ Frequency + NativeLanguage + (Frequency | Subject) + (1 | Word)",
            "sigma ~ NativeLanguage + (1 | Subject)",
        ],
        "shifted_lognormal",
    ),
    "mathachieve": Case(shared("mathachieve"), ["MathAch ~ SES + Minority + Sex + MEANSES + (SES | School)"]),
    "verbagg": Case(shared("verbagg"), ["r2 ~ Anger + Gender + btype + situ + (1 | id) + (1 | item)"], "bernoulli"),
}
SHAPES = {
    "few-groups": shape("gaussian", 120, {"a": (4, 1)}),
    "few-groups-counts": shape("poisson", 200, {"a": (5, 0.5)}, intercept=1),
    "sd-near-zero": shape("bernoulli", 1000, {"a": (40, 0.02)}),
    "partly-crossed": shape("gaussian", 3000, {"a": (150, 0.7), "b": (40, 0.4)}),
    "three-levels": shape("gaussian", 2400, {"inner": (600, 0.5), "middle": (60, 0.5), "outer": (12, 0.5)}),
    "hundred-slopes": shape("gaussian", 2000, {"a": (50, 0.5)}, slopes=100),
    "sparse-binary": shape("bernoulli", 4000, {"a": (400, 0.8)}, intercept=-3.5),
    "overdispersed": shape("negbinomial", 1500, {"a": (60, 0.5)}, intercept=1, slopes=3),
    "heavy-tails": shape("student", 1200, {"a": (50, 0.8)}, slopes=2),
    "ratings": shape("cumulative", 1100, {"a": (50, 0.8)}, slopes=2),
}
LONG = {
    "insteval": Case(shared("insteval"), ["y ~ service + (1 | s) + (1 | d)"]),
    "rt-gamma": Case(shared("rt"), [f"rt ~ {RT}"], "gamma", "identity"),
    "rt-shifted": Case(shared("rt"), [f"rt ~ {RT}", f"sigma ~ {RT}", f"ndt ~ {RT}"], "shifted_lognormal"),
    "fhch2010": Case(
        shared("fhch2010"),
        [f"rt ~ task * {FHCH}", "sigma ~ task + (1 | id)", "ndt ~ task + (1 | id)"],
        "shifted_lognormal",
    ),
    "million-gaussian": shape("gaussian", 1_000_000, {"a": (20_000, 0.7)}, slopes=2),
    "million-binary": shape("bernoulli", 1_000_000, {"a": (20_000, 0.7)}, slopes=2),
}
CASES = CLASSIC | SHAPES | LONG
