"""Does a reminder make participants turn up? Binomial counts, and three nested models.

After Ladislas Nalborczyk, "Experimental absenteeism and logistic regression, part II", whose simulated table this is.
"""

from common import DATA, OUT, save

from stanchion.client import Client, prior

client = Client()
data = client.upload(DATA / "absence.csv")
intercept, slope, sd = prior("normal(0, 10)", "Intercept"), prior("normal(0, 10)"), prior("cauchy(0, 10)", "sd")


def fit(name, terms, *priors):
    formula = f"presence | trials(total) ~ {terms}"
    return client.fit(formula, data, family="binomial", priors=[intercept, *priors], name=name, seed=1)


# One effect of the reminder for all. It is coded -1 and 1, so the odds ratio between the conditions has a 2 in it.
pooled = fit("pooled", "reminder", slope)
print(pooled)
print(pooled.hypotheses("inv_logit(b_Intercept)", "exp(b_reminder)", "exp(2 * b_reminder)"))
save("histogram", pooled.plot("histogram", parameter=["inv_logit(b_Intercept)", "exp(2 * b_reminder)"]))
save("trace", pooled.plot("trace"))

# Researchers differ in how many of their participants come.
intercepts = fit("intercepts", "1 + (1 | researcher)", sd)
print(intercepts)
print(intercepts.icc())
save("ridge", intercepts.plot("ridge"))

# They may differ in the reminder's effect too.
slopes = fit("slopes", "reminder + (1 + reminder | researcher)", slope, sd, prior("lkj(2)", "cor"))
print(slopes)
print(fit("uncorrelated", "reminder + (1 + reminder || researcher)", slope, sd))
save("researchers", slopes.plot("effects", x="reminder", group="researcher"))
save("spaghetti", slopes.plot("effects", x="reminder", style="spaghetti"))

# With two rows a researcher, importance sampling fails on most rows of the last two models. Those rows are repaired.
comparison = client.compare([pooled, intercepts, slopes])
print(comparison)
save("loo", comparison.plot())
save("pareto_k", slopes.plot("pareto_k"))
print(slopes.report(OUT / "report.html"))
