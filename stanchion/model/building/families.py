"""The family and links that a request names."""

from collections.abc import Sequence

from stanchion.errors import InvalidInput
from stanchion.model.families import FAMILIES
from stanchion.model.families.base import Family
from stanchion.model.links import Link
from stanchion.wording import quote, suggest

_OTHER_NAMES = {"normal": "gaussian", "student_t": "student", "negative_binomial": "negbinomial"}


def find_family(name: str) -> type[Family]:
    """R's spellings serve too: `Gamma`, `inverse.gaussian`, `poisson()`."""
    key = name.strip().removesuffix("()").lower().replace(".", "_")
    if family := FAMILIES.get(_OTHER_NAMES.get(key, key)):
        return family
    hint = "Send the link apart, in `link`." if "(" in key else suggest(name, FAMILIES, "families")
    raise InvalidInput(f"There is no family {quote(name)}. {hint}", code="unknown_family")


def find_link(name: str | None, choices: Sequence[Link], owner: str) -> Link:
    links = {link.name: link for link in choices}
    if name is not None and name not in links:
        raise InvalidInput(f"{owner} has no link {quote(name)}. {suggest(name, links, 'links')}", code="unknown_link")
    return choices[0] if name is None else links[name]
