"""python brms_program.py ENGINE FOLDER: sample the program that fit.R had brms write, with Stan's default settings."""

import json
import re
import sys
import time
from pathlib import Path

import cmdstanpy
import polars as pl
import stanli

engine, folder = sys.argv[1], Path(sys.argv[2])
seed = json.loads((folder / "job.json").read_text())["seed"]
began = time.perf_counter()
if engine == "stanli":
    fit = stanli.Model(folder / "model.stan", folder / "data.json", fast_math=True).sample(seed=seed, refresh=0)
    names, draws = fit.names, fit.draws().reshape(-1, len(fit.names))
else:
    fit = cmdstanpy.CmdStanModel(folder / "model.stan").sample(folder / "data.json", seed=seed, show_progress=False)
    names, draws = fit.column_names, fit.draws(concat_chains=True)
seconds = time.perf_counter() - began + float((folder / "seconds").read_text())

slopes = [name for name in (folder / "coefficients.txt").read_text().split() if name != "Intercept"]
labels = {f"b[{p}]": name for p, name in enumerate(slopes, 1)}
summarised = re.compile(r"(b|b_\w+|sd_\d+|cor_\d+|sigma|shape|nu|ndt)(\[|$)")
columns = {labels.get(name, name): draws[:, n] for n, name in enumerate(names) if summarised.match(name)}
pl.DataFrame(columns).write_csv(folder / "draws.csv")
(folder / "seconds").write_text(str(seconds))
