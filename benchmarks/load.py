"""The service under load: many small fits from many clients, reads while they run, and lists of 100,000 fits.

    python -m benchmarks.load [--fits 1000] [--clients 20] [--stored 100000] [--team]

It starts a service of its own: embedded, or with --team on Postgres and Redis, which must be on the PATH.
"""

import argparse
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import batched, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psutil
from sqlalchemy import insert, select

from stanchion.settings import Settings
from stanchion.storage.database import Database
from stanchion.storage.records import FitRecord, JobRecord, new_id
from tests.processes import Deployment
from tests.requests import as_csv, records
from tests.servers import Postgres, Redis


def timed(api, path):
    began = time.perf_counter()
    api.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - began)


def show(name, milliseconds):
    median, high = np.percentile(milliseconds, [50, 99])
    print(f"  {name:<28} median {median:7.1f} ms   99th percentile {high:7.1f} ms   ({len(milliseconds):,} requests)")


def megabytes(processes):
    """Of these processes, and of their children."""
    own = children = 0
    for process in processes:
        own += process.memory_info().rss
        for child in process.children(recursive=True):
            with suppress(psutil.Error):
                children += child.memory_info().rss
    return own // 2**20, children // 2**20


def one_at_a_time(api, request):
    print("One fit at a time")
    walls, overheads = [], []
    for _ in range(20):
        began = time.perf_counter()
        fit = api.post("/v1/fits?wait=600", json=request).json()
        walls.append(1000 * (time.perf_counter() - began))
        own = ("queued", "load", "store", "total")
        overheads.append(walls[-1] - 1000 * sum(s for stage, s in fit["timing"].items() if stage not in own))
    show("POST to finished fit", walls)
    show("of which not the sampler's", overheads)
    return fit["id"]


def many_clients(api, request, processes, known, fits, clients):
    print(f"{fits:,} fits from {clients} clients")

    def fit_and_read(seed):
        fit = api.post("/v1/fits?wait=600", json={**request, "sampler": {"seed": seed}}).json()
        return fit["status"], api.get(f"/v1/fits/{fit.get('id')}/summary").status_code

    reads = {"fit": f"/v1/fits/{known}", "list": "/v1/fits"} | {
        t: f"/v1/fits/{known}/{t}" for t in ("summary", "ranef")
    }
    latencies, memory, began = defaultdict(list), {}, time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        futures = [pool.submit(fit_and_read, seed) for seed in range(fits)]
        for name, path in cycle(reads.items()):
            done = sum(future.done() for future in futures)
            if (fifth := 5 * done // fits) not in memory:
                memory[fifth] = done, *megabytes(processes)
            if done == fits:
                break
            latencies[name].append(timed(api, path))
            time.sleep(0.02)
    seconds, outcomes = time.perf_counter() - began, Counter(future.result() for future in futures)
    print(f"  {outcomes['succeeded', 200]:,} succeeded in {seconds:.1f} s, {fits / seconds:.1f} a second")
    for done, own, children in memory.values():
        print(f"  after {done:>5,} fits: service {own} MB, job processes {children} MB")
    for name, milliseconds in latencies.items():
        show(f"{name}, while fits run", milliseconds)
    assert set(outcomes) == {("succeeded", 200)}, outcomes


def long_lists(api, database, known, stored):
    """The stored fits are copies of one fit's rows."""
    print(f"Lists of {stored:,} fits")
    ids = sorted(new_id() for _ in range(stored))
    for table in (JobRecord.__table__, FitRecord.__table__):
        with database.engine.begin() as connection:
            row = connection.execute(select(table).where(table.c.id == known)).one()._asdict()
            for batch in batched(ids, 5000):
                connection.execute(insert(table), [{**row, "id": id} for id in batch])
    paths = {
        "first page": "/v1/fits",
        "last page": f"/v1/fits?cursor={ids[50]}",
        "by status, none found": "/v1/fits?status=failed",
        "by status, all found": "/v1/fits?status=succeeded",
        "by name, none found": "/v1/fits?name=absent",
        "by data set": f"/v1/fits?dataset={row['dataset_id']}",
        "jobs by status": "/v1/jobs?status=succeeded",
        "metrics": "/metrics",
    }
    for name, path in paths.items():
        show(name, [timed(api, path) for _ in range(20)])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in {"fits": 1000, "clients": 20, "stored": 100_000}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--team", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder, urls = Path(stack.enter_context(TemporaryDirectory())), {}
        if options.team:
            postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
            urls = {"database_url": postgres.new_database(), "broker_url": redis.url}
        deployment = stack.enter_context(Deployment(folder, **urls))
        if options.team:
            deployment.start("worker")
        url = deployment.serve(*["--no-worker"] * options.team).api.base_url
        api = stack.enter_context(httpx.Client(base_url=url, timeout=900, limits=httpx.Limits()))
        dataset = api.post("/v1/datasets", content=as_csv(records(groups=18))).json()["id"]
        request = {"dataset": dataset, "formula": "y ~ x + (1 | g)", "sampler": {"seed": 1}}
        api.post("/v1/fits?wait=600", json=request).raise_for_status()
        known = one_at_a_time(api, request)
        many_clients(api, request, deployment.processes, known, options.fits, options.clients)
        long_lists(api, Database(Settings(home=folder / "home", **urls)), known, options.stored)
        one_at_a_time(api, request)


if __name__ == "__main__":
    main()
