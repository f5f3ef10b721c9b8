"""Ask a running service about a fit, and simulate data to fit."""

import numpy as np


def reply_of(api, fit, route, body=None, status=200, **query):
    url = f"/v1/fits/{fit['id']}/{route}"
    reply = api.get(url, params=query) if body is None else api.post(url, json=body)
    assert reply.status_code == status, reply.text
    return reply.json()


def rows_of(api, fit, route, body=None, **query):
    return reply_of(api, fit, route, body, **query)["rows"]


def refusal(api, fit, route, body=None, status=422, **query):
    return reply_of(api, fit, route, body, status, **query)


def column(rows, name):
    return np.array([row[name] for row in rows])


def codes(reply):
    return [notice["code"] for notice in reply["notices"]]


def draws_of(api, fit, *names):
    """From the route for draws, which shares no code with what is tested against it."""
    rows = rows_of(api, fit, "draws", parameter=list(names))
    return [column(rows, name) for name in names]


def compare(api, fits, status=201, **options):
    reply = api.post("/v1/comparisons?wait=500", json={"fits": [fit["id"] for fit in fits], **options})
    assert reply.status_code == status, reply.text
    assert status != 201 or reply.json()["status"] == "succeeded", reply.text
    return reply.json()


def records(**columns):
    cells = zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in cells]


def grouped_data():
    """Twelve groups in four regions, with unbalanced factors and a response of each common kind."""
    rng = np.random.default_rng(1)
    g, x = np.repeat(np.arange(12), 10), rng.normal(size=120)
    f, flag = rng.choice(3, 120, p=[0.5, 0.3, 0.2]), rng.random(120) < 0.3
    eta = 0.6 * x + 0.5 * f + 0.4 * flag + rng.normal(size=12)[g] + 0.4 * rng.normal(size=12)[g] * x
    n, hours = rng.integers(5, 15, 120), rng.uniform(1, 3, 120)
    return records(
        g=[f"g{level}" for level in g],
        region=np.array(list("NESW"))[g // 3],
        site=g % 3,
        f=np.array(["1st", "2nd", "3rd"])[f],
        flag=flag,
        x=x,
        n=n,
        hours=hours,
        y=10 + eta + 0.7 * rng.normal(size=120),
        wins=rng.binomial(n, 1 / (1 + np.exp(-eta))),
        events=rng.poisson(hours * np.exp(eta / 2)),
    )


DATA = grouped_data()
LEVELS = {"f": {"levels": ["3rd", "2nd", "1st"]}}
NORMAL = {"data": DATA, "formula": "y ~ x + f + flag + (x | g)", "factors": LEVELS}
BINOMIAL = {"data": DATA, "formula": "wins | trials(n) ~ x + f + (1 | g)", "family": "binomial"}
POISSON = {"data": DATA, "formula": "events ~ x + offset(log(hours)) + (1 | region/site)", "family": "poisson"}
