"""Every question of a fit, put to models with smooths, monotonic effects and several responses, against the truth."""

import numpy as np
import polars as pl
import pytest

from stanchion.services.plots import KINDS

ROWS, RHO, STEPS = 400, 0.6, np.array([0, 0.1, 1.5, 1.6])


def curve(year):
    return np.sin((year - 1990) / 5)


def simulated():
    rng = np.random.default_rng(3)
    year, dose, g = rng.uniform(1990, 2020, ROWS), rng.integers(0, 4, ROWS), rng.integers(0, 12, ROWS)
    u, (e, f) = rng.normal(0, 0.4, 12), rng.normal(size=(2, ROWS))
    columns = {"year": year, "dose": dose, "g": g, "x": (x := rng.normal(size=ROWS))}
    columns |= {"y": curve(year) + STEPS[dose] + u[g] + 0.3 * e, "count": rng.poisson(np.exp(1 + 0.5 * x + u[g]))}
    columns |= {"left hand": 2 * x + u[g] + e, "right": 50 - 10 * x + 5 * (RHO * e + np.sqrt(1 - RHO**2) * f)}
    return pl.DataFrame(columns).write_csv().encode()


MODELS = {
    "terms": {"formula": "y ~ s(year) + mo(dose) + (1 | g)"},
    "rescor": {"formula": "mvbind(`left hand`, right) ~ x + (1 |p| g)"},
    "families": {
        "formula": ["count ~ x + (1 |p| g)", "y ~ s(year) + mo(dose) + (1 |p| g)", "sigma ~ x"],
        "family": {"count": "poisson", "y": "gaussian"},
    },
}
ASKED = {"terms": ({}, "year"), "rescor": ({"resp": "left hand"}, "x"), "families": ({"resp": "y"}, "dose")}


@pytest.fixture(scope="module")
def path(fit, upload):
    def path(name, **changes):
        found = fit({**MODELS[name], "dataset": upload(simulated()), **changes})
        assert found["diagnostics"]["healthy"], found["notices"]
        return f"/v1/fits/{found['id']}"

    return path


def rows(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()["rows"]


def assert_near(row, truth):
    assert row["mean"] == pytest.approx(truth, abs=4 * row["sd"])


@pytest.mark.parametrize("name", ["terms", "families"])
def test_the_curve_and_the_steps_are_found(api, path, name):
    new = [{"year": year, "dose": dose, "x": 0} for year, dose in [(1992, 1), (1998, 2), (2005, 0), (2013.5, 3)]]
    body = {"data": new, "baseline": [{"year": 2000, "dose": 0, "x": 0}], "groups": "none", **ASKED[name][0]}
    for row, at in zip(rows(api.post(f"{path(name)}/predictions", json=body)), new, strict=True):
        assert row["sd"] < 0.1
        assert_near(row, curve(at["year"]) - curve(2000) + STEPS[at["dose"]])


def test_each_response_has_its_own_answers(api, path):
    url = path("rescor")
    summary = {row["parameter"]: row for row in rows(api.get(f"{url}/summary"))}
    for name, truth in {"b_lefthand_x": 2, "b_right_x": -10, "sigma_right": 5, "rescor__lefthand__right": RHO}.items():
        assert_near(summary[name], truth)
    body = {"data": [{"x": 1}], "groups": "none"}
    assert_near(*rows(api.post(f"{url}/predictions", json=body | {"resp": "right"})), 40)
    r2 = {(row["resp"], row["groups"]): row for row in rows(api.get(f"{url}/r2"))}
    assert_near(r2["right", "none"], pl.read_csv(simulated()).select(pl.corr("x", "right")).item() ** 2)
    refused = api.post(f"{url}/predictions", json=body)
    assert (refused.status_code, refused.json()["code"]) == (422, "several_responses")


@pytest.mark.parametrize("name", MODELS)
def test_every_table_can_be_read(api, path, name):
    url, (resp, x) = path(name), ASKED[name]
    for table in ("summary", "ranef", "coef", "r2", "icc", "sensitivity", "priors"):
        assert rows(api.get(f"{url}/{table}"))
    means = {"by": ["dose"]} if name != "rescor" else {"by": [x], "at": {x: [0, 1]}}
    for question, body in {"predictions": {}, "checks": {}, "marginal-means": means}.items():
        assert rows(api.post(f"{url}/{question}", json=body | resp))
    assert api.get(f"{url}/loo?wait=120").json()["elpd"] < 0
    for other in ("stan", "draws", "report"):
        assert (reply := api.get(f"{url}/{other}")).status_code == 200, reply.text
    assert " plot</" not in reply.text


@pytest.mark.parametrize("name", MODELS)
def test_plots_are_of_one_response_or_of_the_whole(api, path, name):
    resp, x = ASKED[name]
    plots = {"trace": {}, "intervals": {}, "pareto_k": {}, "caterpillar": {}, "predictive": {}, "checks": {}}
    for kind, options in (plots | {"effects": {"x": x}, "data": {"x": x}}).items():
        query = {"format": "json", **options, **(resp if "resp" in KINDS[kind][1] else {})}
        assert (reply := api.get(f"{path(name)}/plots/{kind}", params=query)).status_code == 200, reply.text


@pytest.mark.parametrize("criterion", ["loo", "bayes_factor"])
def test_correlated_residuals_gain_what_the_correlation_tells(api, path, criterion):
    """That is the mutual information, -log(1 - rho^2) / 2 a row, with an sd of rho a row."""
    ids = [url.rsplit("/")[-1] for url in (path("rescor"), path("rescor", rescor=False))]
    job = api.post("/v1/comparisons?wait=300", json={"fits": ids, "criterion": criterion}).json()
    assert job["status"] == "succeeded", job
    scores = {row["fit"]: row["elpd" if criterion == "loo" else "log_marginal_likelihood"] for row in job["rows"]}
    gain = -ROWS * np.log(1 - RHO**2) / 2
    assert scores[ids[0]] - scores[ids[1]] == pytest.approx(gain, abs=4 * RHO * np.sqrt(ROWS))


@pytest.mark.parametrize("name", MODELS)
def test_only_the_posterior_gives_intervals(api, path, name):
    refused = api.post(f"{path(name)}/intervals", json={"methods": ["ml"]})
    assert (refused.status_code, refused.json()["code"]) == (422, "unsupported")
    job = api.post(f"{path(name)}/intervals?wait=60", json={"methods": ["bayes"]}).json()
    assert job["status"] == "succeeded", job
