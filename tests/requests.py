"""Fit requests on simulated data, for tests of the service itself."""

import numpy as np


def records(seed=0, groups=8, each=10):
    rng = np.random.default_rng(seed)
    group, x = np.repeat(np.arange(groups), each), rng.normal(size=groups * each)
    y = 1 + 2 * x + rng.normal(size=groups)[group] + rng.normal(0, 0.5, len(x))
    return [
        {"y": round(y, 3), "x": round(x, 3), "g": f"g{g}"}
        for y, x, g in zip(y.tolist(), x.tolist(), group, strict=True)
    ]


def as_csv(rows):
    return "\n".join(",".join(map(str, row)) for row in [rows[0], *(row.values() for row in rows)]).encode()


SMALL = {"data": records(), "formula": "y ~ x + (1 | g)", "sampler": {"seed": 1}}
UNHEALTHY = {**SMALL, "sampler": {"seed": 1, "draws": 20}}
# Thinning buys time without size: a second or two, and hours.
SLOW = {**SMALL, "family": "student", "sampler": {"seed": 1, "chains": 2, "draws": 500, "thin": 20}}
ENDLESS = {**SMALL, "family": "student", "sampler": {"seed": 1, "draws": 20_000, "thin": 1000}}
