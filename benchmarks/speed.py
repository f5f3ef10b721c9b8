"""Effective draws a second, from POST to a finished, stored fit, beside other tools on the same machine.

    benchmarks/speed [CASE or classic or shapes or long ...] [--against TOOL ...] [--seeds N]

Everyone draws 4 chains of 1,000 with their default priors and settings. Figures are medians over the seeds. `off` is
the largest distance, in our posterior sds, between a peer's posterior mean of a slope and ours.
"""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean, median

import httpx
import psutil
from cases import CASES, CLASSIC, LONG, SHAPES, SHARED, Case
from rivals import PEERS, NoResult, Result, run_peer
from serving import peak_memory, service

GROUPS = {"classic": CLASSIC, "shapes": SHAPES, "long": LONG}
AGREEMENT = 0.5  # in posterior sds: room for Monte Carlo error and for each tool's own default priors


def run_ours(api: httpx.Client, server: psutil.Process, name: str, dataset: str, seed: int) -> Result:
    request = CASES[name].request | {"dataset": dataset, "sampler": {"seed": seed}}
    with peak_memory(server) as memory:
        began = time.perf_counter()
        fit = api.post("/v1/fits?wait=600", json=request).raise_for_status().json()
        while fit["status"] in ("queued", "running"):
            fit = api.get(f"/v1/fits/{fit['id']}?wait=600").json()
        seconds = time.perf_counter() - began
    if fit["status"] != "succeeded":
        raise NoResult(fit["error"]["detail"])
    rows = {row["parameter"]: row for row in api.get(f"/v1/fits/{fit['id']}/summary").json()["rows"]}
    api.delete(f"/v1/fits/{fit['id']}")
    health = fit["diagnostics"]
    if name in LONG or not health["healthy"] or len(health["attempts"]) > 1:
        print(f"  seed {seed}: {'healthy' if health['healthy'] else 'UNHEALTHY'} after {seconds:.0f} s", flush=True)
        for run in health["attempts"]:
            figures = ("warmup", "thin", "gradients", "divergences", "max_rhat", "min_ess_bulk", "min_ess_tail")
            print("    " + ", ".join(f"{figure} {run[figure] or 0:.6g}" for figure in figures))
    if name == "rt-shifted":
        truth = json.loads((SHARED / "expected" / "rt-truth.json").read_text())
        covered = sum(
            rows[parameter]["lower"] <= value <= rows[parameter]["upper"] for parameter, value in truth.items()
        )
        print(f"  seed {seed}: the 95% intervals cover {covered} of the {len(truth)} true values")
    slopes = {p[2:]: row for p, row in rows.items() if p.startswith("b_") and "Intercept" not in p}
    means, sds = ({p: row[figure] for p, row in slopes.items()} for figure in ("mean", "sd"))
    return Result(seconds, min(health["min_ess_bulk"], health["min_ess_tail"]), max(memory) / 1e6, means, sds)


def measure(tool: str, run: Callable[[int], Result], seeds: int, ours: Result | None) -> tuple[float, Result] | None:
    """Print a tool's line, and return its median rate with its last result."""
    try:
        results = [run(seed) for seed in range(1, seeds + 1)]
    except NoResult as reason:
        print(f"  {tool:13} {reason}", flush=True)
        return None
    rate, last = median(r.ess / r.seconds for r in results), results[-1]
    seconds, megabytes = median(r.seconds for r in results), median(r.megabytes for r in results)
    line = f"{seconds:8.2f} s {megabytes:6.0f} MB {rate:9.1f} a second"
    if gaps := ours and [abs(last.means[p] - ours.means[p]) / ours.sds[p] for p in ours.means if p in last.means]:
        line += f"  off {max(gaps):.2f}" + (" DISAGREES" if max(gaps) > AGREEMENT else "")
    print(f"  {tool:13}{line}", flush=True)
    return rate, last


def compare(
    api: httpx.Client, server: psutil.Process, name: str, case: Case, options: argparse.Namespace
) -> float | None:
    """Our lead over the best peer that finished."""
    table = case.table()
    print(f"{name} ({table.height:,} rows)")
    dataset = api.post("/v1/datasets", content=table.write_csv()).raise_for_status().json()["id"]
    ours = measure("stanchion", partial(run_ours, api, server, name, dataset), options.seeds, None)
    rates = []
    for tool in options.against if ours else []:
        run = partial(run_peer, tool, case, table, patience=options.patience, reuse=options.reuse)
        rates += (measure(tool, run, options.peer_seeds or options.seeds, ours[1]) or ())[:1]
    if not rates:
        return None
    print(f"  lead {ours[0] / max(rates):.1f}")
    return ours[0] / max(rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=["classic", "shapes"])
    parser.add_argument("--against", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peer-seeds", type=int, help="fewer seeds for the peers, which take far longer")
    parser.add_argument("--patience", type=float, default=1800, help="seconds after which another tool is stopped")
    parser.add_argument(
        "--reuse", action="store_true", help="take the peers' results on this machine where there are any"
    )
    options = parser.parse_args()
    names = [name for chosen in options.cases for name in GROUPS.get(chosen, [chosen])]
    with service() as (api, server):
        leads = [lead for name in names if (lead := compare(api, server, name, CASES[name], options))]
    if leads:
        print(f"Lead on {len(leads)} cases: geometric mean {geometric_mean(leads):.1f}, least {min(leads):.1f}")


if __name__ == "__main__":
    main()
