"""Time every route, plot and client call, and the command, on a small fit and on large ones.

    python benchmarks/reads.py [CASE ...] [--only PATTERN] [--skip PATTERN]

`first` is the first such call to a service that has the fit open, and `again` the median of repeats, of which a slow
call gets none. `peak` is the resident memory of the largest of the service's processes during the first call, the
memory-mapped draws included.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx
import polars as pl
import psutil
from cases import CASES
from serving import peak_memory, service

from stanchion.client import Client

COLUMNS = {"sleepstudy": ("Days", "Subject"), "insteval": ("service", "d"), "million-gaussian": ("x1", "a")}
REPEAT_SECONDS = 0.3
SLOW_SECONDS = 2
PLAIN_PLOTS = "trace rank autocorrelation rhat ess histogram density intervals caterpillar ridge data effects means"

type Calls = dict[str, Callable[[], object]]


def send(api: httpx.Client, url: str, body: dict | bytes | None = None) -> httpx.Response:
    sent = {"content" if isinstance(body, bytes) else "json": body}
    reply = api.get(url) if body is None else api.post(url, **sent)
    if reply.status_code not in (200, 201):
        raise SystemExit(f"{url}: {reply.status_code} {reply.text[:500]}")
    return reply


def routes(api: httpx.Client, fit: dict, table: pl.DataFrame, x: str, group: str) -> Calls:
    rows = table.sample(100, seed=1).to_dicts()
    new = [row | {group: f"new{i}"} for i, row in enumerate(rows)]
    two = {"by": x, "at": {x: [0, 1]}}
    own = {
        "summary": ("summary", None),
        "ranef": ("ranef", None),
        "coef, hdi": ("coef?interval=hdi", None),
        "priors": ("priors", None),
        "stan": ("stan", None),
        "100 predictions": ("predictions", {"data": rows}),
        "100 new responses": ("predictions", {"data": rows, "kind": "response"}),
        "100 marginal means of rows": ("predictions", {"data": rows, "groups": "marginal"}),
        "100 unseen groups": ("predictions", {"data": new, "new_levels": "draw"}),
        "all fitted rows": ("predictions?wait=3600", {}),
        "totals by group": ("predictions?wait=3600", {"aggregate": {"by": group}}),
        "hypotheses": ("hypotheses", {"expressions": [f"b_{x} > 0", f"exp(b_{x} / sigma)"]}),
        "contrasts": ("marginal-means", two | {"contrast": "pairwise"}),
        "r2": ("r2", None),
        "icc": ("icc", None),
        "checks": ("checks", {}),
        "checks by group": ("checks", {"by": group}),
        "overlap": ("overlap", two),
        "sensitivity": ("sensitivity", None),
        "loo": ("loo?wait=3600", None),
        "intervals, ml": ("intervals?wait=3600", {"methods": ["ml"]}),
        **{f"draws as {form}": (f"draws?format={form}", None) for form in ("csv", "parquet", "netcdf")},
        **{f"plot {kind}": (f"plots/{kind}", None) for kind in [*PLAIN_PLOTS.split(), "predictive", "checks"]},
        "plot contrasts": (f"plots/contrasts?by={x}&at={x}=0&at={x}=1", None),
        "plot effects by group": (f"plots/effects?group={group}", None),
        "plot caterpillar as png": ("plots/caterpillar?format=png", None),
        "plot pareto_k, after loo": ("plots/pareto_k", None),
        "report": ("report", None),
    }
    calls = {label: partial(send, api, f"/v1/fits/{fit['id']}/{route}", body) for label, (route, body) in own.items()}
    return calls | {
        "upload as csv": partial(send, api, "/v1/datasets", table.write_csv().encode()),
        "describe the model": partial(send, api, "/v1/models", fit["request"]),
        "read the fit": partial(send, api, f"/v1/fits/{fit['id']}"),
    }


def costly_routes(api: httpx.Client, fit: dict, group: str) -> Calls:
    """Those that refit the model many times."""
    comparisons = {"by group": {"group": group}, "kfold": {"criterion": "kfold"}, "bf": {"criterion": "bayes_factor"}}
    url = "/v1/comparisons?wait=3600"
    return {
        **{f"compare, {k}": partial(send, api, url, {"fits": [fit["id"]], **v}) for k, v in comparisons.items()},
        **{f"plot {k}": partial(send, api, f"/v1/fits/{fit['id']}/plots/{k}") for k in ("profile", "shrinkage", "loo")},
    }


def client_calls(client: Client, id: str, table: pl.DataFrame) -> Calls:
    fit = client.get(id)
    return {
        "client: upload a frame": partial(client.upload, table),
        "client: summary": fit.summary,
        "client: print": fit.text,
        "client: ranef": fit.ranef,
        "client: 100 predictions": partial(fit.predict, table.head(100)),
        "client: draws": fit.draws,
        "client: to_arviz": fit.to_arviz,
    }


def command(table: pl.DataFrame, formula: str) -> Calls:
    def run() -> None:
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            table.write_csv(file.name)
            program = Path(sys.executable).with_name("stanchion")
            subprocess.run([program, "fit", file.name, formula], check=True, capture_output=True)

    return {"command: fit": run}


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def report(label: str, call: Callable[[], object], server: psutil.Process) -> None:
    with peak_memory(server) as samples:
        first = timed(call)
    repeats = []
    while first < SLOW_SECONDS and sum(repeats) < REPEAT_SECONDS and len(repeats) < 21:
        repeats.append(timed(call))
    again = f"{1000 * statistics.median(repeats):,.0f}" if repeats else ""
    print(f"| {label} | {1000 * first:,.0f} | {again} | {max(samples) / 1e6:,.0f} |", flush=True)


def run(name: str, only: str, skip: str) -> None:
    case, (x, group) = CASES[name], COLUMNS[name]
    table = case.table()
    with service() as (api, server), Client(str(api.base_url)) as client:
        dataset = send(api, "/v1/datasets", table.write_csv().encode()).json()["id"]
        fit = send(api, "/v1/fits?wait=3600", case.request | {"dataset": dataset, "sampler": {"seed": 1}}).json()
        send(api, f"/v1/fits/{fit['id']}/diagnostics")
        print(f"\n{name}: {table.height:,} rows\n\n| Call | First, ms | Again, ms | Peak, MB |\n|---|--:|--:|--:|")
        calls = routes(api, fit, table, x, group) | (costly_routes(api, fit, group) if name == "sleepstudy" else {})
        for label, call in (calls | client_calls(client, fit["id"], table) | command(table, *case.formulas)).items():
            if re.search(only, label) and not re.search(skip, label):
                report(label, call, server)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=list(COLUMNS))
    parser.add_argument("--only", default="", help="a regular expression for the calls to time")
    parser.add_argument("--skip", default="^$", help="and one for those to leave out")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # the client's notices
    for name in options.cases:
        run(name, options.only, options.skip)
