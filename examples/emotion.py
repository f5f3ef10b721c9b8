"""Three kinds of interval for one difference: least squares, the bootstrap and the posterior.

After Monica Thieu and Paul Bloom, "Certain in Your Uncertainty". The data are our own simulation in their design.
"""

import numpy as np
from common import SMALL, save

from stanchion.client import Client

rng = np.random.default_rng(1)
race, age = np.repeat(["euro_am", "as_am"], 60), rng.integers(18, 66, 120)
emo = rng.normal(-0.35 * (race == "as_am") - 0.025 * (age - 25), 1.25)
client = Client()
data = client.upload({"race": race, "age": age, "age_scaled": (age - 25) / 10, "emo": emo})
levels = {"race": {"levels": ["euro_am", "as_am"]}}  # the first is the reference
methods, probs = ["ml", "bootstrap", "bayes"], [0.8, 0.99]

by_race = client.fit("emo ~ race", data, factors=levels, seed=1)
print(by_race.intervals(*methods, prob=probs))
save("intervals", by_race.plot("intervals", parameter="b_raceas_am", method=methods, prob=probs))
save("densities", by_race.plot("density", parameter="b_raceas_am", method=["bootstrap", "bayes"], prob=probs))
print(by_race.draws().head())

# Without an intercept, the coefficients are the groups' means.
means = client.fit("emo ~ 0 + race", data, factors=levels, seed=1)
save("means", means.plot("intervals", parameter="b_*", method="ml", prob=probs))

larger = client.fit("emo ~ race * age_scaled", data, factors=levels, seed=1)
resampled = larger.intervals("ml", "bootstrap", resamples=200 if SMALL else 5000)
print(resampled)
print(resampled.draws.head())

by_age = client.fit("emo ~ age", data, seed=1)
print(by_age.predict({"age": range(20, 70, 10)}, kind="linear", keep=["age"], draws=3))
save("spaghetti", by_age.plot("effects", x="age", style="spaghetti"))
save("ribbon", by_age.plot("effects", x="age", prob=probs))
