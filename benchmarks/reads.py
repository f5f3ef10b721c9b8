"""Time everything that is read or asked of a fit, through HTTP, on a small fit and a large one.

    python benchmarks/reads.py [sleepstudy] [insteval]

`first` is the first such request to a service that has the fit open, and `again` the median of repeats. `peak` is the
resident memory of the largest of the service's processes during the first request, the memory-mapped draws included.
"""

import statistics
import sys
import time

import httpx
import polars as pl
from cases import SHARED
from serving import peak_memory, service

CASES = {
    "sleepstudy": ("Reaction ~ Days + (Days | Subject)", "Days", "Subject"),
    "insteval": ("y ~ service + (1 | s) + (1 | d)", "service", "d"),
}
REPEAT_SECONDS = 1


def requests(rows: list[dict], x: str, group: str) -> dict[str, tuple[str, dict | None]]:
    new = [row | {group: f"new{i}"} for i, row in enumerate(rows)]
    return {
        "summary": ("summary", None),
        "ranef": ("ranef", None),
        "coef, hdi": ("coef?interval=hdi", None),
        "100 predictions": ("predictions", {"data": rows}),
        "100 new responses": ("predictions", {"data": rows, "kind": "response"}),
        "100 marginal means of rows": ("predictions", {"data": rows, "groups": "marginal"}),
        "100 unseen groups": ("predictions", {"data": new, "new_levels": "draw"}),
        "all fitted rows": ("predictions", {}),
        "totals by group": ("predictions", {"aggregate": {"by": group}}),
        "hypotheses": ("hypotheses", {"expressions": [f"b_{x} > 0", f"exp(b_{x} / sigma)"]}),
        "contrasts": ("marginal-means", {"by": x, "contrast": "pairwise"}),
        "r2": ("r2", None),
        "icc": ("icc", None),
        "checks": ("checks", {}),
        "checks by group": ("checks", {"by": group}),
        "overlap": ("overlap", {"by": x, "at": {x: [0, 1]}}),
        "sensitivity": ("sensitivity", None),
        "loo": ("loo?wait=3600", None),
    }


def timed(api: httpx.Client, url: str, body: dict | None) -> float:
    start = time.perf_counter()
    reply = api.get(url) if body is None else api.post(url, json=body)
    seconds = time.perf_counter() - start
    if reply.status_code not in (200, 201):
        raise SystemExit(f"{url}: {reply.status_code} {reply.text[:500]}")
    return seconds


def run(name: str) -> None:
    formula, x, group = CASES[name]
    path = SHARED / "data" / f"{name}.csv"
    with service() as (api, server):
        dataset = api.post("/v1/datasets", content=path.read_bytes()).json()["id"]
        request = {"dataset": dataset, "formula": formula, "sampler": {"seed": 1, "draws": 1000}}
        fit = api.post("/v1/fits?wait=3600", json=request).json()
        url = f"/v1/fits/{fit['id']}"
        timed(api, f"{url}/diagnostics", None)
        print(f"\n{name}: {fit['observations']['used']:,} rows by 4,000 draws\n")
        print("| Request | First, ms | Again, ms | Peak, MB |\n|---|--:|--:|--:|")
        for label, (route, body) in requests(pl.read_csv(path).sample(100, seed=1).to_dicts(), x, group).items():
            with peak_memory(server) as samples:
                first = timed(api, f"{url}/{route}", body)
            repeats = [timed(api, f"{url}/{route}", body)]
            while sum(repeats) < REPEAT_SECONDS and len(repeats) < 21:
                repeats.append(timed(api, f"{url}/{route}", body))
            again = statistics.median(repeats)
            print(f"| {label} | {1000 * first:,.0f} | {1000 * again:,.0f} | {max(samples) / 2**20:,.0f} |", flush=True)
        if name == "sleepstudy":
            for options in ({"group": group}, {"criterion": "kfold"}, {"criterion": "bayes_factor"}):
                seconds = timed(api, "/v1/comparisons?wait=3600", {"fits": [fit["id"]], **options})
                print(f"| comparison, {options.get('criterion', 'loo by group')} | {1000 * seconds:,.0f} | | |")


if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        run(case)
