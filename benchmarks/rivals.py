"""Run one fit on a peer, in a process of its own."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from cases import Case
from serving import peak_memory

from stanchion.posterior.summaries.convergence import convergence

SCRIPTS = Path(__file__).parent / "peers"
TOOLS = Path(__file__).parents[1] / ".tools"
PEERS = ("brms-stanli", "bambi", "rstanarm", "brms-cmdstan")
FAMILIES = {  # that a peer can fit with group effects, and with no formula for a second parameter
    "bambi": {"gaussian", "bernoulli", "binomial", "poisson", "negbinomial", "gamma", "student", "cumulative"},
    "rstanarm": {"gaussian", "bernoulli", "binomial", "poisson", "negbinomial", "gamma"},
}


@dataclass(frozen=True)
class Result:
    seconds: float
    ess: float  # the least bulk or tail ESS of all parameters but the group effects
    megabytes: float
    means: dict[str, float] = field(default_factory=dict)
    sds: dict[str, float] = field(default_factory=dict)


class NoResult(Exception):
    """The message is shown in place of the figures."""


def run_peer(peer: str, case: Case, table: pl.DataFrame, seed: int, patience: float, *, reuse: bool) -> Result:
    """Every outcome is kept. With `reuse`, the last one for the same table, model and seed stands."""
    if peer in FAMILIES and (case.family not in FAMILIES[peer] or len(case.formulas) > 1):
        raise NoResult("cannot")
    key = sha256(f"{case.request}{table.write_csv()}".encode()).hexdigest()[:16]
    kept = TOOLS / "peer-results" / f"{peer}-{key}-{seed}.json"
    if not (reuse and kept.exists()):
        try:
            outcome = asdict(_fit(peer, case, table, seed, patience))
        except NoResult as reason:
            outcome = str(reason)
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(outcome))
    if isinstance(outcome := json.loads(kept.read_text()), str):
        raise NoResult(outcome)
    return Result(**outcome)


def _fit(peer: str, case: Case, table: pl.DataFrame, seed: int, patience: float) -> Result:
    with tempfile.TemporaryDirectory() as name:
        folder, r = Path(name), [TOOLS / "r" / "bin" / "Rscript", SCRIPTS / "fit.R"]
        table.write_csv(folder / "table.csv")
        (folder / "job.json").write_text(json.dumps(case.request | {"seed": seed}))
        commands = {
            "bambi": [[TOOLS / "bambi" / "bin" / "python", SCRIPTS / "bambi_nutpie.py"]],
            "rstanarm": [[*r, "rstanarm"]],
        }.get(peer, [[*r, "brms"], [sys.executable, SCRIPTS / "brms_program.py", peer.removeprefix("brms-")]])
        megabytes = max(_run([*command, folder], patience) for command in commands)
        draws = pl.read_csv(folder / "draws.csv", infer_schema_length=None)
        figures = convergence(np.ascontiguousarray(draws.to_numpy().T, dtype=float), 4)
        ess = float(np.nanmin([figures.ess_bulk, figures.ess_tail]))
        return Result(float((folder / "seconds").read_text()), ess, megabytes, draws.mean().row(0, named=True))


def _run(command: list, patience: float) -> float:
    """Return the peak memory in megabytes."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, process_group=0) as child:
        with peak_memory(psutil.Process(child.pid)) as memory:
            try:
                _, errors = child.communicate(timeout=patience)
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                raise NoResult(f"over {patience:.0f} s") from None
        if child.returncode:
            print(errors[-1000:], file=sys.stderr)
            raise NoResult("failed")
        return max(memory) / 1e6
