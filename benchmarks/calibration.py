"""Simulation-based calibration (Talts et al. 2018) of the whole path from a formula to its draws.

    python benchmarks/calibration.py [SCENARIO ...] [--fits N] [--plot FILE.png]

Parameters are drawn from the priors, a response from them, and the model is built and fitted afresh. If the posterior
is right, the rank of each true value among its draws is uniform. The last scenario has one Jacobian term taken out of
its program, and must fail.
"""

import argparse
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import vl_convert
from scipy import stats

from stanchion.errors import DataError
from stanchion.model.build import build_model
from stanchion.model.draws import Draws
from stanchion.model.families import FAMILIES
from stanchion.model.families.additions.trials import TRIALS
from stanchion.model.families.base import Options
from stanchion.model.likelihood import log_likelihood, simulate
from stanchion.model.response_types.binary import Binary
from stanchion.model.response_types.ordered import Ordered
from stanchion.model.response_types.unordered import Unordered
from stanchion.schemas.model import ModelRequest
from stanchion.schemas.sampling import Sampler
from stanchion.stan_models.fit import Machine, fit_model
from stanchion.stan_models.prior_draws import prior_draws
from stanchion.stan_models.programs.choice import Parameterisation, tuned_parameterisation
from stanchion.tables.read import from_columns

ROWS = 48
LEVEL = 0.01  # the chance that a right sampler fails in any one of the scenarios that are run
BROKEN = "jacobian removed"
# None may follow the data, as defaults do, or the ranks would not be uniform.
PRIORS = {
    "b": "normal(0, 0.5)", "Intercept": "normal(0.5, 0.5)", "sd": "normal(0, 0.5)", "cor": "lkj(2)",
    "sigma": "gamma(4, 6)", "shape": "gamma(8, 2)", "phi": "gamma(8, 1)", "nu": "gamma(4, 0.5)", "beta": "gamma(4, 4)",
    "ndt": "gamma(4, 4)", "zi": "beta(2, 6)", "hu": "beta(2, 6)",
}  # fmt: skip


@dataclass(frozen=True)
class Scenario:
    formula: str
    family: str = "gaussian"
    sigma: str | None = None  # a second formula
    sd: str = PRIORS["sd"]


SCENARIOS = {name: Scenario("x + (1 | g)", name) for name in FAMILIES} | {
    "correlated": Scenario("x + (x + w | g)"),
    "correlated counts": Scenario("x + (x | g)", "poisson"),
    "crossed": Scenario("x + (1 | g) + (1 | item)"),
    "nested": Scenario("x + (1 | few/g)"),
    "nested binary": Scenario("x + (1 | few/g)", "bernoulli"),
    "distributional": Scenario("x + (1 |a| g)", sigma="sigma ~ w + (1 |a| g)"),
    "three groups": Scenario("x + (1 | few)", "poisson"),
    "sds near zero": Scenario("x + (x || g)", "poisson", sd="normal(0, 0.03)"),
    BROKEN: Scenario("x + (1 | g)", "poisson"),
}
CATEGORIES = {Binary: 2, Unordered: 3, Ordered: 4}


def request_of(scenario: Scenario) -> ModelRequest:
    family = FAMILIES[scenario.family]
    labels = list("0123"[: CATEGORIES.get(type(family.response_type), 0)])
    parameters = family(family.links()[0], Options(tuple(labels))).parameters
    dpars = [p.name if p.name != "mu" else None for p in parameters if p.main] + ["sigma"] * bool(scenario.sigma)
    texts = (
        PRIORS | {"sd": scenario.sd} | ({"Intercept": "normal(0, 1.5)"} if any(p.threshold for p in parameters) else {})
    )
    priors = [
        {"prior": texts[kind], "class": kind, "dpar": dpar} for dpar in dpars for kind in ("b", "Intercept", "sd")
    ]
    priors += [{"prior": texts[p.name], "class": p.name} for p in parameters if p.name in texts.keys() - set(dpars)]
    priors += [{"prior": texts["cor"], "class": "cor"}] * bool(re.search(r"[xw] \| |\|a\|", scenario.formula))
    response = "y | trials(n)" if TRIALS in family.additions else "y"
    return ModelRequest(
        formula=[f"{response} ~ {scenario.formula}", *filter(None, [scenario.sigma])],
        family=scenario.family,
        link="log" if family.links()[0].name in ("inverse", "1/mu^2") else None,  # which keeps the mean positive
        priors=priors,
        factors={"y": {"levels": labels}} if labels else {},
    )


def columns_of(scenario: Scenario) -> dict[str, np.ndarray]:
    """The predictors, and a response that only serves to build the model whose priors are drawn from."""
    rng, family = np.random.default_rng(0), FAMILIES[scenario.family]
    g = np.r_[np.arange(8), rng.integers(0, 8, ROWS - 8)]
    y = np.arange(ROWS) % CATEGORIES.get(type(family.response_type), 4)
    if not family.support.discrete:  # large, or it would cut the prior of an ndt short
        y = (y + 1) / 5 if family.support.upper == 1 else y + 1000
    x, w = rng.normal(size=(2, ROWS))
    return {"y": y, "n": np.full(ROWS, 8), "x": x + 1, "w": w, "g": g, "few": g % 3, "item": np.arange(ROWS) % 5}


