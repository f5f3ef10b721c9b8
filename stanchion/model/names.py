"""The names of parameters: brms's patterns, with labels kept as sent."""

import re
from collections.abc import Collection, Iterable

from stanchion.schemas.common import Notice
from stanchion.wording import quote

# What brms does to the characters that Stan's names cannot hold.
_BRMS = str.maketrans({"+": "P", "-": "M", "*": "MU", "/": "D", "^": "E", "=": "EQ", "$": "USD"})
_BRMS |= dict.fromkeys(map(ord, " ()[],\"'?"), "")


def qualified(dpar: str, label: str) -> str:
    return label if dpar == "mu" else f"{dpar}_{label}"


def squeezed(label: str) -> str:
    """As brms has the variable of a term such as `s()` in its parameters' names."""
    return label.translate(_BRMS)


def response_name(label: str) -> str:
    """As brms has one of several responses there."""
    return re.sub(r"[\W_]", "", label)


def distinct(names: Iterable[str]) -> list[str]:
    """The second name that reads the same gets `#2`, and so on."""
    given = list(names)
    if len(taken := set(given)) == len(given):
        return given
    numbers: dict[str, int] = {}
    result = []
    for name in given:
        number = numbers.get(name, 0) + 1
        while number > 1 and f"{name}#{number}" in taken:
            number += 1
        numbers[name] = number
        result.append(name if number == 1 else f"{name}#{number}")
        taken.add(result[-1])
    return result


class Namer:
    """Hands out names that differ within a scope, with a notice for each that had to change."""

    def __init__(self, notices: list[Notice]) -> None:
        self._notices = notices
        self._taken: set[tuple[object, str]] = set()

    def __call__(self, wanted: str, meaning: str, scope: object = None) -> str:
        name, number = wanted, 1
        while (scope, name) in self._taken:
            number += 1
            name = f"{wanted}#{number}"
        self._taken.add((scope, name))
        if name != wanted:
            message = f"Two things would be named {quote(wanted)}, so {meaning} is named {quote(name)}."
            self._notices.append(Notice(code="name_collision", message=message))
        return name


def brms_spelling(name: str) -> str:
    if indexed := re.fullmatch(r"(r_[^\[]*)\[(.*),(.*)\]", name, re.DOTALL):
        variable, level, label = indexed.groups()
        return f"{variable}[{re.sub(r'\s', '.', level)},{label.translate(_BRMS)}]"
    return name.translate(_BRMS)


def find_name(name: str, names: Collection[str]) -> str | None:
    """The name itself, or else the only one that brms would spell this way or that differs in its spaces alone."""
    if name in names:
        return name
    bare = name.replace(" ", "")
    found = [known for known in names if bare in (brms_spelling(known), known.replace(" ", ""))]
    return found[0] if len(found) == 1 else None
