import numpy as np
import pytest

from stanchion.model.build import build_model
from stanchion.schemas.model import ModelRequest
from stanchion.services.changes import Version, breaks
from stanchion.services.models import observations
from stanchion.services.tallies import tally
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
    return Version(built.model, observations(built, table.rows), tally(built.model, table, built.rows))


def changed(column, change, **size):
    columns = night(1, **size)
    return {**columns, column: change(columns[column])}


def renamed(column, old, new):
    return changed(column, lambda values: np.where(values == old, new, values))


def in_most(column, old, new, share):
    """With a new value in about this share of the rows that have the old one, or of all rows for None."""
    chosen = np.arange(300) % 100 < 100 * share
    return changed(column, lambda values: np.where(chosen & (old is None or values == old), new, values))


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
        (in_most("arm", "sign", "video", 0.4), {}),
        (in_most("x", None, 0, 0.2), {}),
        (in_most("site", "s1", "s2", 0.95), {}),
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


def test_chance_in_small_samples_is_no_break():
    versions = [version(night(seed, rows=40), "y ~ arm + won + day") for seed in range(30)]
    assert not any(breaks(a, b) for a in versions for b in versions)


def test_a_level_that_keeps_its_rows_among_many_new_ones_is_no_break():
    first, more = night(), night(1, rows=1500)
    more["arm"] = np.char.add("web ", more["arm"])
    assert breaks(version(first), version({name: [*first[name], *more[name]] for name in first})) == []


def test_levels_are_counted_after_their_merge():
    merged = version(in_most("arm", "sign", "web", 0.95), factors={"arm": {"merge": {"sign": ["web"]}}})
    assert breaks(version(night()), merged) == []


@pytest.mark.parametrize(
    "cells", [["2024-01-01", "2024-01-02", "2024-01-05"], ["1 mg", "2.5 mg", "4 mg"], [10**16, 2 * 10**16, 3 * 10**16]]
)
def test_dates_and_numbers_in_text_may_pile_up_too(cells):
    before, after = ({**night(), "x": own} for own in (cells * 100, cells * 2 + cells[:1] * 294))
    found = breaks(version(before, "y ~ as.numeric(x)"), version(after, "y ~ as.numeric(x)"))
    assert f"`x` is `{cells[0]}` in 296 of 300 rows" in " ".join(found)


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
        (in_most("arm", "sign", "web", 0.95), {}, "`arm` is `sign` in "),
        (in_most("arm", "sign", "video", 0.95), {}, "`arm` is `sign` in "),
        (in_most("arm", "sign", "Sign", 0.1), {}, "`arm` now has `Sign` beside `sign`"),
        (in_most("x", None, 0, 0.97), {}, "`x` is `0` in 291 of 300 rows, where its commonest value was in 1 of 300"),
        (in_most("y", None, 20, 0.5), {}, "`y` is `20` in 150 of 300 rows"),
        (in_most("site", None, "unknown", 0.8), {}, "`site` is `unknown` in 240 of 300 rows"),
        (changed("rare", lambda rare: 1 - rare), {"formula": "y ~ rare"}, "`rare` is `0` in "),
        (in_most("won", "yes", "no", 0.95), {"formula": "won ~ x", "family": "bernoulli"}, "`won` is `yes` in "),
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
