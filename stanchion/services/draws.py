"""A fit's draws, to take away."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from stanchion.arrays import Array, Indices
from stanchion.errors import InvalidInput
from stanchion.model.draws import Draws
from stanchion.services.fitted import Fitted
from stanchion.storage.draws import SAMPLE, sample_coordinates, sample_stats
from stanchion.storage.netcdf import Group, Variable, write_netcdf
from stanchion.wording import quote, suggest


def draws_table(fitted: Fitted, parameters: Sequence[str]) -> pl.DataFrame:
    """`chain`, `draw` and a column for each parameter: all of them if none is named."""
    draws = fitted.draws
    chain, draw = np.divmod(np.arange(draws.count), draws.count // draws.chains)
    columns: dict[str, Array | Indices] = {"chain": chain + 1, "draw": draw + 1}
    for members in _select(draws, parameters).values():
        columns |= members
    return pl.DataFrame(columns)


def export_netcdf(fitted: Fitted, parameters: Sequence[str], path: Path) -> None:
    """As ArviZ's users expect it: a variable for each parameter, and `r_id` by chain, draw, level and term."""
    draws = fitted.draws
    shape = (draws.chains, draws.count // draws.chains)
    coordinates: dict[str, Sequence[str] | range] = {**sample_coordinates(draws)}
    axes = {
        variable: {"level": grouping.levels, "term": [e.label for e in grouping.effects if e.variable == variable]}
        for grouping in (each.grouping for each in draws.model.normal_effects)
        for variable in {effect.variable for effect in grouping.effects}
    }
    variables: dict[str, Variable] = {}
    for name, members in _select(draws, parameters).items():
        key = _netcdf_name(name)
        while key in variables or key in coordinates:
            key += "_"
        own = {f"{key}[{axis}]": labels for axis, labels in axes.get(name, {}).items()}
        values = np.stack(list(members.values())).reshape(*map(len, reversed(own.values())), draws.count).T
        variables[key] = Variable((*SAMPLE, *own), values.reshape(*shape, *values.shape[1:]), {"parameter": name})
        coordinates |= own
    groups = {"posterior": Group(coordinates, variables), **sample_stats(draws)}
    write_netcdf(path, groups, {"inference_library": "stanchion", "fit": fitted.id})


def _select(draws: Draws, parameters: Sequence[str]) -> dict[str, dict[str, Array]]:
    """For each name, its draws; or, for a name such as `r_id`, those of each of its effects, term after term."""
    single = dict(zip(draws.model.parameter_names, draws.population, strict=True))
    chosen = {name: {name: values} for name, values in single.items()}
    if not parameters or not set(parameters) <= set(single):
        for grouping in (each.grouping for each in draws.model.normal_effects):
            for k, effect in enumerate(grouping.effects):
                members = {grouping.effect_name(k, n): row for n, row in enumerate(draws.effects[grouping.name][k])}
                chosen.setdefault(effect.variable, {}).update(members)
                single |= members
    for name in parameters:
        if name not in chosen and name not in single:
            hint = suggest(name, chosen, "parameters")
            raise InvalidInput(f"The fit has no parameter {quote(name)}. {hint}", code="unknown_parameter")
    return {name: chosen.get(name) or {name: single[name]} for name in parameters} or chosen


def _netcdf_name(name: str) -> str:
    """NetCDF bars `/`, control characters and a last space from a name. Each gets the sign that pictures it."""
    return re.sub(r"[\x00-\x1f]| \Z", lambda m: chr(0x2400 + ord(m[0])), name).translate(_SIGNS)


_SIGNS = str.maketrans({"/": "\N{DIVISION SLASH}", "\x7f": "\N{SYMBOL FOR DELETE}"})
