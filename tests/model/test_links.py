import numpy as np
import pytest
from scipy import special, stats

from stanchion.model.links import LINKS

# The inverse links as brms defines them.
INVERSES = {
    "identity": lambda x: x,
    "log": np.exp,
    "logm1": lambda x: np.exp(x) + 1,
    "sqrt": lambda x: x**2,
    "inverse": lambda x: 1 / x,
    "1/mu^2": lambda x: 1 / np.sqrt(x),
    "softplus": lambda x: np.log(1 + np.exp(x)),
    "squareplus": lambda x: (x + np.sqrt(x**2 + 4)) / 2,
    "logit": stats.logistic.cdf,
    "probit": stats.norm.cdf,
    "probit_approx": lambda x: special.expit(0.07056 * x**3 + 1.5976 * x),
    "cloglog": stats.gumbel_l.cdf,
    "cauchit": stats.cauchy.cdf,
    "softit": lambda x: np.log(1 + np.exp(x)) / (1 + np.log(1 + np.exp(x))),
}


@pytest.mark.parametrize("name", LINKS)
def test_all_forms_of_a_link_agree_with_its_definition(name):
    link, inverse = LINKS[name], INVERSES[name]
    eta = np.array([0.1, 0.7, 2.0] if name in ("sqrt", "1/mu^2") else [-3.0, -0.4, 0.7, 2.0])
    value = inverse(eta)
    assert link.inverse.numpy(eta) == pytest.approx(value)
    assert link.apply(value) == pytest.approx(eta)
    assert link.derivative(value) == pytest.approx(2e-6 / (inverse(eta + 1e-6) - inverse(eta - 1e-6)), rel=1e-5)
    assert ((link.lower < value) & (value < link.upper)).all()
    assert link.log is None or link.log.numpy(eta) == pytest.approx(np.log(value))
    assert link.log1m is None or link.log1m.numpy(eta) == pytest.approx(np.log1p(-value))


@pytest.mark.parametrize(
    ("name", "cdf"), [("logit", stats.logistic), ("probit", stats.norm), ("cloglog", stats.gumbel_l)]
)
def test_logarithms_keep_the_tails(name, cdf):
    link, far = LINKS[name], np.array(100.0)
    assert link.log.numpy(-far) == pytest.approx(cdf.logcdf(-far))
    assert link.log1m.numpy(far) == pytest.approx(cdf.logsf(far))
    assert link.latent_variance == pytest.approx(cdf.var())
