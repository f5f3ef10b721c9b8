import numpy as np

from stanchion.model.samples import Sample
from stanchion.plots.predictive import overlaid_densities


def test_narrow_data_stay_narrow_under_a_wide_prior():
    rng = np.random.default_rng(1)
    values = [Sample(y, np.arange(300)) for y in (rng.normal(48, 5, (300, 1)), rng.normal(0, 5000, (300, 20)))]
    simulated, data = (layer.rows for layer in overlaid_densities({"all": values}, "y", -np.inf, np.inf).layers)
    assert data["x"].is_between(0, 100).all()
    assert simulated["y"].max() > data["y"].max() / 3
