"""Are people's baselines and changes correlated? Separate fits, maximum likelihood and the posterior.

After Matti Vuorre, "Correlated Psychological Variables, Uncertainty, and Bayesian Estimation". The data are our own
simulation: 20 people answer 10 yes-or-no items about their mood on each of 4 occasions.
"""

import numpy as np
from common import save

from stanchion.client import Client

rng = np.random.default_rng(4)  # a sample in which the correlation collapses, as it does in the post
person, time = np.repeat(np.arange(20), 40), np.tile(np.repeat(np.arange(4), 10), 20)
baseline, change = rng.normal(0, 0.4, 20), rng.normal(0.1, 0.08, 20)  # in truth they are unrelated
happy = baseline[person] + change[person] * time + rng.logistic(size=800) > 0
data = {"id": person + 1, "Time": time, "Mood": happy.astype(int)}

client = Client()
fit = client.fit("Mood ~ Time + (Time | id)", data, family="bernoulli", seed=1)
print(fit)
print(fit.priors())
save("raw_means", fit.plot("data", x="Time", group="id"))

# Maximum likelihood puts the correlation on its boundary, but the profile is nearly flat: any value would do.
correlation = "cor_id__Intercept__Time"
intervals = fit.intervals("no_pooling", "ml", "bayes", profile=[correlation])
print(intervals)
print(intervals.coefficients)
save("separate_fits", fit.plot("caterpillar", method="no_pooling"))
save("profile", fit.plot("profile", parameter=correlation))

# The posterior carries that uncertainty along, and so does not force the people onto one line.
save("densities", fit.plot("density", parameter=["sd_*", "cor_*"], prob=0.8))
save("shrinkage", fit.plot("shrinkage", method=["no_pooling", "ml", "bayes"]))
