"""The whole workflow on an ANCOVA: how well four groups of people read non-verbal cues, allowing for age.

After Jorge Tendeiro's tutorial (jorgetendeiro/GSMS-2020) on the MiniPONS scores of Espinós, Fernández-Abascal and
Ovejero (2019). The data are our own simulation in the design of that study.
"""

import numpy as np
from common import SMALL, save

from stanchion.client import Client, prior

rng = np.random.default_rng(1)
sizes = [70, 49, 119, 39]
age = rng.uniform(20, 75, sum(sizes)).round()
score = rng.normal(np.repeat([50, 51.5, 55.5, 50.5], sizes) - 0.12 * age, 4.2).round()
client = Client()
data = client.upload({"Type": np.repeat(["BD I", "BD II", "Control", "UD"], sizes), "Age": age, "Score": score})


def fit(terms, width=10, **options):
    priors = [prior(f"normal(0, {width})"), prior("cauchy(0, 1)", "sigma")]
    return client.fit(f"Score ~ 0 + Intercept{terms}", data, priors=priors, seed=1, **options)


# What do the priors expect, before any data?
for width in (10, 100, 0.1):
    save(f"prior_{width}", fit(" + Type + Age", width, prior_only=True).plot("predictive"))

models = {"mean": "", "age": " + Age", "type": " + Type", "both": " + Type + Age", "interaction": " + Type * Age"}
fits = {name: fit(terms, name=name) for name, terms in models.items()}
merged = {"Type": {"merge": {"Control or UD": ["Control", "UD"]}}}
fits["merged"] = fit(" + Type + Age", name="merged", factors=merged)
best = fits["both"]
print(best)

# Did the sampler work?
for kind in ("trace", "rhat", "ess", "autocorrelation"):
    save(kind, best.plot(kind))

# Can the model produce data like ours? The mean alone misses the correlation with age.
save("predictive", best.plot("predictive"))
save("predictive_by_type", best.plot("predictive", by="Type"))
statistics = ["mean", "sd", "max", "cor(Age)"]
for name in ("mean", "both"):
    print(fits[name].checks(*statistics))
    save(f"checks_{name}", fits[name].plot("checks", statistic=statistics))

# Which model predicts best? Bayes factors answer another question, and move with the priors.
comparison = client.compare(list(fits.values()))
print(comparison)
save("loo", comparison.plot())
print(client.compare([best, fits["interaction"]] if SMALL else list(fits.values()), criterion="bayes_factor"))

# What does it say?
save("lines", best.plot("effects", x="Age", by="Type"))
print(best.marginal_means("Type", contrast="pairwise"))
save("contrasts", best.plot("contrasts", by="Type"))
print(best.predict([{"Type": "BD I", "Age": 40}], kind="response"))
print(best.r2())
