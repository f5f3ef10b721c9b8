import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stanchion.model.prior_scale import on_prior_scale
from stanchion.stan_models.prior_draws import prior_draws
from stanchion.tables.read import from_columns
from tests.model.study import STUDY, build, study

X, Y, K, W = (np.array(STUDY[name]) for name in "xykw")
WIDTH = 4 * Y.std()


def arguments(formula, table=None, **request):
    priors = build(formula, table, **request).model.priors
    return {name: pytest.approx(prior.arguments, rel=2e-5, abs=2e-5) for name, prior in priors.items()}


def covariance(predictor):
    scales = [
        1 if j in predictor.joint.members else b.prior.arguments[-1] for j, b in enumerate(predictor.coefficients)
    ]
    root = predictor.from_standard[1] * scales
    return root @ root.T


def test_defaults_follow_the_spread_of_the_response_and_of_each_column():
    assert arguments("y ~ x + (x | g)") == {
        "b_Intercept": (3, np.median(Y), WIDTH),
        "b_x": (0, WIDTH / X.std()),
        "sd_g__Intercept": (3, 0, WIDTH),
        "sd_g__x": (3, 0, WIDTH / X.std()),
        "cor_g__Intercept__x": (1,),
        "sigma": (3, 0, 2.5 * Y.std()),
    }


def test_a_log_link_has_fixed_widths_and_a_centre_less_the_offset():
    assert arguments("k ~ x + offset(log(w))", family="poisson") == {
        "b_Intercept": (3, np.log(K.mean()) - np.log(W).mean(), 2.5),
        "b_x": (0, 2.5 / X.std()),
    }


def test_slopes_have_zellners_prior():
    built = build("y ~ b * x + w")
    expected = WIDTH**2 * np.linalg.inv(np.cov(built.design.X["mu"][:, 1:].T, ddof=0))
    assert covariance(built.model.predictors[0])[1:, 1:] == pytest.approx(expected, rel=1e-9)
    assert built.model.priors["b_bv:x"].arguments == pytest.approx((0, np.sqrt(expected[-1, -1])), rel=1e-5)


def test_a_given_prior_leaves_the_others_their_margin_and_is_independent_of_them():
    whole = covariance(build("y ~ b * x + w").model.predictors[0])
    whole[2], whole[:, 2] = 0, 0
    whole[2, 2] = 0.5**2
    model = build("y ~ b * x + w", priors=[{"prior": "normal(0, 0.5)", "coef": "x"}]).model
    assert covariance(model.predictors[0]) == pytest.approx(whole, rel=1e-9)


def test_cell_means_lie_about_the_centre():
    priors = arguments("y ~ 0 + b + (0 + b || g)")
    assert [priors["b_bv"], priors["sd_g__bv"]] == [(np.median(Y), WIDTH * np.sqrt(2)), (3, 0, WIDTH)]


@pytest.mark.parametrize(
    "formula",
    ["b * x", "x * w", "x + I(x^2) + I(x^3)", "0 + Intercept + x", "0 + a + a:x", "(x | g)", "(b * x + I(x^2) | g)"],
)
@settings(max_examples=5, deadline=None, derandomize=True)
@given(shift=st.floats(-2000, 2000), unit=st.floats(-6, 6).map(lambda power: 10**power))
def test_the_prior_of_the_fitted_values_depends_on_no_columns_origin_or_unit(formula, shift, unit):
    """With one seed the draws themselves agree, since a shift adds only earlier columns to a later one."""
    fitted = []
    for table in (study(), study(x=unit * (X + shift))):
        built = build(f"y ~ {formula}", table)
        fitted.append(prior_draws(built.model, 1, 20, 1).linear(built.model.predictors[0], built.design))
    assert fitted[1] == pytest.approx(fitted[0], abs=1e-3 * WIDTH)


def test_draws_return_to_the_scale_of_their_priors():
    draws = prior_draws(build("y ~ b * x + (x + w | g)", study(x=X + 2000)).model, 1, 4000, 1)
    priors = {name: prior for b in draws.model.blocks for name, prior in zip(b.names, b.priors, strict=True)}
    for name, values in on_prior_scale(draws).items():
        prior = priors[name]
        # Under lkj(1), a correlation among three effects is a beta(1.5, 1.5) on (-1, 1).
        upper_quartile = 0.40397 if prior.distribution == "lkj" else prior.quantile(np.array(0.75))
        assert np.mean(values < upper_quartile) == pytest.approx(0.75, abs=4 * np.sqrt(0.75 * 0.25 / 4000)), name


