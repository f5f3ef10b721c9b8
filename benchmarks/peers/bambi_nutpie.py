"""python bambi_nutpie.py FOLDER: fit the job with Bambi and nutpie, timed once their compile caches are warm."""

import json
import re
import sys
import time
from pathlib import Path

import bambi
import pandas as pd

FAMILIES = {"student": "t", "negbinomial": "negativebinomial"}

folder = Path(sys.argv[1])
job, table = json.loads((folder / "job.json").read_text()), pd.read_csv(folder / "table.csv")
formula = re.sub(r"^(\w+) \| trials\((\w+)\)", r"p(\1, \2)", job["formula"][0])
for group in re.findall(r"\| (\w+)\)", formula):
    table[group] = table[group].astype(str)
if job["family"] == "cumulative":
    table["y"] = pd.Categorical(table["y"], ordered=True)


def fit(draws):
    model = bambi.Model(formula, table, family=FAMILIES.get(job["family"], job["family"]), link=job.get("link"))
    return model.fit(draws=draws, tune=draws, chains=4, random_seed=job["seed"], inference_method="nutpie")


fit(10)
began = time.perf_counter()
posterior = fit(1000).posterior
(folder / "seconds").write_text(str(time.perf_counter() - began))
columns = {}
for name, variable in posterior.data_vars.items():
    if "|" not in name or name.endswith("_sigma"):
        values = variable.to_numpy().reshape(4000, -1).T
        columns |= {name if len(values) == 1 else f"{name}[{n}]": column for n, column in enumerate(values)}
pd.DataFrame(columns).to_csv(folder / "draws.csv", index=False)
