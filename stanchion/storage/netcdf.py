"""Write NetCDF-4, which is HDF5 with a dimension scale on each axis.

h5netcdf writes the same file, and takes some ten times as long for each variable.
"""

import io
from collections.abc import Buffer, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Variable:
    dimensions: tuple[str, ...]
    values: NDArray[Any]
    attributes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Group:
    coordinates: Mapping[str, Sequence[str] | range]
    variables: Mapping[str, Variable]


class _Target(io.FileIO):
    """HDF5 crashes its process after a write fails, as on a full disk. So the error waits until HDF5 is done."""

    _error: OSError | None = None

    def write(self, data: Buffer, /) -> int:
        whole = rest = memoryview(data).cast("B")
        while rest and not self._error:
            try:
                rest = rest[super().write(rest) :]
            except OSError as error:
                self._error = error
        return len(whole)

    def truncate(self, size: int | None = None, /) -> int:
        return 0 if self._error else super().truncate(size)

    def __exit__(self, *_: object) -> None:
        self.close()
        if self._error:
            raise self._error


def write_netcdf(path: Path, groups: Mapping[str, Group], attributes: Mapping[str, str | int]) -> None:
    """Values are stored whole and uncompressed, so that a reader can map them into memory."""
    with _Target(path, "w+") as target, h5py.File(target, "w", track_order=True) as file:
        file.attrs.update(attributes)
        for name, group in groups.items():
            _write_group(file.create_group(name, track_order=True), group)


def _write_group(node: h5py.Group, group: Group) -> None:
    scales = {}
    for name, labels in group.coordinates.items():
        values = np.array(labels) if isinstance(labels, range) else np.array(_texts(labels), h5py.string_dtype())
        scales[name] = node.create_dataset(name, data=values, track_order=True)
        scales[name].make_scale(name)
    for name, variable in group.variables.items():
        is_flag = variable.values.dtype == bool
        stored = node.create_dataset(name, data=variable.values.astype(np.int8) if is_flag else variable.values)
        # NetCDF has no booleans; xarray restores them by this attribute.
        attributes = {**variable.attributes, **({"dtype": "bool"} if is_flag else {})}
        stored.attrs.update(zip(attributes, _texts(attributes.values()), strict=True))
        for axis, dimension in zip(stored.dims, variable.dimensions, strict=True):
            axis.attach_scale(scales[dimension])


def _texts(labels: Iterable[str]) -> list[str]:
    return [label.replace("\0", "\N{SYMBOL FOR NULL}") for label in labels]
