"""Store a home and its answers, with the code that is installed: `python tests/migrations/released/store.py NAME`.

The answers are keyed by path, and those of a POST by the path, a space and the body. Delete from them any answer that
a later release changes on purpose.
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np

from stanchion.api.server import running
from stanchion.settings import Settings

SAMPLER = {"seed": 1, "chains": 2, "draws": 100}
NEW_ROWS = [
    {"site": "s1", "arm": "a", "dose": "low", "x": -0.4, "z": 0.3, "year": 2013, "n": 20},
    {"site": "s4", "arm": "b", "dose": "high", "x": 2.9, "z": 1.4, "year": 2021, "n": 7},
]
FITS = {
    "ordinal": {
        "formula": "grade ~ x + arm + dose + (1 | site)",
        "family": "cumulative",
        "factors": {"grade": {"levels": ["poor", "fair", "good"]}, "dose": {"contrasts": "sum"}},
    },
    "categorical": {"formula": "choice ~ x + arm", "family": "categorical"},
    "distributional": {"formula": ["y ~ x + arm + (1 |s| site)", "sigma ~ arm + (1 |s| site)"]},
    "cells": {"formula": "hits | trials(n) ~ x + arm + (1 | site:arm)", "family": "binomial"},
    "curves": {"formula": "y ~ poly(x, 2) + ns(z, df = 3) + arm"},
    "merged": {
        "formula": "count ~ dose + arm + scale(x) + offset(log(n))",
        "family": "negbinomial",
        "factors": {"dose": {"merge": {"some": ["mid", "high"]}, "levels": ["low", "some"]}},
    },
    "censored": {"formula": "time | cens(lost) + trunc(lb = 0.2) ~ x + arm", "family": "lognormal"},
    "constant": {
        "formula": "y ~ x + arm",
        "family": "student",
        "priors": [
            {"prior": "constant(0.5)", "coef": "x"},
            {"prior": "constant(4)", "class": "nu"},
            {"prior": "normal(0, 1)", "coef": "armb", "lb": 0},
        ],
    },
    "prior": {"formula": "y ~ x + arm + (x | site)", "prior_only": True},
    "uncentred": {"formula": "y ~ z + arm + (z | site)"},
}
QUEUED = {
    "queued": {"formula": "trend ~ arm * year"},
    "queued prior": {"formula": "trend ~ year + (year | site)", "prior_only": True, "sampler": {"seed": 1}},
}


def simulate(seed):
    """Six sites of 12 rows, with a response for each kind of model and one gap."""
    rng = np.random.default_rng(seed)
    rows = []
    for site in range(6):
        level, slope = rng.normal(0, 0.8), rng.normal(0, 0.3)
        for i in range(12):
            x, z, n, year = rng.normal(), rng.uniform(0.1, 3), int(rng.integers(5, 30)), 2010 + i
            eta = 0.5 * x + 0.6 * (i % 2) + level
            time = 0.2 + rng.lognormal(0.5 * eta, 0.5)
            row = {"site": f"s{site}", "arm": "ab"[i % 2], "dose": ("low", "mid", "high")[i % 3], "year": year}
            row |= {"x": x, "z": z, "n": n, "y": eta + slope * z + rng.normal(0, 0.6)}
            row |= {"trend": level + (i % 2) * (year - 2015) + rng.normal(), "time": min(time, 2.5)}
            row |= {"lost": "right" if time > 2.5 else "none", "count": int(rng.poisson(n * np.exp(eta - 1)))}
            row |= {"hits": int(rng.binomial(n, 1 / (1 + np.exp(-eta))))}
            row |= {"grade": ("poor", "fair", "good")[np.digitize(eta + rng.logistic(), [-0.5, 1])]}
            row |= {"choice": ("bus", "car", "walk")[np.argmax(rng.gumbel([0, eta, -eta]))]}
            rows.append(row | {"x": None} if (site, i) == (2, 5) else row)
    cells = ([f"{v:.3f}" if isinstance(v, float) else "" if v is None else str(v) for v in r.values()] for r in rows)
    return "\n".join(",".join(line) for line in [list(rows[0]), *cells]).encode()


def send(api, path, body=None):
    reply = api.get(path) if body is None else api.post(path, json=body)
    assert reply.is_success, reply.text
    return reply.json()


def finish(api, path, body):
    job = send(api, f"{path}?wait=500", body)
    assert job["status"] == "succeeded", job
    return job["id"]


def questions(fit, formula):
    """The paths and bodies of what is asked of each finished fit."""
    yield from ((f"/v1/fits/{fit}{part}", None) for part in ("", "/summary", "/priors", "/diagnostics"))
    yield f"/v1/fits/{fit}/predictions", {"data": NEW_ROWS}
    yield f"/v1/fits/{fit}/predictions", {"data": NEW_ROWS, "kind": "response"}
    yield f"/v1/fits/{fit}/marginal-means", {"by": ["arm"]}
    if "site" in str(formula):
        unseen = [{**NEW_ROWS[0], "site": "new"}]
        yield from ((f"/v1/fits/{fit}/{part}", None) for part in ("ranef", "coef"))
        yield f"/v1/fits/{fit}/predictions", {"data": unseen, "new_levels": "draw"}
        yield f"/v1/fits/{fit}/predictions", {"data": unseen, "groups": "marginal"}


def run_jobs(api, first, second):
    """Run every job that the home holds finished, and return what to ask about them."""
    base = {"dataset": first, "sampler": SAMPLER}
    fits = {name: finish(api, "/v1/fits", {**base, "name": name, **request}) for name, request in FITS.items()}
    asked = [question for name, fit in fits.items() for question in questions(fit, FITS[name]["formula"])]
    asked.append((f"/v1/fits/{fits['ordinal']}/marginal-means", {"by": ["dose"], "contrast": "pairwise"}))

    nightly = {"dataset": first, "formula": "y ~ arm", "alias": "nightly", "sampler": {"seed": 1, "draws": 400}}
    finish(api, "/v1/fits", nightly)
    finish(api, "/v1/fits/nightly/refit", {"dataset": second, "alias": "nightly"})
    assert len(send(api, "/v1/aliases/nightly")["history"]) == 2
    asked += [(path, None) for path in ("/v1/aliases/nightly", "/v1/fits/nightly", "/v1/fits/nightly/summary")]

    loo = f"/v1/fits/{fits['distributional']}/loo?wait=200&pointwise=true"
    assert send(api, loo)["rows"] and send(api, "/v1/jobs?kind=loo")["rows"], "Only a LOO that needs a job is stored."
    comparison = finish(api, "/v1/comparisons", {"fits": [fits["curves"], fits["constant"]]})
    methods = {"methods": ["ml", "bootstrap", "bayes"], "resamples": 20}
    intervals = finish(api, f"/v1/fits/{fits['curves']}/intervals", methods)
    asked += [(path, None) for path in (loo, f"/v1/comparisons/{comparison}", f"/v1/intervals/{intervals}")]
    return fits, asked


def fill(home):
    """Fill the home, and return its answers."""
    settings = Settings(home=home, shutdown_seconds=0, log_level="error")
    with running(settings) as service, httpx.Client(base_url=service.url, timeout=600) as api:
        datasets = [api.post("/v1/datasets", content=simulate(seed)).json()["id"] for seed in (1, 2)]
        fits, asked = run_jobs(api, *datasets)
    with running(settings, worker=False) as service, httpx.Client(base_url=service.url, timeout=600) as api:
        for name, request in QUEUED.items():
            fit = send(api, "/v1/fits", {"dataset": datasets[0], "name": name, "sampler": SAMPLER, **request})["id"]
            asked += [(f"/v1/fits/{fit}{part}", None) for part in ("", "/priors")]
        asked += [(f"/v1/datasets/{dataset}", None) for dataset in datasets]
        answers = {f"{path} {json.dumps(body)}" if body else path: send(api, path, body) for path, body in asked}
        # The program's text may be written anew. Its data show the stored contrasts and bases.
        for path in (f"/v1/fits/{fits[name]}/stan" for name in ("curves", "merged", "ordinal")):
            data = send(api, path)["data"]
            answers[path] = {"data": {name: data[name] for name in data if name.split("_")[0] in ("N", "X", "Y")}}
    return answers


if __name__ == "__main__":
    target = Path(__file__).with_name(sys.argv[1])
    with TemporaryDirectory() as folder:
        answers = fill(Path(folder))
        shutil.make_archive(str(target), "zip", folder)
    lines = (f"{json.dumps(question)}: {json.dumps(answer)}" for question, answer in answers.items())
    target.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
