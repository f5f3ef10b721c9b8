"""A Stan program under construction. Names, labels and rows travel as data, so the text holds no text of the user's."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.resources.abc import Traversable
from typing import Any, Final, Literal

import numpy as np
from numpy.typing import ArrayLike

from stanchion.arrays import Array

type Point = dict[str, Array]  # a value for each of a program's parameters
type BlockName = Literal["functions", "data", "parameters", "transformed parameters", "model", "generated quantities"]
BLOCKS: tuple[BlockName, ...] = (
    "functions", "data", "parameters", "transformed parameters", "model", "generated quantities",
)  # fmt: skip
TRANSFORMED: Final = "transformed parameters"


@dataclass(frozen=True)
class Program:
    code: str
    data: Mapping[str, Any]
    coordinates: Mapping[str, int]  # of a tuned program: the length of each sampled vector, in the order declared

    @property
    def scales(self) -> dict[str, Array]:
        """What each sampled vector is multiplied by, to make it about a standard normal. A low scale slows it down."""
        return {name: self.data[f"{name}_scale"] for name in self.coordinates}

    def scaled(self, scales: Mapping[str, Array]) -> "Program":
        return replace(self, data={**self.data, **{f"{name}_scale": scale for name, scale in scales.items()}})


@dataclass(frozen=True)
class Span:
    """Some neighbouring elements of a Stan vector. As text it is the vector of them."""

    vector: str
    start: int  # from 0
    size: int
    is_whole: bool = False

    def __str__(self) -> str:
        return self.vector if self.is_whole else f"{self.vector}[{self.start + 1}:{self.start + self.size}]"

    def element(self, position: int) -> str:
        return f"{self.vector}[{self.start + position + 1}]"


class StanWriter:
    """With `normalised`, the program keeps every constant: its density integrates to the marginal likelihood.

    A `readable` one spells its priors' constants out. Otherwise they are data, so that one compiled program serves all.
    """

    def __init__(self, *, normalised: bool = False, readable: bool = False) -> None:
        self.normalised, self.readable = normalised, readable
        self.constant = 0.0  # the part of the log density that is worked out here and not in Stan
        self._lines: dict[BlockName, list[str]] = {block: [] for block in BLOCKS}
        self._data: dict[str, Any] = {}
        self._coordinates: dict[str, int] = {}
        self._shared = 0

    def add(self, block: BlockName, *lines: str) -> None:
        self._lines[block] += lines

    def data(self, name: str, value: ArrayLike, *sizes: str | int, note: str = "") -> str:
        """Declare a datum once, with the type that its value has, and return its name."""
        array = np.asarray(value)
        if name in self._data:
            if not np.array_equal(array, self._data[name], equal_nan=True):
                raise ValueError(f"The Stan datum {name} was given two values.")
        else:
            self._data[name] = np.ascontiguousarray(array) if array.ndim else array.item()
            kind = _type(array.dtype.kind in "iu", [str(size) for size in sizes or array.shape])
            self.add("data", f"{kind} {name};" + (f"  // {note}" if note else ""))
        return name

    def number(self, name: str, value: float) -> str:
        """A constant of a prior."""
        return (
            repr(float(value)).removesuffix(".0" if abs(value) < 1e9 else "")
            if self.readable
            else self.data(name, float(value))
        )

    def parameter(self, name: str, size: int) -> str:
        """A sampled vector, times its scale."""
        self._coordinates[name] = size
        self.add("parameters", f"vector[{size}] {name};")
        scale = self.data(f"{name}_scale", np.ones(size))
        self.add("model", *[f"target += sum(log({scale}));"] * self.normalised)
        return f"({scale} .* {name})"

    def standard(self, size: int) -> str:
        """So many more elements of the vector that warm-up may whiten again, by `x_centre` and `x_root`."""
        self._shared += size
        return f"standard[{self._shared - size + 1}:{self._shared}]"

    def function(self, file: Traversable) -> None:
        """Include the functions in this `.stan` file."""
        if (code := file.read_text().strip()) not in self._lines["functions"]:
            self.add("functions", code)

    def suffix(self, *, discrete: bool = False) -> str:
        return f"_l{'' if self.normalised else 'u'}p{'m' if discrete else 'd'}f"

    def program(self) -> Program:
        if size := self._shared:
            centre, root = self.data("x_centre", np.zeros(size)), self.data("x_root", np.eye(size))
            definition = f"vector[{size}] standard = {centre} + {root} * {self.parameter('x', size)};"
            self._lines["transformed parameters"].insert(0, definition)
            self.add("model", *["target += log_determinant(x_root);"] * self.normalised)
        if self.normalised:
            self.add("model", f"target += {self.data('log_constant', float(self.constant))};")
        blocks = [f"{block} {{\n{indent(lines)}\n}}\n" for block, lines in self._lines.items() if lines]
        return Program("".join(blocks), self._data, self._coordinates)


def _type(whole: bool, sizes: list[str]) -> str:
    if whole:
        return f"array[{', '.join(sizes)}] int" if sizes else "int"
    if len(sizes) > 2:
        return f"array[{', '.join(sizes[:-1])}] vector[{sizes[-1]}]"
    return ("real", "vector[{}]", "matrix[{}, {}]")[len(sizes)].format(*sizes)


def indent(lines: list[str]) -> str:
    return textwrap.indent("\n".join(lines), "  ")


def scope(lines: list[str]) -> str:
    """A block of local variables, which the engines do not write out."""
    return f"{{\n{indent(lines)}\n}}"


def mentions(code: str, name: str) -> bool:
    return re.search(rf"\b{name}\b", code) is not None


def vector(elements: list[str]) -> str:
    return f"[{', '.join(elements)}]'"


def stack(vectors: list[str]) -> str:
    """One long vector, joined by halves so that little is copied twice."""
    half = len(vectors) // 2
    return f"append_row({stack(vectors[:half])}, {stack(vectors[half:])})" if half else vectors[0]
