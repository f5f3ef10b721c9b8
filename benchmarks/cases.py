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
        "gamma": lambda: (np.exp(eta) * rng.gamma(4, 0.25, rows)).round(4),
        "cumulative": lambda: 1 + np.digitize(eta + rng.logistic(size=rows), [-1.5, -0.5, 0.5, 1.5]),
    }
    return pl.DataFrame({"y": draw[family](), **columns})


def shape(family: str, rows: int, sds: dict[str, tuple[int, float]], intercept: float = 0, slopes: int = 1) -> Case:
    terms = [f"x{p + 1}" for p in range(slopes)] + [f"(1 | {name})" for name in sds]
    table = partial(simulated, family, rows, sds, intercept, slopes)
    return Case(table, [f"y ~ {' + '.join(terms)}"], family, "log" if family == "gamma" else None)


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
SHAPES = {  # kept out of tuning: when one has been tuned on, replace it
    "few-groups": shape("bernoulli", 420, {"a": (5, 0.8)}),
    "sd-near-zero": shape("poisson", 640, {"a": (32, 0.02)}, intercept=0.5),
    "partly-crossed": shape("gaussian", 2500, {"a": (120, 0.6), "b": (30, 0.5)}, slopes=2),
    "three-levels": shape("bernoulli", 2100, {"inner": (300, 0.6), "middle": (50, 0.5), "outer": (10, 0.7)}),
    "hundred-slopes": shape("poisson", 1600, {"a": (40, 0.4)}, intercept=1, slopes=100),
    "sparse-binary": shape("bernoulli", 3200, {"a": (320, 1)}, intercept=-3.2, slopes=2),
    "overdispersed": shape("negbinomial", 1300, {"a": (45, 0.6)}, intercept=1.5, slopes=2),
    "skewed": shape("gamma", 1050, {"a": (35, 0.4)}, intercept=2, slopes=2),
    "heavy-tails": shape("student", 950, {"a": (38, 0.6)}, slopes=3),
    "ratings": shape("cumulative", 880, {"a": (44, 1)}, slopes=3),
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
    "million-gaussian": shape("gaussian", 1_000_000, {"a": (20_100, 0.7)}, slopes=2),
    "million-binary": shape("bernoulli", 1_000_000, {"a": (20_100, 0.7)}, slopes=2),
}
CASES = CLASSIC | SHAPES | LONG
