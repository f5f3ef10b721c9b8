"""Plots and the report through HTTP. What is drawn is held against the tables that the API returns."""

import json
import re
from base64 import b64decode
from html import unescape
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from scipy import stats

from stanchion.schemas.plots import PlotKind, PlotQuery
from stanchion.services.plots import KINDS
from tests.api.drawn import marks

AWKWARD = ["<script>alert(1)</script>", 'a "b" \\ c', "datum.value']", "é & ü"]
GROUPS, EACH = 12, 12


def simulated():
    rng = np.random.default_rng(1)
    g = np.repeat(np.arange(GROUPS), EACH)
    x, arm = rng.normal(size=len(g)), np.tile(np.arange(4), len(g) // 4)
    eta = 0.5 * x + 0.3 * arm + rng.normal(size=GROUPS)[g] * 0.7 + rng.normal(size=GROUPS)[g] * 0.4 * x
    return pl.DataFrame(
        {
            "y": eta + rng.normal(size=len(g)),
            "x": x,
            "label": [AWKWARD[k] for k in arm],  # also the name of one of our own columns
            "g": [f"g{k:02d}" for k in g],
            "site": g // 4,
            "day": np.datetime64("2024-01-01") + rng.integers(0, 200, len(g)).astype("timedelta64[D]"),
            "flag": arm > 1,
            "n": 5 + g,
            "k": rng.binomial(5 + g, stats.logistic.cdf(eta)),
            "yes": np.where(rng.random(len(g)) < stats.logistic.cdf(eta), "yes", "no"),
            "count": rng.poisson(np.exp(eta)),
            "rating": np.digitize(eta + rng.logistic(size=len(g)), [-1, 1]) + 1,
            "time": np.exp(eta + rng.normal(size=len(g))),
            "censored": rng.random(len(g)) < 0.2,
        }
    )


DATA = simulated()
MODELS = {
    "main": {"formula": "y ~ x + label + (x | g)", "name": "<i>main</i>"},
    "flat": {"formula": "y ~ 1"},
    "nested": {"formula": ["y ~ day + flag + (1 | site/g)", "sigma ~ x"]},
    "binomial": {"formula": "k | trials(n) ~ x + (1 | g)", "family": "binomial"},
    "binary": {"formula": "yes ~ flag + (1 | g)", "family": "bernoulli"},
    "count": {"formula": "count ~ x + offset(log(n)) + (1 | g)", "family": "zero_inflated_poisson"},
    "ordinal": {"formula": "rating ~ x + flag + (1 | g)", "family": "cumulative"},
    "nominal": {"formula": "label ~ x + (1 | site)", "family": "categorical"},
    "censored": {"formula": "time | cens(censored) ~ x + (1 | g)", "family": "lognormal"},
    "prior": {"formula": "count ~ x + (1 | g)", "family": "poisson", "prior_only": True},
    "unhealthy": {"formula": "y ~ x", "sampler": {"draws": 20, "thin": 1, "chains": 2}},
}


@pytest.fixture(scope="module")
def url(upload, fit):
    dataset = upload(DATA.write_csv().encode())
    return lambda model: f"/v1/fits/{fit({**MODELS[model], 'dataset': dataset})['id']}"


@pytest.fixture(scope="module")
def spec(api, url):
    def spec(kind, model="main", /, **options):
        reply = api.get(f"{url(model)}/plots/{kind}", params={"format": "json", **options})
        assert reply.status_code == 200, reply.text
        return reply.json()

    return spec


def words(svg):
    return " ".join(ElementTree.fromstring(svg).itertext())


def test_every_kind_is_listed_with_options_that_exist():
    assert list(KINDS) == list(get_args(PlotKind.__value__))
    assert {option for _, options in KINDS.values() for option in options.split()} <= set(PlotQuery.model_fields)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_drawn_with_no_option(api, url, kind):
    reply = api.get(f"{url('main')}/plots/{kind}")
    assert (reply.status_code, reply.headers["content-type"]) == (200, "image/svg+xml"), reply.text
    assert 600 < float(ElementTree.fromstring(reply.text).get("width")) < 800
    assert not re.search("NaN|undefined", reply.text)


@pytest.mark.parametrize("model", [model for model in MODELS if model not in ("main", "flat", "unhealthy")])
def test_every_kind_of_response_has_its_plots(spec, model):
    group = {"nested": "site:g", "nominal": "site"}.get(model, "g")
    for kind, options in [
        *((kind, {}) for kind in ("intervals", "caterpillar", "ridge", "data", "effects", "means", "checks", "ess")),
        ("effects", {"group": group}),
        ("effects", {"group": group, "style": "spaghetti", "kind": "linear"}),
        ("data", {"group": group, "x": "day"}),
        ("predictive", {"by": "flag"}),
        ("predictive", {"source": "prior"}),
    ]:
        rows = spec(kind, model, **options)["vconcat"][0]["data"]["values"]
        assert sum(row.get("x") is not None for row in rows) > 1, (kind, options)


def test_png_has_two_pixels_for_each_of_the_width(api, url):
    reply = api.get(f"{url('main')}/plots/histogram", params={"format": "png", "width": 400})
    assert reply.content.startswith(b"\x89PNG")
    assert int.from_bytes(reply.content[16:20]) == pytest.approx(800, rel=0.1)


def test_caterpillar_is_the_table_of_group_effects_in_order(api, url, spec):
    table = api.get(f"{url('main')}/ranef", params={"term": "x"}).json()["rows"]
    table.sort(key=lambda row: -row["mean"])
    figure = spec("caterpillar", term="x")
    points, lines = marks(figure, "point")[0].sort("y"), marks(figure, "rule")[-1].sort("y")
    names = next(param["value"] for param in figure["params"] if param["name"] == "chart1_y")
    assert [names[int(y)] for y in points["y"]] == [[row["level"]] for row in table]
    for drawn, field in ((points["x"], "mean"), (lines["x"], "lower"), (lines["end"], "upper")):
        assert drawn.to_list() == pytest.approx([row[field] for row in table])


def test_density_of_an_expression_has_its_interval(api, url, spec):
    request = {"expressions": ["exp(2 * b_x)"], "prob": 0.9, "interval": "hdi"}
    (row,) = api.post(f"{url('main')}/hypotheses", json=request).json()["rows"]
    (line,) = marks(spec("density", parameter="exp(2 * b_x)", prob=0.9, interval="hdi"), "rule")
    assert (line["x"].item(), line["end"].item()) == pytest.approx((row["lower"], row["upper"]))


def test_a_pattern_picks_parameters(spec):
    (panels,) = (param["value"] for param in spec("trace", parameter="sd_*")["params"])
    assert panels == ["sd_g__Intercept", "sd_g__x"]


def test_trace_keeps_each_chain_apart(api, url, spec):
    table = pl.DataFrame(api.get(f"{url('main')}/draws", params={"parameter": "sigma"}).json()["rows"])
    (lines,) = marks(spec("trace", parameter="sigma"), "line")
    last = table.filter(pl.col("chain") == table["chain"].max())
    assert lines.filter(series="4")["y"].to_list() == pytest.approx(last["sigma"].to_list())


def test_effects_are_the_marginal_means_over_the_raw_rows(api, url, spec):
    figure = spec("effects", by="label")
    ribbon = marks(figure, "area")[0].filter(series=AWKWARD[1]).sort("x")
    request = {"by": "x", "at": {"x": ribbon["x"].to_list(), "label": AWKWARD[1]}}
    table = api.post(f"{url('main')}/marginal-means", json=request).json()["rows"]
    assert ribbon["y"].to_list() == pytest.approx([row["lower"] for row in table])
    dots = marks(figure, "circle")[0].filter(series=AWKWARD[1])
    assert dots["y"].to_list() == pytest.approx(DATA.filter(label=AWKWARD[1])["y"].to_list())


def test_at_fixes_other_predictors(api, url, spec):
    (line,) = marks(spec("effects", at=[f"label={AWKWARD[2]}", "x=0", "x=1"]), "line")
    request = {"by": "x", "at": {"x": [0, 1], "label": AWKWARD[2]}}
    table = api.post(f"{url('main')}/marginal-means", json=request).json()["rows"]
    assert line["y"].to_list() == pytest.approx([row["mean"] for row in table])


def test_at_may_pick_a_group(api, url, spec):
    (line,) = marks(spec("effects", at=["g=g03", "x=0", "x=1"]), "line")
    table = api.post(f"{url('main')}/marginal-means", json={"by": "x", "at": {"x": [0, 1], "g": "g03"}}).json()["rows"]
    assert line["y"].to_list() == pytest.approx([row["mean"] for row in table])


def test_a_groups_panel_has_its_own_line_and_rows(api, url, spec):
    figure = spec("effects", group="g", level=["g07", "g02"], panels=True)
    names = next(param["value"] for param in figure["params"] if param["name"] == "chart1_panels")
    line, dots = (marks(figure, mark)[0].filter(panel=names.index("g07")) for mark in ("line", "circle"))
    slopes = api.get(f"{url('main')}/coef", params={"term": "x"}).json()["rows"]
    assert np.polyfit(line["x"], line["y"], 1)[0] == pytest.approx(slopes[7]["mean"], abs=1e-5)
    # Each dot is as far from the line as its row is from what the fit expects, given the row's own `label`.
    expected = pl.DataFrame(api.post(f"{url('main')}/predictions", json={}).json()["rows"])["mean"]
    residuals = (DATA["y"] - expected).filter(DATA["g"] == "g07").to_numpy()
    assert dots["y"].to_numpy() - np.interp(dots["x"], line["x"], line["y"]) == pytest.approx(residuals, abs=0.06)


def test_ridge_of_a_binomial_has_each_groups_probability_and_proportions(api, url, spec):
    request = {"dpar": "mu", "aggregate": {"by": "g", "statistic": "mean"}}
    table = api.post(f"{url('binomial')}/predictions", json=request).json()["rows"]
    points, diamonds = marks(spec("ridge", "binomial"), "point")
    assert dict(points.select("label", "x").rows()) == pytest.approx({row["g"]: row["mean"] for row in table})
    shares = dict(DATA.group_by("g").agg((pl.col("k") / pl.col("n")).mean()).rows())
    assert diamonds["x"].to_list() == pytest.approx([shares[label] for label in points["label"]])


def test_raw_means_have_students_intervals(spec):
    lines = marks(spec("data", x="site"), "rule")[0].sort("x")
    expected = stats.ttest_1samp(DATA.filter(site=1)["y"], 0).confidence_interval(0.95)
    assert (lines["y"][1], lines["end"][1]) == pytest.approx(tuple(expected))


def test_contrasts_keep_their_labels(api, url, spec):
    table = api.post(f"{url('main')}/marginal-means", json={"by": "label", "contrast": "pairwise"}).json()["rows"]
    (points,) = marks(spec("contrasts"), "point")
    assert dict(points.select("label", "x").rows()) == pytest.approx({row["label"]: row["mean"] for row in table})


@pytest.mark.parametrize("kind", ["means", "effects"])
def test_a_column_named_twice_counts_once(spec, kind):
    assert spec(kind, by=["label", "label"]) == spec(kind, by="label")


def test_bars_count_the_categories(spec):
    (bars,) = marks(spec("predictive", "ordinal"), "rect")
    assert bars["y"].to_list() == np.bincount(DATA["rating"])[1:].tolist()


def test_checks_show_the_tables_statistic_and_p_value(api, url, spec):
    (row,) = api.post(f"{url('main')}/checks", json={"statistics": ["max"]}).json()["rows"]
    figure = spec("checks", statistic="max")
    assert marks(figure, "rule")[0]["x"].item() == pytest.approx(DATA["y"].max())
    assert figure["params"][0]["value"] == [f"max (p = {row['p_value']:.2f})"]


def test_methods_lie_side_by_side(spec):
    (points,) = marks(spec("intervals", "flat", method=["ml", "bootstrap", "bayes"], parameter="b_Intercept"), "point")
    assert points["label"].to_list() == ["Max. likelihood", "Bootstrap", "Posterior"]
    assert points["x"][0] == pytest.approx(DATA["y"].mean())


def test_loo_is_the_comparison(api, url, spec):
    ids = [url(model).rpartition("/")[2] for model in ("main", "flat")]
    table = api.post("/v1/comparisons?wait=100", json={"fits": ids}).json()["rows"]
    figure = spec("loo", against=ids[1])
    assert marks(figure, "point")[0]["x"].to_list() == pytest.approx([row["elpd_diff"] for row in table])
    assert marks(figure, "rule")[1]["end"][1] == pytest.approx(table[1]["elpd_diff"] + 4 * table[1]["se_diff"])


def test_a_plot_that_may_not_wait_names_its_job(api, url):
    address, options = f"{url('flat')}/plots/density", {"method": "bootstrap", "prob": 0.77, "wait": 0}
    reply = api.get(address, params=options)
    assert reply.status_code == 202
    assert api.get(reply.headers["location"], params={"wait": 100}).json()["status"] == "succeeded"
    assert api.get(address, params=options).status_code == 200


@pytest.mark.parametrize(
    "address", ["effects?x=label", "effects?by=label", "means?width=1200", "checks?by=label&width=2400"]
)
def test_labels_stay_text(api, url, address):
    reply = api.get(f"{url('main')}/plots/{address}")
    assert all(label in words(reply.text) for label in AWKWARD)
    assert "<script" not in reply.text


def test_an_unhealthy_fit_says_so_in_its_plots(api, url):
    assert "not healthy" in words(api.get(f"{url('unhealthy')}/plots/intervals").text)


@pytest.mark.parametrize(
    ("model", "address", "says"),
    [
        ("main", "traces", "trace"),
        ("main", "trace?by=g", "does not take `by`"),
        ("main", "trace?parameter=b_xx", "Did you mean `b_x`"),
        ("main", "rhat?parameter=exp(b_x)", "no parameter"),
        ("main", "caterpillar?term=X", "Did you mean `x`"),
        ("main", "ridge?level=g99", "no level `g99`"),
        ("main", "effects?x=g", "no predictor `g`"),
        ("main", "effects?at=label", "`column=value`"),
        ("main", "effects?at=label=other", "no level `other`"),
        ("main", "effects?at=x=big", "big"),
        ("main", "effects?level=g01", "Name that in `group`"),
        ("main", "density?method=ml", "needs draws"),
        ("main", "predictive?by=nothing", "no column `nothing`"),
        ("flat", "caterpillar", "(1 | g)"),
        ("flat", "effects", "no predictor"),
        ("prior", "pareto_k", "prior_only"),
    ],
)
def test_a_mistake_is_named(api, url, model, address, says):
    reply = api.get(f"{url(model)}/plots/{address}")
    assert reply.status_code == 422
    assert says in reply.json()["detail"]


def test_report_stands_alone_and_has_every_part(api, url):
    reply = api.get(f"{url('main')}/report")
    page, text = reply.text, unescape(re.sub("<[^>]+>", "", reply.text))
    assert reply.headers["content-type"].startswith("text/html")
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert not re.search("<script|<i>", page)
    assert "<i>main</i>" in text
    assert "The sampling can be trusted" in text
    assert f"Each of the {GROUPS} levels of g has its own intercept and effect of x" in text
    assert "Each level of label is compared with <script>alert(1)</script>." in text
    assert all(row["prior"] in text for row in api.get(f"{url('main')}/priors").json()["rows"])
    pictures = [words(b64decode(data)) for data in re.findall(r'base64,([^"]+)"', page)]
    assert len(pictures) == 8  # two predictors, two terms, two checks, two of traces
    assert sum("g11" in picture for picture in pictures) == 2


def test_the_reports_request_repeats_the_fit(api, url):
    request = json.loads(unescape(re.findall("<pre>(.*?)</pre>", api.get(f"{url('flat')}/report").text, re.DOTALL)[-1]))
    again = api.post("/v1/fits?wait=100", json=request).json()
    assert api.get(f"/v1/fits/{again['id']}/summary").json()["rows"] == api.get(f"{url('flat')}/summary").json()["rows"]


@pytest.mark.parametrize(
    ("model", "says"),
    [
        ("unhealthy", "Do not rely on these estimates"),
        ("prior", "These are the priors alone"),
        ("nested", "<code>sigma</code>, on the log scale, depends on <code>x</code>"),
        ("nominal", "Its categories are, in order"),
        ("binary", "A success is <code>yes</code>"),
        ("censored", "Responses are censored as"),
    ],
)
def test_report_describes_each_kind_of_fit(api, url, model, says):
    page = api.get(f"{url(model)}/report").text
    assert says in page
    assert not re.search("No [a-z]+ plot", page)
