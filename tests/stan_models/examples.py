"""Small models on one simulated, unbalanced table, between them using every part of the program generator."""

from functools import cache

import numpy as np

from stanchion.model.build import build_model
from stanchion.model.system import System
from stanchion.schemas.model import ModelRequest
from stanchion.stan_models.pilot.aggregation import aggregate
from stanchion.stan_models.pilot.scoring import run_pilot
from stanchion.stan_models.pilot.starts import pooled_start
from stanchion.stan_models.programs.choice import tuned_parameterisation
from stanchion.tables.read import from_columns


def prior(text, kind, **fields):
    return {"prior": text, "class": kind, **fields}


REQUESTS = {
    "regression": {"formula": "y ~ x + f"},
    "correlated": {"formula": "y ~ x + (x + w | school)", "priors": [prior("lkj(2.5)", "cor")]},
    "uncorrelated": {"formula": "y | weights(weight) ~ x + offset(w) + (x || school)"},
    "nested": {"formula": "y ~ x + (x | region) + (1 | school) + (x | room)"},
    "lognormal": {"formula": "time ~ 0 + (1 | school)", "family": "lognormal"},
    "bounded": {
        "formula": "y ~ x + w + f + (x | school)",
        "priors": [
            prior("normal(0, 2)", "b", coef="x", lb=0),
            prior("constant(0.3)", "b", coef="w"),
            prior("normal(0, 3)", "b", coef="fb", ub=4),
            prior("uniform(0.1, 9)", "sigma"),
            prior("constant(0.7)", "sd", group="school", coef="x"),
            prior("gamma(2, 1)", "sd", group="school", coef="Intercept", lb=0.05, ub=20),
        ],
    },
    "partly_given": {
        "formula": "y ~ 0 + f * x + w + (x + w | school)",
        "priors": [prior("normal(0, 2)", "b", coef="x", lb=0), prior("exponential(1)", "sd", group="school", coef="w")],
    },
    "crossed": {"formula": "count ~ x + (x | school) + (1 | item)", "family": "poisson"},
    "nested_counts": {"formula": "count ~ x + (1 | region/school) + (1 | item)", "family": "negbinomial"},
    "shared_rows": {"formula": ["y ~ f + (1 | region) + (0 + x | item)", "sigma ~ 1 + (1 | school)"]},
    "merged_bernoulli": {"formula": "yes ~ f + (1 | school)", "family": "bernoulli", "link": "probit"},
    "merged_binomial": {"formula": "count | trials(tries) ~ f + (1 | region)", "family": "binomial"},
    "merged_poisson": {"formula": "count ~ f + (1 | school)", "family": "poisson"},
    "distributional": {"formula": ["y ~ x + (x |s| school) + (1 | item)", "sigma ~ w + (1 |s| school)"]},
    "shifted": {"formula": ["time ~ x + (1 | school)", "ndt ~ 1 + (1 | school)"], "family": "shifted_lognormal"},
    "censored": {"formula": "time | cens(censored) + trunc(lb = 0.2) ~ x + (1 | school)", "family": "weibull"},
    "between_levels": {"formula": "yes ~ x + factor(region) + item + (1 | school) + (1 | item)", "family": "bernoulli"},
    "long_levels": {"formula": "yes ~ x + (x + w || region)", "family": "bernoulli"},
    "ordinal": {"formula": "rating ~ x + (1 | school)", "family": "cumulative"},
    "categorical": {"formula": "f ~ x + (1 | region)", "family": "categorical"},
    "too_wide_to_whiten": {"formula": "y ~ x + (0 + factor(rank) || region) + (1 | item)"},
    "four_correlated": {"formula": "y ~ x + (x + f | region)"},
    "smooth": {"formula": "y ~ f + s(x, k = 5)"},
    "smooths": {"formula": ["y ~ s(x, k = 5) + s(w, k = 4) + (1 | school)", "sigma ~ s(w, k = 4)"]},
    "monotonic": {
        "formula": "count ~ x + mo(rating) + (1 | school)",
        "family": "poisson",
        "priors": [prior("dirichlet(c(1, 2, 3))", "simo", coef="morating1")],
    },
    "monotonic_normal": {"formula": "y ~ mo(rating) + (x | school)"},
    "rescor": {"formula": "mvbind(y, w, time) | weights(weight) ~ x + (1 |p| school)"},
    "two_families": {
        "formula": ["rating ~ x + (1 |p| school)", "time | cens(censored) ~ mo(rating) + (1 |p| school)", "sigma ~ w"],
        "family": {"rating": "cumulative", "time": "lognormal"},
    },
}


@cache
def table(rows=90):
    rng = np.random.default_rng(7)
    room = np.r_[np.arange(11), rng.integers(0, 11, rows - 11)]
    school = np.array([0, 0, 1, 1, 1, 2, 3, 3, 4, 5, 5])[room]
    item, (x, w) = rng.integers(0, 4, rows), rng.normal(size=(2, rows))
    eta = 0.5 * x + rng.normal(0, 0.7, 6)[school] + rng.normal(0, 0.3, 4)[item]
    count = rng.poisson(np.exp(0.5 + eta / 2))
    return from_columns(
        {
            "room": room,
            "school": school,
            "region": np.array([0, 0, 1, 1, 1, 2])[school],
            "item": item,
            "x": x + 2,
            "w": w,
            "f": rng.choice(["a", "b", "c"], rows),
            "weight": rng.uniform(0.5, 2, rows),
            "y": 10 + eta + rng.normal(size=rows),
            "time": 0.3 + np.exp(eta / 2 + rng.normal(0, 0.4, rows)),
            "censored": rng.choice([0, 0, 0, 1, -1], rows),
            "count": count,
            "tries": count + rng.integers(1, 5, rows),
            "yes": (eta + rng.normal(size=rows) > 0).astype(int),
            "rank": np.arange(rows) % 25,
            "rating": 1 + np.digitize(eta + rng.logistic(size=rows), [-1, 0, 1.5]),
        }
    )


def build(request, data=None):
    built = build_model(ModelRequest(**request), data or table())
    return System(built.model, built.design)


@cache
def example(name):
    return build(REQUESTS[name])


def pilot_of(system):
    return run_pilot(system, pooled_start(system))


def tuned(system, *, merge=True, **options):
    return tuned_parameterisation(system, pilot_of(aggregate(system) if merge else system), **options)