@pytest.mark.parametrize(
    ("prior", "orthogonal"),
    [
        ({"prior": "lkj(2)", "class": "cor"}, False),
        ({"prior": "exponential(1)", "class": "sd", "group": "g", "coef": "Intercept"}, False),
        ({"prior": "exponential(1)", "class": "sd", "group": "g", "coef": "x"}, True),
    ],
)
def test_a_block_is_made_orthogonal_only_where_given_priors_keep_their_meaning(prior, orthogonal):
    assert bool(build("y ~ (x | g)", priors=[prior]).model.groupings[0].blocks[0].basis) == orthogonal


def test_an_uncorrelated_intercept_far_from_the_data_gets_room_to_offset_its_slope():
    scale = WIDTH * np.sqrt(np.mean((X + 2000) ** 2)) / X.std()
    assert arguments("y ~ (x || g)", study(x=X + 2000))["sd_g__Intercept"] == (3, 0, scale)


@pytest.mark.parametrize(
    ("left", "family"),
    [
        ("y", "student"),
        ("rt", "weibull"),
        ("rt", "shifted_lognormal"),
        ("k", "hurdle_negbinomial"),
        ("hit", "bernoulli"),
    ],
)
def test_a_weight_counts_its_row_that_many_times(left, family):
    counts = np.arange(24) % 4
    short = study(x=np.where(counts, X, 9999), rt=np.where(counts, STUDY["rt"], 1), count=counts)
    long = from_columns({name: np.repeat(column, counts) for name, column in STUDY.items()})
    weighted = build(f"{left} | weights(count) ~ x + a + (x | g)", short, family=family).model
    assert {name: prior.arguments for name, prior in weighted.priors.items()} == arguments(
        f"{left} ~ x + a + (x | g)", long, family=family
    )
    assert weighted.predictors[0].means[1] == pytest.approx(np.average(X, weights=counts))


def test_a_given_intercept_is_at_the_unweighted_means_as_in_brms():
    model = build("y | weights(w) ~ x", priors=[{"prior": "normal(0, 1)", "class": "Intercept"}]).model
    assert model.predictors[0].means[1] == pytest.approx(X.mean())


def test_standard_errors_count_in_the_spread():
    scale = 4 * np.sqrt(np.var(Y / 1e4) + np.mean(W**2))
    assert arguments("y | se(w) ~ (1 | g)", study(y=Y / 1e4))["sd_g__Intercept"] == (3, 0, scale)


def test_a_skewed_column_widens_the_prior_to_hold_its_effect():
    rng = np.random.default_rng(1)
    x = rng.lognormal(0, 2, 1000)
    table = from_columns({"x": x, "y": 1 * (x - 1 + rng.logistic(size=1000) > 0)})
    assert 2.5 / x.std() < 0.2
    assert 1 < build("y ~ x", table, family="bernoulli").model.priors["b_x"].arguments[1] < 3


def test_censoring_that_hides_the_spread_widens_the_priors():
    y = np.random.default_rng(1).normal(size=5000)
    table = from_columns({"y": np.minimum(y, -2), "late": 1 * (y > -2)})
    priors = build("y | cens(late) ~ 1", table).model.priors
    assert np.minimum(y, -2).std() < 0.1
    assert min(priors[name].arguments[2] for name in ("b_Intercept", "sigma")) > 1


def test_separation_widens_nothing():
    assert arguments("y ~ x", study(y=1 * (np.median(X) < X)), family="bernoulli")["b_x"] == (0, 2.5 / X.std())


def test_a_cell_with_no_events_counts_as_one_observation_of_its_level():
    rare = np.arange(24) < 2
    table = study(rare=1 * rare, y=np.where(rare, 0, STUDY["hit"]))
    precision = (rare.var() + (1 - rare.mean()) ** 2) / 2.5**2
    assert arguments("y ~ rare", table, family="bernoulli")["b_rare"] == (0, precision**-0.5)


@pytest.mark.parametrize("unit", [1, 1e-3])
def test_the_intercept_of_ndt_is_below_the_fastest_response_and_unbounded(unit):
    rt = np.array(STUDY["rt"]) * unit
    prior = build(["rt ~ 1", "ndt ~ 1 + (1 | g)"], study(rt=rt), family="shifted_lognormal").model.priors[
        "b_ndt_Intercept"
    ]
    assert rt.min() / 2 < np.exp(prior.arguments[1]) < rt.min()
    assert not prior.is_bounded
