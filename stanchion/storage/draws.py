"""A fit's draws, as a NetCDF file that ArviZ opens.

posterior/population      (parameter, chain, draw)
posterior/effects_<k>     (effect_<k>, chain, draw), for the model's k-th grouping
sample_stats/<name>       (chain, draw)
convergence/values        (statistic, parameter)
effects/values            (effect, figure), if stored: the rows of the table of group effects

Parameters' names are the labels of their axis, which may hold any character.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np

from stanchion.arrays import Array
from stanchion.model.draws import Draws
from stanchion.model.spec import Model
from stanchion.schemas.posterior import PosteriorRow
from stanchion.storage.formats import check_format
from stanchion.storage.netcdf import Group, Variable, write_netcdf

FORMAT = 1
SAMPLE = ("chain", "draw")


def write_draws(path: Path, draws: Draws, convergence: Mapping[str, Array], effects_table: Array) -> None:
    model, shape = draws.model, (-1, draws.chains, draws.count // draws.chains)
    coordinates: dict[str, Sequence[str] | range] = {**sample_coordinates(draws), "parameter": model.parameter_names}
    variables = {"population": Variable(("parameter", *SAMPLE), draws.population.reshape(shape))}
    for k, grouping in enumerate(model.groupings):
        effects, levels = range(len(grouping.effects)), range(len(grouping.levels))
        coordinates[f"effect_{k}"] = [grouping.effect_name(effect, level) for effect in effects for level in levels]
        variables[f"effects_{k}"] = Variable((f"effect_{k}", *SAMPLE), draws.effects[grouping.name].reshape(shape))
    figures = Group(
        {"statistic": list(convergence), "parameter": model.parameter_names},
        {"values": Variable(("statistic", "parameter"), np.array(list(convergence.values())))},
    )
    groups = {"posterior": Group(coordinates, variables), **sample_stats(draws), "convergence": figures}
    if len(effects_table):
        axes: dict[str, Sequence[str] | range] = {
            "effect": range(len(effects_table)),
            "figure": list(PosteriorRow.model_fields),
        }
        groups["effects"] = Group(axes, {"values": Variable(("effect", "figure"), effects_table)})
    write_netcdf(path, groups, {"inference_library": "stanchion", "stanchion_format": FORMAT})


def read_draws(path: Path, model: Model) -> tuple[Draws, dict[str, Array], Array | None]:
    """What `write_draws` was given. Group effects are read as they are used, even if the file is removed first."""
    with h5py.File(path, "r", locking=False) as file:
        check_format("The file of draws", int(file.attrs["stanchion_format"]), FORMAT)
        population = file["posterior/population"][()]
        population.flags.writeable = False
        _, chains, each = population.shape
        effects = {
            g.name: _mapped(path, file[f"posterior/effects_{k}"]).reshape(len(g.effects), len(g.levels), chains * each)
            for k, g in enumerate(model.groupings)
        }
        stats = {
            name: stored[()].astype(stored.attrs.get("dtype", stored.dtype)).ravel()
            for name, stored in file.get("sample_stats", {}).items()
            if name not in SAMPLE
        }
        convergence = dict(zip(file["convergence/statistic"].asstr()[()], file["convergence/values"][()], strict=True))
        table = _mapped(path, file["effects/values"]) if "effects" in file else None
    return Draws(model, chains, population.reshape(-1, chains * each), effects, stats), convergence, table


def sample_coordinates(draws: Draws) -> dict[str, range]:
    return {"chain": range(draws.chains), "draw": range(draws.count // draws.chains)}


def sample_stats(draws: Draws) -> dict[str, Group]:
    """ArviZ's group of that name. Draws straight from the priors have none."""
    variables = {
        name: Variable(SAMPLE, values.astype(bool if name == "diverging" else values.dtype).reshape(draws.chains, -1))
        for name, values in draws.sample_stats.items()
    }
    return {"sample_stats": Group(sample_coordinates(draws), variables)} if variables else {}


def _mapped(path: Path, stored: h5py.Dataset) -> Array:
    return np.asarray(np.memmap(path, stored.dtype, "r", stored.id.get_offset(), stored.shape))
