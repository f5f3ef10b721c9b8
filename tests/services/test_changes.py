import numpy as np
import pytest

from stanchion.model.build import build_model
from stanchion.schemas.model import ModelRequest
from stanchion.services.changes import Version, breaks
from stanchion.services.models import observations
from stanchion.tables.read import from_columns

FORMULA = "y ~ arm + x + day + (1 | site)"


def night(seed=0, rows=300, sites=10, start=0):
    rng = np.random.default_rng(seed)
    return {
        "y": rng.normal(20, 3, rows),
        "spend": rng.lognormal(0, 1.5, rows),
        "won": rng.choice(["no", "yes"], rows),
        "rare": (rng.random(rows) < 0.05).astype(int),
        "arm": rng.choice(["control", "sign", "video"], rows),
        "x": rng.normal(size=rows),
        "day": start + rng.integers(0, 30, rows),
        "site": np.char.add("s", rng.integers(0, sites, rows).astype(str)),
        "order": seed * 1000 + np.arange(rows),
    }


def version(columns, formula=FORMULA, **model):
    table = from_columns({name: np.asarray(values).tolist() for name, values in columns.items()})
    built = build_model(ModelRequest.model_validate({"formula": formula, **model}), table)
    return Version(built.model, observations(built, table.rows))


def changed(column, change, **size):
    columns = night(1, **size)
    return {**columns, column: change(columns[column])}


def renamed(column, old, new):
    return changed(column, lambda values: np.where(values == old, new, values))


def with_new(column, label):
    return changed(column, lambda values: np.where(np.arange(len(values)) < 20, label, values))


@pytest.mark.parametrize(
    ("tonight", "model"),
    [
        (night(1, rows=285), {}),
        (night(1, rows=3000, sites=40), {}),
        (night(1, sites=7), {}),
        (night(1, start=400), {}),
        (changed("y", lambda y: y + 2), {}),
        (with_new("arm", "text"), {}),
        (with_new("arm", "banner"), {"formula": "y ~ 0 + arm"}),
        (with_new("site", "a new one"), {}),
        (night(1), {"formula": "rare ~ x + (1 | order)", "family": "poisson"}),
    ],
)
def test_ordinary_change_is_no_break(tonight, model):
    assert breaks(version(night(), **model), version(tonight, **model)) == []


def test_a_heavy_tail_is_no_break():
    versions = [version(night(seed), "spend ~ x") for seed in range(30)]
    assert not any(breaks(a, b) for a in versions for b in versions)


def test_another_formula_is_no_break():
    assert breaks(version(night()), version(night(1), "log(y) ~ factor(day)")) == []


@pytest.mark.parametrize(
    ("tonight", "model", "said"),
    [
        (night(1, rows=150), {}, "It uses 150 rows"),
        (changed("x", lambda x: np.where(x > 0, x, None), rows=900), {}, "of its rows for gaps"),
        (renamed("arm", "sign", "poster"), {}, "`arm` no longer has `sign`, and now has `poster`"),
        (renamed("arm", "video", "sign"), {}, "`arm` no longer has `video`"),
        (with_new("arm", "banner"), {}, "The first level of `arm` is now `banner`"),
        (with_new("arm", "web"), {"factors": {"arm": {"contrasts": "sum"}}}, "The levels of `arm` are now"),
        (changed("site", np.char.upper), {}, "`site` has lost 10 of its 10 levels"),
        (changed("y", lambda y: y / 1000), {}, "`y` now runs from"),
        (changed("y", lambda y: 32 + 1.8 * y), {}, "`y` now runs from"),
        (with_new("y", -999), {}, "`y` now runs from -999"),
        (changed("x", lambda x: 1000 * x), {}, "`x` now runs from"),
        (changed("day", lambda day: 24 * day), {}, "`day` now runs from"),
        (changed("x", lambda x: np.where(x > 0, "high", "low")), {}, "`x` was read as numbers"),
        (renamed("won", "yes", "Gained"), {"formula": "won ~ x", "family": "bernoulli"}, "The levels of `won`"),
        (changed("rare", np.zeros_like), {"formula": "rare ~ x", "family": "bernoulli"}, "the same in every row"),
        (renamed("arm", "sign", "web"), {"formula": "arm ~ x", "family": "categorical"}, "no longer has `sign`"),
    ],
)
def test_a_break_is_named(tonight, model, said):
    assert said in " ".join(breaks(version(night(), **model), version(tonight, **model)))
