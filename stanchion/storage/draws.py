"""A fit's draws, as a NetCDF file that ArviZ opens.

posterior/population      (parameter, chain, draw)
posterior/effects_<k>     (effect_<k>, chain, draw), for the model's k-th grouping, or the penalty of a term after them
sample_stats/<name>       (chain, draw)
convergence/values        (statistic, parameter)
effects/values            (effect, figure), if stored: the rows of the table of group effects

Parameters' names are the labels of their axis, which may hold any character. They are read by those labels.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.model.draws import Draws
from stanchion.model.spec import Model
from stanchion.schemas.posterior import PosteriorRow
from stanchion.storage.formats import check_format
from stanchion.storage.netcdf import Group, Variable, write_netcdf
from stanchion.wording import listing

FORMAT = 1
SAMPLE = ("chain", "draw")


def write_draws(path: Path, draws: Draws, convergence: Mapping[str, Array], effects_table: Array) -> None:
    model, shape = draws.model, (-1, draws.chains, draws.count // draws.chains)
    coordinates: dict[str, Sequence[str] | range] = {**sample_coordinates(draws), "parameter": model.parameter_names}
    variables = {"population": Variable(("parameter", *SAMPLE), draws.population.reshape(shape))}
    for k, grouping in enumerate(own.grouping for own in model.normal_effects):
        coordinates[f"effect_{k}"] = grouping.effect_names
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
        order = _order(file["posterior/parameter"], model.parameter_names)
        population = file["posterior/population"][()][order]
        population.flags.writeable = False
        _, chains, each = population.shape
        effects = {}
        for k, g in enumerate(own.grouping for own in model.normal_effects):
            stored = _mapped(path, file[f"posterior/effects_{k}"])[
                _order(file[f"posterior/effect_{k}"], g.effect_names)
            ]
            effects[g.name] = stored.reshape(len(g.effects), len(g.levels), chains * each)
        stats = {
            name: stored[()].astype(stored.attrs.get("dtype", stored.dtype)).ravel()
            for name, stored in file.get("sample_stats", {}).items()
            if name not in SAMPLE
        }
        convergence = dict(
            zip(file["convergence/statistic"].asstr()[()], file["convergence/values"][()][:, order], strict=True)
        )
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


def _order(labels: h5py.Dataset, names: Sequence[str]) -> Indices | slice:
    """Where each name lies among the stored labels. A slice keeps the values where they are."""
    if (stored := labels.asstr()[()].tolist()) == list(names):
        return slice(None)
    positions = {label: position for position, label in enumerate(stored)}
    if lacking := [name for name in names if name not in positions]:
        raise ValueError(f"The file of draws lacks {listing(lacking)}.")
    return np.array([positions[name] for name in names])


def _mapped(path: Path, stored: h5py.Dataset) -> Array:
    return np.asarray(np.memmap(path, stored.dtype, "r", stored.id.get_offset(), stored.shape))
