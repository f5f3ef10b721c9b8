"""Response times to words that follow a picture: a formula for every parameter of the distribution.

After Jack Taylor's analysis of a picture-word study. The data are our own simulation in its design. `cong` is 0.5 where
the word names the picture and -0.5 where not, and `pred` is how predictable that name is. At full size the second
model has 2,820 group effects and takes about three minutes.
"""

import polars as pl
from common import DATA, SMALL, save

from stanchion.client import Client

data = pl.read_csv(DATA / "rt.csv")
terms = "cong * pred + (cong * pred | subj) + (cong | image) + (1 | word)"
sampler = {}
if SMALL:
    data, terms = data.filter(pl.col("subj") <= "s08").gather_every(3), "cong * pred + (1 | subj)"
    sampler = {"chains": 2, "warmup": 100, "draws": 100, "thin": 1, "max_treedepth": 5}  # too few to trust
client = Client()

# The usual model: a gamma with the identity link, by maximum likelihood and by sampling.
gamma = client.fit(f"rt ~ {terms}", data, family="gamma", link="identity", seed=1, **sampler)
print(gamma.intervals("ml", "bayes"))
save("gamma_intervals", gamma.plot("intervals", parameter="b_*", method=["ml", "bayes"]))

# The conditions may change the spread and the least possible time too.
formulas = [f"{parameter} ~ {terms}" for parameter in ("rt", "sigma", "ndt")]
shifted = client.fit(formulas, data, family="shifted_lognormal", seed=1, **sampler)
print(shifted)

effects = shifted.ranef()
print(effects)
for group, dpar in effects.select("group", "dpar").unique(maintain_order=True).rows():
    save(f"caterpillar_{group}_{dpar}", shifted.plot("caterpillar", group=group, dpar=dpar))

for dpar in ("mu", "sigma", "ndt"):
    print(shifted.marginal_means(["cong", "pred"], at={"cong": [-0.5, 0.5], "pred": [0.1, 1]}, dpar=dpar))
    save(f"{dpar}_by_condition", shifted.plot("effects", x="pred", by="cong", dpar=dpar))
save("predictive_by_condition", shifted.plot("predictive", by="cong", panels=False))
print(shifted.overlap("cong"))