def without_a_jacobian(*arguments, **options) -> Parameterisation:
    target = tuned_parameterisation(*arguments, **options)
    code, removed = re.subn(r"log_weight \+= sum\(t_sd_1\);", "", target.program.code)
    assert removed == 1
    return replace(target, program=replace(target.program, code=code))


def quantities(draws: Draws, design) -> dict[str, np.ndarray]:
    """The summary's parameters, an effect of each grouping, and the log-likelihood, which sees them all together."""
    model = draws.model
    named = zip(model.parameter_names, draws.population, strict=True)
    rows = log_likelihood(model.family, design.response.map(lambda a: a[:, None]), draws.values(design))
    return (
        {name: values for name, values in named if not model.priors[name].is_constant}
        | {g.effect_name(0, 0): draws.effects[g.name][0, 0] for g in model.groupings}
        | {"log-likelihood": rows.sum(axis=0)}
    )


def one_fit(name: str, seed: int) -> dict[str, float] | None:
    """The ranks, as shares. None if the response is refused, which depends on it alone and so biases no rank."""
    scenario, rng = SCENARIOS[name], np.random.default_rng([seed, *name.encode()])
    request, columns = request_of(scenario), columns_of(scenario)
    blank = build_model(request, from_columns(columns))
    truth = prior_draws(blank.model, 1, 1, int(rng.integers(2**31)))
    y = simulate(blank.model.family, blank.design.response.map(lambda a: a[:, None]), truth.values(blank.design), rng)
    columns["y"] = y[:, 0].astype(int if blank.model.family.support.discrete else float)
    try:
        built = build_model(request, from_columns(columns))
    except DataError:
        return None
    sampler = Sampler(chains=1, draws=200, thin=2, warmup=200, adapt_delta=0.9, max_treedepth=10, seed=seed)
    with (
        patch("stanchion.stan_models.fit.tuned_parameterisation", without_a_jacobian)
        if name == BROKEN
        else nullcontext()
    ):
        draws = fit_model(built.model, built.design, sampler, Machine(Path())).draws
    true, drawn = quantities(truth, built.design), quantities(draws, built.design)
    return {key: ((drawn[key] < true[key]).sum() + rng.random()) / (draws.count + 1) for key in true}


def plot(ranks: dict[str, dict[str, np.ndarray]], path: Path) -> None:
    grid = np.linspace(0, 1, 41)
    rows = [
        {"scenario": name, "quantity": key, "rank": at, "excess": float(np.mean(values <= at) - at),
         "band": 2.58 * float(np.sqrt(at * (1 - at) / len(values)))}
        for name, scenario in ranks.items() for key, values in scenario.items() for at in grid
    ]  # fmt: skip
    x = {"field": "rank", "type": "quantitative", "title": "Rank of the true value", "axis": {"values": [0, 0.5, 1]}}
    y = {"type": "quantitative", "title": "Excess", "scale": {"domain": [-0.3, 0.3], "clamp": True}}
    band = {
        "mark": {"type": "area", "color": "#dddddd"},
        "transform": [{"filter": "datum.quantity == 'log-likelihood'"}, {"calculate": "-datum.band", "as": "low"}],
        "encoding": {"x": x, "y": y | {"field": "band"}, "y2": {"field": "low"}},
    }
    lines = {
        "mark": {"type": "line", "strokeWidth": 0.8, "color": "#0072b2"},
        "encoding": {"x": x, "y": y | {"field": "excess"}, "detail": {"field": "quantity"}},
    }
    chart = {
        "data": {"values": rows},
        "facet": {"field": "scenario", "sort": list(ranks), "title": None},
        "columns": 6,
        "spec": {"width": 130, "height": 80, "layer": [band, lines]},
        "config": {"axis": {"grid": False}},
    }
    path.write_bytes(vl_convert.vegalite_to_png(chart, scale=1.5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--fits", type=int, default=200)
    parser.add_argument("--processes", type=int)
    parser.add_argument("--plot", type=Path)
    options, ranks, wrong = parser.parse_args(), {}, []
    with ProcessPoolExecutor(options.processes) as pool:
        for name in options.scenarios:
            fits = [fit for fit in pool.map(partial(one_fit, name), range(options.fits), chunksize=10) if fit]
            ranks[name] = {key: np.array([fit[key] for fit in fits]) for key in fits[0]}
            tests = {key: stats.kstest(values, "uniform").pvalue for key, values in ranks[name].items()}
            worst = min(tests, key=tests.get)
            passed = tests[worst] * len(tests) * len(options.scenarios) > LEVEL
            print(
                f"{name:27} {len(fits)} fits, least p {tests[worst]:.2g} ({worst}): {'passes' if passed else 'FAILS'}",
                flush=True,
            )
            wrong += [name] if passed == (name == BROKEN) else []
    if options.plot:
        plot(ranks, options.plot)
    sys.exit(f"Not as it should be: {', '.join(wrong)}" if wrong else 0)


if __name__ == "__main__":
    main()
