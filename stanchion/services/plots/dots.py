"""The dots under a fitted curve: the data, adjusted for whatever else the curve holds equal."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import special

from stanchion.arrays import Array
from stanchion.model.families.support import REALS
from stanchion.posterior.predicting.standardised import is_additive
from stanchion.services.plots.averages import own_means
from stanchion.services.plots.raw import few_dots, raw_means
from stanchion.services.plots.subject import Subject
from stanchion.wording import listing

MOST_DOTS = 2000


def dots(
    subject: Subject, raw: pl.DataFrame, curves: pl.DataFrame, others: Sequence[str], *, own_groups: bool
) -> pl.DataFrame:
    """Outcomes that are only 0 or 1 show nothing one by one, so they and all successes in trials are drawn as shares.

    Rows that differ in `others` could lie far from a curve that is right. Each dot is then put as far from its curve
    as it is from what the fit expects of its own rows, as a partial residual is. With `own_groups`, a curve has
    the effects of its rows' groups.
    """
    model = subject.model
    pooled = model.family.gives_shares
    keys = [name for name in ("part", "category", "line") if name in curves]
    raw = raw.join(curves.select(keys).unique(), on=keys, how="semi", maintain_order="left")
    if others:
        raw = raw.filter(pl.col("x").is_between(pl.lit(curves["x"]).min() - 1e-4, pl.lit(curves["x"]).max() + 1e-4))
    raw = raw if pooled else few_dots(subject, raw, MOST_DOTS)
    if not others or raw.is_empty():
        subject.remarks.extend(["Dots are the raw shares."] * pooled)
        return raw_means(subject, raw) if pooled else raw

    groups = own_groups or not is_additive(model)
    rows, index = np.unique(raw["row"].to_numpy(), return_inverse=True)
    category = (
        raw["category"].replace_strict(model.categories, range(len(model.categories))) if "category" in raw else 0
    )
    raw = raw.with_columns(
        own=own_means(subject, rows, groups=groups)[index, category], drawn=_heights(raw, curves, keys)
    )
    held = [*others, *(grouping.name for grouping in model.groupings if groups and not own_groups)]
    subject.remarks.append(f"Dots are the {'shares' if pooled else 'responses'}, adjusted for {listing(held, most=5)}.")
    raw = raw_means(subject, raw) if pooled else raw
    own, drawn = raw["own"].to_numpy(), raw["drawn"].to_numpy()

    def moved(y: Array) -> Array:
        result: Array
        if pooled or model.family.support.upper == 1:
            result = special.expit(special.logit(y) + special.logit(drawn) - special.logit(own))
        elif model.family.support is REALS:
            result = y + drawn - own
        else:  # a residual shrinks with its mean, which keeps the dot above 0
            result = drawn + (y - own) * np.minimum(drawn / own, 1)
        return result

    return raw.with_columns(**{name: moved(raw[name].to_numpy()) for name in ("y", "end") if name in raw})


def _heights(raw: pl.DataFrame, curves: pl.DataFrame, keys: Sequence[str]) -> Array:
    """The height of each row's curve at the row's x."""
    heights, by_key = np.empty(len(raw)), curves.sort("x").partition_by(keys, as_dict=True)
    for key, rows in raw.with_row_index("place").partition_by(keys, as_dict=True).items():
        heights[rows["place"]] = np.interp(rows["x"], by_key[key]["x"], by_key[key]["estimate"])
    return heights
