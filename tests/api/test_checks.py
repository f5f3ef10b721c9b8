import numpy as np
import pytest
from scipy import integrate, stats

from tests.posterior.asking import DATA, NORMAL, column, draws_of, refusal, rows_of


def test_statistics_of_the_data_are_scipy_s_within_each_part(api, fit):
    statistics = ["mean", "sd", "median", "max", "skewness", "quantile(0.9)", "cor(hours)"]
    rows = rows_of(api, fit(NORMAL), "checks", {"statistics": statistics, "by": "f"})
    assert column(rows, "f")[::7].tolist() == ["3rd", "2nd", "1st"]
    y, hours = (column(DATA, name)[column(DATA, "f") == "2nd"] for name in ("y", "hours"))
    wanted = [y.mean(), y.std(ddof=1), np.median(y), y.max(), stats.skew(y), np.quantile(y, 0.9)]
    assert column(rows[7:14], "observed") == pytest.approx([*wanted, stats.pearsonr(y, hours).statistic])


def test_the_replicated_mean_has_its_closed_form(api, fit):
    plain = fit({"data": DATA, "formula": "y ~ 1"})
    mu, sigma = draws_of(api, plain, "b_Intercept", "sigma")
    mean, correlation = rows_of(api, plain, "checks", {"statistics": ["mean", "cor(x)"]})
    assert mean["sd"] == pytest.approx(np.sqrt(mu.var() + np.mean(sigma**2) / 120), rel=0.04)
    assert mean["p_value"] == pytest.approx(0.5, abs=0.04) and correlation["p_value"] < 0.01


def test_prior_replicates_come_from_a_fit_or_from_its_priors_alone(api, fit):
    priors = [{"prior": "normal(3, 2)", "class": "Intercept"}, {"prior": "constant(10)", "class": "sigma"}]
    model = {"data": DATA, "formula": "y ~ 1", "priors": priors}
    for request, source in ((model, "prior"), (model | {"prior_only": True}, "posterior")):
        (row,) = rows_of(api, fit(request), "checks", {"statistics": ["mean"], "source": source})
        assert [row["mean"], row["sd"]] == pytest.approx([3, np.sqrt(4 + 100 / 120)], abs=0.11)


@pytest.mark.parametrize(
    ("statistic", "said"), [("means", "Did you mean `mean`"), ("cor(f)", "text"), ("quantile(90)", "from 0 to 1")]
)
def test_an_unknown_statistic_is_refused(api, fit, statistic, said):
    assert said in refusal(api, fit(NORMAL), "checks", {"statistics": [statistic]})["detail"]


def test_two_normals_overlap_as_their_distance_says(api, fit):
    body = {"by": "f", "at": {"f": ["1st", "3rd"], "flag": False}}
    overlap, ks = rows_of(api, fit(NORMAL), "overlap", body)
    gap, sigma = draws_of(api, fit(NORMAL), "b_f1st", "sigma")
    exact = np.mean(2 * stats.norm.cdf(-abs(gap) / sigma / 2))
    assert [overlap["mean"], ks["mean"]] == pytest.approx([exact, 1 - exact], abs=0.001)
    assert rows_of(api, fit(NORMAL), "overlap", body | {"groups": "marginal"})[0]["mean"] > exact + 0.1

    samples = [[row["y"] for row in DATA if row["f"] == level and not row["flag"]] for level in ("1st", "3rd")]
    widths = [0.9 * min(np.std(y, ddof=1), stats.iqr(y) / 1.34) * len(y) ** -0.2 for y in samples]
    grid = np.linspace(0, 20, 2001)
    curves = [stats.norm.pdf(grid[:, None], y, width).mean(axis=1) for y, width in zip(samples, widths, strict=True)]
    assert overlap["observed"] == pytest.approx(integrate.trapezoid(np.minimum(*curves), grid), abs=0.002)
    assert ks["observed"] == pytest.approx(stats.ks_2samp(*samples).statistic)


def test_counts_overlap_by_their_masses(api, fit):
    counts = fit({"data": DATA, "formula": "events ~ flag", "family": "poisson"})
    b0, b1 = draws_of(api, counts, "b_Intercept", "b_flagTRUE")
    masses = stats.poisson.pmf(np.arange(60)[:, None, None], np.exp([b0, b0 + b1]))
    assert rows_of(api, counts, "overlap", {"by": "flag"})[0]["mean"] == pytest.approx(
        masses.min(1).sum(0).mean(), abs=1e-3
    )


def test_an_overlap_needs_two_conditions(api, fit):
    assert "Pick two with `at`" in refusal(api, fit(NORMAL), "overlap", {"by": "f"})["detail"]
